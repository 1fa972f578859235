#pragma once

#include <span>

#include <ricci/core/operand.hpp>
#include <ricci/tensor/adapter.hpp>
#include <ricci/tensor/tensor.hpp>

namespace ricci {
namespace detail {

void check_cast(const Layout& source, DType dtype, std::span<const Index> static_extents);

/// Copies between tensors of one shape.
void copy(const Output& target, const Operand& source);

template <class X>
inline constexpr bool is_tensor = false;
template <class T, Index... E>
inline constexpr bool is_tensor<Tensor<T, E...>> = true;

}  // namespace detail

/// Copies an operand into a `Tensor` of the given type. Throws `DTypeError` if the dtypes differ,
/// and `Error` if the rank or a static extent does.
template <class Target, Readable X>
  requires detail::is_tensor<Target>
Target cast(const X& x) {
  using Shape = typename Target::extents_type;
  const Operand source = ricci::as_operand(x);
  detail::check_cast(source.layout, dtype_of<typename Target::value_type>, Shape::static_extents);
  Target target(uninitialized, Shape(source.layout.extents));
  detail::copy(target, source);
  return target;
}

}  // namespace ricci
