#pragma once

#include <concepts>
#include <type_traits>

#include <ricci/core/operand.hpp>

namespace ricci {

/// What rounding gives: an `Index`, unless one of its numbers is a `std::size_t`.
template <std::integral Count, std::integral Size>
using Rounded = std::common_type_t<Index, Count, Size>;

/// The pieces of `size` that cover `count`, for `count >= 0` and `size > 0`. It cannot overflow.
template <class Count, class Size>
constexpr Rounded<Count, Size> divide_up(Count count, Size size) {
  using Number = Rounded<Count, Size>;
  return count == 0 ? 0 : ((static_cast<Number>(count) - 1) / static_cast<Number>(size)) + 1;
}

/// The least multiple of `size` that is at least `count`.
template <class Count, class Size>
constexpr Rounded<Count, Size> round_up(Count count, Size size) {
  return divide_up(count, size) * static_cast<Rounded<Count, Size>>(size);
}

}  // namespace ricci
