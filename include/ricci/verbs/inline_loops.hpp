#pragma once

// Runs a `LoopNest` as plain loops that the compiler sees whole, by the engine's arithmetic rules.

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <ricci/core/dtype.hpp>
#include <ricci/core/options.hpp>
#include <ricci/tensor/conj.hpp>
#include <ricci/tensor/view.hpp>
#include <ricci/verbs/loop_nest.hpp>

namespace ricci::detail {

/// The type of products and sums. Integers are unsigned and at least as wide as `int`, so they
/// wrap.
template <class T>
using Partial = std::conditional_t<std::is_integral_v<T> && !std::is_same_v<T, bool>,
                                   std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>,
                                   TypeOf<partial_dtype(dtype_of<T>, Precision::full)>>;

template <class P, class T>
constexpr P widen(T value) {
  if constexpr (is_complex<P> && !is_complex<T>) {
    return P(static_cast<typename P::value_type>(value));
  } else {
    return static_cast<P>(value);
  }
}

template <class P>
constexpr P sum_of(P left, P right) {
  if constexpr (std::is_same_v<P, bool>) {
    return left || right;
  } else {
    return left + right;
  }
}

template <class P, class... Rest>
constexpr P product_of(P left, Rest... rest) {
  if constexpr (std::is_same_v<P, bool>) {
    return (left && ... && rest);
  } else if constexpr (is_complex<P>) {
    // std::complex's own product calls into the run-time library to repair infinities.
    ((left = {(left.real() * rest.real()) - (left.imag() * rest.imag()),
              (left.real() * rest.imag()) + (left.imag() * rest.real())}),
     ...);
    return left;
  } else {
    return (left * ... * rest);
  }
}

/// A position in a view. It holds an offset, since a pointer may not leave an empty operand.
template <class V, bool Conjugate = false, class Axes = std::make_index_sequence<V::rank()>>
struct Cursor;

template <class V, bool Conjugate, std::size_t... Axis>
struct Cursor<V, Conjugate, std::index_sequence<Axis...>> {
  const V& view;
  Index offset = 0;

  /// `steps` further along each of the axes whose bits are set.
  template <std::uint64_t Axes>
  [[gnu::always_inline]] constexpr Cursor advanced(Index steps) const {
    const Index stride = (Index{0} + ... + (((Axes >> Axis) & 1U) != 0 ? view.stride(Axis) : 0));
    return {view, offset + (steps * stride)};
  }

  template <class P>
  [[gnu::always_inline]] constexpr P load() const {
    const auto value = view.data()[offset];
    return widen<P>(Conjugate ? ricci::conj(value) : value);
  }
};

template <const auto& Call, std::size_t Level, class P, std::size_t... I, class... Inputs>
[[gnu::always_inline]] constexpr P summed_loops(std::index_sequence<I...> order, P sum,
                                                Inputs... inputs) {
  if constexpr (Level == Call.nest.depth) {
    return sum_of(sum, product_of(inputs.template load<P>()...));
  } else {
    constexpr LoopNest::Loop loop = Call.nest.loops[Level];
    for (Index i = 0; i < loop.extent; ++i) {
      sum = summed_loops<Call, Level + 1>(order, sum,
                                          inputs.template advanced<loop.input_axes[I]>(i)...);
    }
    return sum;
  }
}

/// Writes the result of `Call.nest`, computed in the result's dtype. It overlaps no input.
template <const auto& Call, std::size_t Level = 0, std::size_t... I, class Result, class... Inputs>
[[gnu::always_inline]] constexpr void kept_loops(std::index_sequence<I...> order, Result result,
                                                 Inputs... inputs) {
  if constexpr (Level < Call.nest.kept) {
    constexpr LoopNest::Loop loop = Call.nest.loops[Level];
    for (Index i = 0; i < loop.extent; ++i) {
      kept_loops<Call, Level + 1>(order, result.template advanced<loop.result_axes>(i),
                                  inputs.template advanced<loop.input_axes[I]>(i)...);
    }
  } else {
    auto& element = result.view.data()[result.offset];
    using T = std::remove_reference_t<decltype(element)>;
    if constexpr (Level == Call.nest.depth) {
      // Adding to 0 would lose the sign of -0.
      element = static_cast<T>(product_of(inputs.template load<Partial<T>>()...));
    } else {
      element = static_cast<T>(summed_loops<Call, Level>(order, Partial<T>{}, inputs...));
    }
  }
}

/// Copies row-major elements into a view of a static shape, and returns the end of those read.
template <std::size_t Axis = 0, class T, class V>
[[gnu::always_inline]] constexpr const T* scatter(const T* source, const V& target,
                                                  Index offset = 0) {
  if constexpr (Axis == V::rank()) {
    target.data()[offset] = *source++;
  } else {
    for (Index i = 0; i < V::static_extent(Axis); ++i) {
      source = scatter<Axis + 1>(source, target, offset + (i * target.stride(Axis)));
    }
  }
  return source;
}

/// A quick proof that a view does not overlap itself: each stride clears all the smaller ones.
template <class V>
constexpr bool has_nested_strides(const V& view) {
  const auto magnitude = [&view](std::size_t axis) {
    const auto stride = static_cast<std::uint64_t>(view.stride(axis));
    return view.stride(axis) < 0 ? -stride : stride;
  };
  for (std::size_t axis = 0; axis != V::rank(); ++axis) {
    std::uint64_t reach = 0;
    for (std::size_t other = 0; other != V::rank(); ++other) {
      if (other == axis || V::static_extent(other) < 2) continue;
      const auto steps = static_cast<std::uint64_t>(V::static_extent(other) - 1);
      if (magnitude(other) <= magnitude(axis)) reach += magnitude(other) * steps;
    }
    if (V::static_extent(axis) > 1 && magnitude(axis) <= reach) return false;
  }
  return true;
}

}  // namespace ricci::detail
