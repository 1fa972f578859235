#pragma once

// Verbs that give a `View` of their operand's own elements, writable if the operand is. None takes
// a temporary that owns its elements. Dynamic extents follow the operand, as in a constructor.

#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <string_view>
#include <type_traits>

#include <ricci/verbs/erased_call.hpp>
#include <ricci/verbs/patterned.hpp>
#include <ricci/verbs/shape_error.hpp>

namespace ricci {
namespace detail {

template <class X>
using ElementOf = typename ViewOf<X&>::element_type;

template <class X, bool Infers, Index... E>
inline constexpr Fitted reshaped_shape = reshaped(static_shape<X>, listed<E...>, Infers);

template <Index... E>
inline constexpr std::size_t dynamic_count = (std::size_t{0} + ... + (E == dyn ? 1 : 0));

/// Whether `Given` values settle the shape `E...`, if one extent may be left to infer.
template <std::size_t Given, Index... E>
concept Reshapes = Given == dynamic_count<E...> || (Given == 0 && dynamic_count<E...> == 1);

/// `E...` with each `dyn` replaced by the next of `given`, as far as they last.
template <Index... E, class... N>
constexpr std::array<Index, sizeof...(E)> filled_in(std::string_view verb, Shape operand,
                                                    N... given) {
  std::array<Index, sizeof...(E)> extents = {E...};
  std::size_t axis = 0;
  for (const Index extent : std::array<Index, sizeof...(N)>{static_cast<Index>(given)...}) {
    while (extents[axis] != dyn) ++axis;
    if (extent < 0)
      throw_misfit(verb, {MisfitKind::negative, static_cast<Index>(axis), extent}, operand);
    extents[axis] = extent;
  }
  return extents;
}

template <class Extents, Index... E, class V, class... N>
constexpr Extents reshaped_extents(const V& view, N... given) {
  const auto shape = view.extents().all();
  const Fitted fitted = reshaped(shape, filled_in<E...>("reshape", shape, given...),
                                 sizeof...(N) < dynamic_count<E...>);
  return extents_or_throw<Extents>("reshape", fitted, shape);
}

[[noreturn]] void refuse_reshape_view(Shape extents, Shape strides, Shape wanted);

/// Finds the strides under which `wanted` lists the same elements in the same order, if any do.
constexpr bool restride(Shape extents, Shape strides, Shape wanted, std::span<Index> result) {
  if (product_of(extents).has_zero) return true;
  // From the last axis on, `run` evenly spaced elements are yet to be shared out.
  std::size_t next = extents.size();
  Index run = 1;
  Index stride = 1;
  for (std::size_t axis = wanted.size(); axis-- > 0;) {
    while (run % wanted[axis] != 0) {
      if (extents[--next] == 1) continue;
      if (run == 1) stride = strides[next];
      if (strides[next] != stride * run) return false;
      run *= extents[next];
    }
    result[axis] = stride;
    stride *= wanted[axis];
    run /= wanted[axis];
  }
  return true;
}

/// Finds the strides under which the result of a tiny `rearrange` is a view, if any do.
template <class V>
constexpr bool strides_of(const LoopNest& nest, const V& view, std::span<Index> result) {
  // Within an axis of the result, the last loop is the one that takes single steps.
  for (std::size_t level = nest.depth; level-- > 0 && nest.turns > 0;) {
    const LoopNest::Loop& loop = nest.loops[level];
    const Index stride = view.stride(__builtin_ctzll(loop.inputs[0].axes)) * loop.inputs[0].factor;
    Index& merged = result[__builtin_ctzll(loop.result.axes)];
    if (loop.result.factor == 1) merged = stride;
    if (stride != merged * loop.result.factor) return false;
  }
  return true;
}

template <class T, Index... E>
constexpr View<T, E...> row_major_view(T* data, const Extents<E...>& extents) {
  return {data, extents};
}

/// The strides of `layout` are multiples of the element size.
template <class Result>
Result view_with(typename Result::element_type* data, const Layout& layout) {
  typename Result::Strides strides = {};
  for (std::size_t axis = 0; axis != Result::rank(); ++axis) {
    strides[axis] = layout.byte_strides[axis] / Index{sizeof(*data)};
  }
  return {data, typename Result::extents_type(layout.extents), strides};
}

template <const StaticCall& Call, class V, class... Args>
constexpr auto rearranged_view(std::string_view pattern, const V& view, const Args&... sizes) {
  if constexpr (!admitted<Call, V, Args...>) {
    return Refused();
  } else {
    using Result = ResultView<Call.result, typename V::element_type>;
    if constexpr (Call.nest.tiny) {
      typename Result::Strides strides = {};
      if (strides_of(Call.nest, view, strides)) return Result(view.data(), {}, strides);
    }
    return view_with<Result>(view.data(),
                             ErasedCall({pattern, Verb::rearrange}, view, sizes...).view().layout);
  }
}

}  // namespace detail

/// `rearrange` without a copy. Throws `Error` if no strides can merge the axes that it merges.
template <notation::Text Pattern, detail::Viewable X, class... Args>
constexpr auto rearrange_view(X&& operand, const Args&... sizes) {
  return detail::rearranged_view<
      detail::static_call<Pattern, Verb::rearrange, detail::Choices{}, detail::NoOutput,
                          std::remove_cvref_t<X>, Args...>>(Pattern.view(), detail::view(operand),
                                                            sizes...);
}

/// With a run-time pattern the view is an `Operand`, which `cast` can make a `View`.
template <detail::Lasting X, class... Args>
  requires detail::Arguments<Args...>
Operand rearrange_view(std::string_view pattern, X&& operand, const Args&... sizes) {
  return detail::ErasedCall({pattern, Verb::rearrange}, operand, sizes...).view();
}

/// Axis `i` of the view is axis `Axes[i]` of the operand. A negative axis counts from the end.
template <Index... Axes, detail::Viewable X>
constexpr auto permute(X&& operand) {
  constexpr detail::Fitted shape =
      detail::permuted(detail::static_shape<std::remove_cvref_t<X>>, detail::listed<Axes...>);
  if constexpr (!detail::fits<shape.misfit>) {
    return detail::Refused();
  } else {
    using Result = detail::ResultView<shape, detail::ElementOf<X>>;
    const auto view = detail::view(operand);
    return Result(view.data(),
                  typename Result::extents_type(view.extent(detail::axis_in(shape.rank, Axes))...),
                  {view.stride(detail::axis_in(shape.rank, Axes))...});
  }
}

/// NumPy's `broadcast_to`. Elements share memory in this view, so it is read-only.
template <Index... E, detail::Viewable X, std::integral... N>
  requires(sizeof...(N) == detail::dynamic_count<E...>)
constexpr auto broadcast(X&& operand, N... extents) {
  constexpr detail::Fitted shape =
      detail::broadcast_to(detail::static_shape<std::remove_cvref_t<X>>, detail::listed<E...>);
  if constexpr (!detail::fits<shape.misfit>) {
    return detail::Refused();
  } else {
    using Result = detail::ResultView<shape, const detail::ElementOf<X>>;
    const auto view = detail::view(operand);
    const auto own = view.extents().all();
    const detail::Fitted fitted =
        detail::broadcast_to(own, detail::filled_in<E...>("broadcast", own, extents...));
    typename Result::Strides strides = {};
    for (std::size_t axis = 0; axis != own.size(); ++axis) {
      if (own[axis] != 1) strides[axis + shape.rank - own.size()] = view.stride(axis);
    }
    return Result(view.data(),
                  detail::extents_or_throw<typename Result::extents_type>("broadcast", fitted, own),
                  strides);
  }
}

/// The same elements in the same row-major order, in the shape `E...`. A single `dyn` that is given
/// no value is inferred. Throws `Error` if no strides give that shape; `reshape` copies instead.
template <Index... E, detail::Viewable X, std::integral... N>
  requires detail::Reshapes<sizeof...(N), E...>
constexpr auto reshape_view(X&& operand, N... extents) {
  constexpr detail::Fitted shape =
      detail::reshaped_shape<std::remove_cvref_t<X>, (sizeof...(N) < detail::dynamic_count<E...>),
                             E...>;
  if constexpr (!detail::fits<shape.misfit>) {
    return detail::Refused();
  } else {
    using Result = detail::ResultView<shape, detail::ElementOf<X>>;
    const auto view = detail::view(operand);
    const auto wanted =
        detail::reshaped_extents<typename Result::extents_type, E...>(view, extents...);
    typename Result::Strides strides = {};
    if (!detail::restride(view.extents().all(), view.strides(), wanted.all(), strides)) {
      detail::refuse_reshape_view(view.extents().all(), view.strides(), wanted.all());
    }
    return Result(view.data(), wanted, strides);
  }
}

/// The same as a new `Tensor`, for any strides and for temporaries.
template <Index... E, Typed X, std::integral... N>
  requires detail::Reshapes<sizeof...(N), E...>
constexpr auto reshape(const X& operand, N... extents) {
  constexpr detail::Fitted shape =
      detail::reshaped_shape<X, (sizeof...(N) < detail::dynamic_count<E...>), E...>;
  if constexpr (!detail::fits<shape.misfit>) {
    return detail::Refused();
  } else {
    using Result = detail::ResultTensor<shape, detail::ValueOf<X>>;
    const auto view = detail::view(operand);
    Result result(uninitialized,
                  detail::reshaped_extents<typename Result::extents_type, E...>(view, extents...));
    auto target = detail::row_major_view(result.data(), view.extents());
    detail::Patterned<Verb::rearrange>::write<"... -> ...">(detail::NoOptions(), target, operand);
    return result;
  }
}

}  // namespace ricci
