#pragma once

// Checks of what callers pass. Each throws `Error`, or `DTypeError`, with a message about `name`.

#include <span>
#include <string_view>

#include <ricci/core/scalar.hpp>
#include <ricci/sparse/array_view.hpp>

namespace ricci::sparse {

/// For a list that cannot be read.
void check_list(const ArrayView& list, std::string_view name);
/// Also for one that does not hold integers.
void check_index_list(const ArrayView& list, std::string_view name);
/// Also for unsigned values that `dtype` would wrap.
void check_value_list(const ArrayView& list, DType dtype);
/// For a dense tensor that cannot be read.
void check_dense(const void* data, const Layout& layout, std::string_view name);
/// For a number that `dtype` cannot hold.
void check_fits(const Scalar& number, DType dtype, std::string_view name);
/// Unless there is one index for each axis, within its extent.
void check_element(std::span<const Index> extents, std::span<const Index> element);

}  // namespace ricci::sparse
