#pragma once

// Loops over the elements of small static tensors, which the compiler sees whole.

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <ricci/core/dtype.hpp>
#include <ricci/core/operators.hpp>
#include <ricci/core/options.hpp>
#include <ricci/tensor/conj.hpp>
#include <ricci/verbs/loop_nest.hpp>
#include <ricci/verbs/result.hpp>

namespace ricci::detail {

/// The type to compute in: `float` for halves.
template <class T>
using Partial = std::conditional_t<is_half<T>, float, T>;

template <class P, class T>
constexpr P widen(T value) {
  if constexpr (is_complex<P> && !is_complex<T>) {
    return P(static_cast<typename P::value_type>(value));
  } else {
    return static_cast<P>(value);
  }
}

/// Whether a result is small enough to be written element by element.
template <class Result>
inline constexpr bool is_tiny_result =
    Result::is_inline && typename Result::extents_type().size() <= LoopNest::max_work;

template <class... Xs>
inline constexpr bool are_static = (ExtentsOf<Xs>::rank_dynamic() + ... + 0) == 0;

template <class X>
concept IsStatic = Typed<X> && are_static<X>;

/// Calls `visit` with each element of a view of a static shape, in row-major order.
template <std::size_t Axis = 0, class V, class Visit>
[[gnu::always_inline]] constexpr void for_each_element(const V& view, const Visit& visit,
                                                       Index offset = 0) {
  if constexpr (Axis == V::rank()) {
    visit(view.data()[offset]);
  } else {
    for (Index i = 0; i < V::static_extent(Axis); ++i) {
      for_each_element<Axis + 1>(view, visit, offset + (i * view.stride(Axis)));
    }
  }
}

/// The same for the values of an operand, conjugated if it says so.
template <class X, class Visit>
constexpr void for_each_value(const X& operand, const Visit& visit) {
  for_each_element(detail::view(operand),
                   [&](ValueOf<X> value) { visit(is_conjugated<X> ? ricci::conj(value) : value); });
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

/// Whether an output of the type `Out` can take a tiny result of `T` without a plan.
template <class Out, class T>
concept TakesInline = IsStatic<Out> && dtype_of<ValueOf<Out>> == dtype_of<T>;

/// Copies or adds a tiny result to an output, which the call's operands may therefore overlap.
/// Returns false, with nothing written, where a plan must judge the output's strides.
template <bool Accumulate = false, class Out, class Result>
[[gnu::always_inline]] constexpr bool try_store(Out& output, const Result& result) {
  if constexpr (!Accumulate && std::is_same_v<Out, Result>) {
    output = result;
  } else {
    const auto target = detail::view(output);
    if (!has_nested_strides(target)) return false;
    const auto* next = result.data();
    for_each_element(target, [&next]<class T>(T& element) {
      if constexpr (Accumulate) {
        element = static_cast<T>(apply_join<Join::add, Partial<T>>(*next++, element));
      } else {
        element = *next++;
      }
    });
  }
  return true;
}

}  // namespace ricci::detail
