#pragma once

// How inlined loops move through their operands and read them.

#include <cstdint>
#include <type_traits>
#include <utility>

#include <ricci/core/operators.hpp>
#include <ricci/tensor/conj.hpp>
#include <ricci/verbs/arguments.hpp>
#include <ricci/verbs/elements.hpp>

namespace ricci::detail {

/// The sum of the strides of the axes whose bits are set.
template <std::uint64_t Axes, class V>
[[gnu::always_inline]] constexpr Index stride_along(const V& view) {
  if constexpr (Axes == 0) {
    return 0;
  } else {
    return view.stride(__builtin_ctzll(Axes)) + stride_along<(Axes & (Axes - 1))>(view);
  }
}

/// A position in a view. It holds an offset, since a pointer may not leave an empty operand.
template <class V, bool Conjugate = false>
struct Cursor {
  const V& view;
  Index offset = 0;

  template <std::uint64_t Axes, Index Factor>
  [[gnu::always_inline]] constexpr Cursor advanced(Index turns) const {
    return {view, offset + (turns * Factor * stride_along<Axes>(view))};
  }

  template <class P>
  [[gnu::always_inline]] constexpr P load() const {
    if constexpr (Conjugate) {
      return widen<P>(ricci::conj(view.data()[offset]));
    } else {
      return widen<P>(view.data()[offset]);
    }
  }
};

/// A position in an operand of `map`, whose elements of type `T` are read as `scale * U(x)`.
template <class Plain, class T, Unary U>
struct TransformedCursor {
  Plain plain;
  const Scalar& scale;

  template <std::uint64_t Axes, Index Factor>
  [[gnu::always_inline]] constexpr TransformedCursor advanced(Index turns) const {
    return {plain.template advanced<Axes, Factor>(turns), scale};
  }

  template <class P>
  [[gnu::always_inline]] constexpr P load() const {
    // The unary works at the precision of the call, on a number of the operand's own kind.
    constexpr DType with_complex[] = {dtype_of<P>, DType::complex64};
    using Argument = TypeOf<is_complex<T> ? promote(with_complex) : real_dtype(dtype_of<P>)>;
    const P value = widen<P>(apply_unary<U>(plain.template load<Argument>()));
    return scale.is_one() ? value : apply_join<Join::multiply>(scale.as<P>(), value);
  }
};

/// Bytes in the vectors that every 64-bit processor has.
inline constexpr Index vector_bytes = 16;

/// Neighbouring positions along one loop, whose elements load as one vector.
template <class Plain, std::uint64_t LaneAxes, Index LaneFactor>
struct LaneCursor {
  Plain plain;

  template <std::uint64_t Axes, Index Factor>
  [[gnu::always_inline]] LaneCursor advanced(Index turns) const {
    return {plain.template advanced<Axes, Factor>(turns)};
  }

  template <class Vector>
  [[gnu::always_inline]] Vector load() const {
    using T = std::remove_cvref_t<decltype(Vector{}[0])>;
    if constexpr (sizeof(Vector) == 2 * sizeof(T)) {
      return Vector{lane<T>(0), lane<T>(1)};
    } else {
      return Vector{lane<T>(0), lane<T>(1), lane<T>(2), lane<T>(3)};
    }
  }

  template <class T>
  [[gnu::always_inline]] T lane(Index i) const {
    return plain.template advanced<LaneAxes, LaneFactor>(i).template load<T>();
  }
};

/// The view of the operand inside an argument.
template <class X>
[[gnu::always_inline]] constexpr auto view_inside(const X& argument) {
  if constexpr (is_transformed<X>) {
    return detail::view(std::as_const(argument.operand));
  } else {
    return detail::view(argument);
  }
}

template <bool Conjugate, class X, class V>
[[gnu::always_inline]] constexpr auto cursor_of(const X& /*operand*/, const V& view) {
  return Cursor<V, is_conjugated<X> != Conjugate>{view};
}
template <bool Conjugate, class X, Unary U, class V>
[[gnu::always_inline]] constexpr auto cursor_of(const Transformed<X, U>& argument, const V& view) {
  const auto plain = cursor_of<Conjugate>(argument.operand, view);
  return TransformedCursor<decltype(plain), typename V::value_type, U>{plain, argument.scale};
}

}  // namespace ricci::detail
