#pragma once

#include <optional>

#include <ricci/runtime/plan.hpp>

#include "runtime/shared_plan.hpp"

namespace ricci::detail {

// No message of these names the verb.

[[noreturn]] void refuse_null(Role role);
/// Throws `DTypeError` if the dtype is not the planned one, and else `Error`.
[[noreturn]] void refuse_layout(Role role, const PlannedLayout& planned, const Layout& layout,
                                bool conjugate = false, bool sparse = false);
[[noreturn]] void refuse_lone_beta();
[[noreturn]] void refuse_count(const SharedPlan& plan, std::size_t given);

/// Throws `Error` if the range is empty, or not within the plan's slices, or the plan is `recut`.
void check_slices(const SharedPlan& plan, SliceRange slices, bool recut);

/// Throws `Error` if the output overlaps itself.
void check_distinct_elements(const Layout& output);

/// Throws `DTypeError` if `options.dtype` is no dtype, and `Error` for such a precision.
void check_dtype_and_precision(const Options& options);

/// Throws `DTypeError` if a computation in `dtype` would drop a part of the number.
void check_fits(std::string_view name, const Scalar& number, DType dtype);

/// The same for each factor of a run. Opaque elements take none.
void check_factors(const SharedPlan& plan, const Scalar& alpha, const Scalar& beta,
                   std::span<const Scalar> scales);

/// The first input that the output overlaps, or else C if it is not null and overlaps the output
/// without being the very same elements. All have the planned layouts.
std::optional<Role> find_overlap(const SharedPlan& plan, const void* output,
                                 std::span<const Operand> inputs, const void* c);

/// Throws `Error` unless the plan can run on these tensors. `c` counts if `reads_c`.
void check_tensors(const SharedPlan& plan, const Output& output, std::span<const Operand> inputs,
                   const void* c, bool reads_c);

/// Throws `Error` if the workspace is too small, or the part to be used overlaps a tensor.
void check_workspace(const SharedPlan& plan, std::span<std::byte> workspace, const void* output,
                     std::span<const Operand> inputs, const void* c);

}  // namespace ricci::detail
