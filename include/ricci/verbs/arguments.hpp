#pragma once

// What a verb takes besides plain operands: sizes, and the operands of `map` with their operators.

#include <array>
#include <concepts>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include <ricci/core/formula.hpp>
#include <ricci/notation/text.hpp>
#include <ricci/tensor/adapter.hpp>

namespace ricci {
namespace detail {

[[noreturn]] void refuse_axis_name(std::string_view name);

template <notation::Text Name, Index Extent>
inline constexpr std::array<AxisSize, 1> one_size = {{{Name.view(), Extent}}};

}  // namespace detail

/// Sizes whose names the compiler knows. `Static` is an array of `AxisSize`, with `dyn` for an
/// extent that it does not know.
template <const auto& Static>
struct Sizes {
  std::array<AxisSize, Static.size()> sizes = Static;

  /// Both throw `Error` for an unknown name.
  static constexpr Index static_extent(std::string_view name) { return Sizes().at(name); }
  constexpr Index at(std::string_view name) const {
    for (const AxisSize& size : sizes) {
      if (size.name == name) return size.extent;
    }
    detail::refuse_axis_name(name);
  }

  constexpr auto begin() const { return sizes.begin(); }
  constexpr auto end() const { return sizes.end(); }
};

/// The size of an axis: `axis<"p", 2>()` reaches the result's type, `axis<"p">(2)` has only its
/// name checked by the compiler, and `axis("p", 2)` is for run-time patterns.
template <notation::Text Name, Index Extent>
constexpr auto axis() {
  // The checker, which refuses the other negative sizes, would take this one for an unknown size.
  static_assert(Extent != dyn, "ricci: an axis is given a negative size");
  return Sizes<detail::one_size<Name, Extent>>();
}
template <notation::Text Name>
constexpr Sizes<detail::one_size<Name, dyn>> axis(Index extent) {
  return {{{{Name.view(), extent}}}};
}
constexpr AxisSize axis(std::string_view name, Index extent) { return {name, extent}; }

/// An operand of `map` that is read as `scale * U(x)`. `X` is a reference, or a temporary's type.
template <class X, Unary U>
struct Transformed {
  X operand;
  Scalar scale;
};

/// The same with an operator that is chosen at run time. It borrows the elements.
struct AnyTransformed {
  Operand operand;
  Transform transform;
};

/// An operand of `map` that is read as `scale * U(operand)`: `unary<Unary::exp>(x)`. It refers to a
/// named operand and takes over a temporary.
template <Unary U, class X>
  requires Readable<std::remove_cvref_t<X>>
constexpr Transformed<X, U> unary(X&& operand, Scalar scale = 1) {
  return {std::forward<X>(operand), scale};
}
/// The same with an operator that is chosen at run time. It borrows the elements.
template <Readable X>
AnyTransformed unary(Unary function, const X& operand, Scalar scale = 1) {
  return {ricci::as_operand(operand), {function, scale}};
}

/// An operand of `map` that is read as `scale * operand`.
template <class X>
  requires Readable<std::remove_cvref_t<X>>
constexpr Transformed<X, Unary::identity> scaled(X&& operand, Scalar scale) {
  return {std::forward<X>(operand), scale};
}

namespace detail {

template <class X>
inline constexpr bool is_transformed = std::is_same_v<X, AnyTransformed>;
template <class X, Unary U>
inline constexpr bool is_transformed<Transformed<X, U>> = true;

/// A container of `AxisSize`, or of pairs of a name and an extent.
template <class X>
concept SizeRange = requires(const X& range) {
  { *range.begin() } -> std::same_as<const AxisSize&>;
} || requires(const X& range) {
  { range.begin()->first } -> std::convertible_to<std::string_view>;
  { range.begin()->second } -> std::convertible_to<Index>;
} || std::is_convertible_v<const X&, std::span<const AxisSize>>;

template <class X>
concept Argument = Readable<X> || ReadableRange<X> || std::is_enum_v<X> || is_transformed<X> ||
                   std::is_same_v<X, AxisSize> || SizeRange<X> || Wrappable<X>;

/// What may follow a verb's pattern, as forwarding references deduce it.
template <class... Args>
concept Arguments = (Argument<std::remove_cvref_t<Args>> && ...);

}  // namespace detail
}  // namespace ricci
