#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include <ricci/runtime/slice.hpp>
#include <ricci/verbs/patterned.hpp>
#include <ricci/verbs/shape_error.hpp>

namespace ricci {

/// In a `range`, a bound that is left out.
inline constexpr Index unbounded = std::numeric_limits<Index>::min();

/// The type of a `range`.
template <Index Start, Index Stop, Index Step>
struct StaticSlice {};

/// Python's `Start:Stop:Step`, known to the compiler. `Slice` is the same at run time.
template <Index Start, Index Stop = unbounded, Index Step = 1>
inline constexpr StaticSlice<Start, Stop, Step> range;

/// A whole axis.
inline constexpr auto all = range<unbounded>;

/// What `window` gives.
template <Index Extent>
struct Window {
  Index start = 0;
};

/// `Extent` indices from `start` on, which must all lie in the axis.
template <Index Extent>
  requires(Extent >= 0)
constexpr Window<Extent> window(Index start) {
  return {start};
}

namespace detail {

/// What to take from one axis.
struct Cut {
  enum class Kind : std::uint8_t { slice, window, index };

  Kind kind = Kind::slice;
  /// Plain numbers, since GCC takes an empty `std::optional` for uninitialised in its callers'
  /// code.
  Index start = 0;
  Index stop = std::numeric_limits<Index>::max();
  Index step = 1;
  /// Of a window or an index.
  Index extent = 1;
  /// False where the compiler sees a cut whose values come at run time.
  bool known = true;
};

/// A bound that is left out lies beyond the end that it stands for.
constexpr Cut cut_of(const Slice& slice) {
  constexpr Index low = std::numeric_limits<Index>::min();
  constexpr Index high = std::numeric_limits<Index>::max();
  return {.start = slice.start.value_or(slice.step < 0 ? high : low),
          .stop = slice.stop.value_or(slice.step < 0 ? low : high),
          .step = slice.step};
}
template <Index Start, Index Stop, Index Step>
constexpr Cut cut_of(StaticSlice<Start, Stop, Step> /*range*/) {
  constexpr auto bound = [](Index given) {
    return given == unbounded ? std::nullopt : std::optional(given);
  };
  constexpr Cut cut = cut_of(Slice{bound(Start), bound(Stop), Step});
  return cut;
}
template <Index Extent>
constexpr Cut cut_of(Window<Extent> window) {
  return {.kind = Cut::Kind::window, .start = window.start, .extent = Extent};
}
constexpr Cut cut_of(std::integral auto index) {
  return {.kind = Cut::Kind::index, .start = static_cast<Index>(index)};
}

template <class C>
concept Cuts = requires(const C& cut) { detail::cut_of(cut); };

template <class C>
constexpr Cut static_cut() {
  Cut cut = detail::cut_of(C());
  cut.known = std::is_empty_v<C>;
  return cut;
}

/// The first index that a cut takes from an axis, how many it takes, and its step.
struct Taken {
  Index first = 0;
  Index count = 0;
  Index step = 1;
};

constexpr Taken taken_by(const Cut& cut, Index extent) {
  if (cut.kind == Cut::Kind::slice) {
    if (extent == dyn || !cut.known) return {.count = dyn};
    const Slice slice{cut.start, cut.stop, cut.step};
    return {slice.first(extent), slice.count(extent), cut.step};
  }
  return {cut.start < 0 ? cut.start + extent : cut.start, cut.extent};
}

constexpr Fitted sliced(Shape shape, std::span<const Cut> cuts) {
  if (cuts.size() > shape.size()) {
    return {{MisfitKind::entry_count, 0, signed_rank(shape), static_cast<Index>(cuts.size())}};
  }
  Fitted fitted;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Cut cut = axis < cuts.size() ? cuts[axis] : Cut();
    if (cut.step == 0) return {{MisfitKind::zero_step, static_cast<Index>(axis)}};
    const auto [first, count, step] = taken_by(cut, shape[axis]);
    if (cut.kind != Cut::Kind::slice && shape[axis] != dyn &&
        (first < 0 || first > shape[axis] - count)) {
      const bool starts_inside = first >= 0 && first < shape[axis];
      return {{MisfitKind::index_range, static_cast<Index>(axis), shape[axis],
               starts_inside ? shape[axis] : cut.start}};
    }
    if (cut.kind != Cut::Kind::index) fitted.extents[fitted.rank++] = count;
  }
  return fitted;
}

template <class X, class... Cs>
inline constexpr Fitted sliced_shape =
    sliced(static_shape<X>, std::array<Cut, sizeof...(Cs)>{static_cut<Cs>()...});

/// The part that cuts take from a tensor whose rank is a value.
Operand part_of(const Operand& tensor, std::span<const Cut> cuts);
Output part_of(std::string_view verb, const Output& tensor, std::span<const Cut> cuts);

/// Runs an assignment of one operand, with refusals that name `verb`.
void assign_part(std::string_view verb, std::string_view assignment, const Options& options,
                 const Output& part, const Operand& source);

template <class X, class... Cs>
constexpr auto typed_part(std::string_view verb, X& operand, const Cs&... given) {
  constexpr Fitted shape = sliced_shape<std::remove_cvref_t<X>, Cs...>;
  if constexpr (!fits<shape.misfit>) {
    return Refused();
  } else {
    using Result = ResultView<shape, typename ViewOf<X&>::element_type>;
    const auto view = detail::view(operand);
    const auto own = view.extents().all();
    const std::array<Cut, ViewOf<X&>::rank()> cuts = {cut_of(given)...};
    const auto extents =
        extents_or_throw<typename Result::extents_type>(verb, sliced(own, cuts), own);
    typename Result::Strides strides = {};
    Index offset = 0;
    for (std::size_t axis = 0, next = 0; axis != own.size() && extents.size() > 0; ++axis) {
      const auto [first, count, step] = taken_by(cuts[axis], own[axis]);
      offset += first * view.stride(axis);
      if (cuts[axis].kind != Cut::Kind::index)
        strides[next++] = view.stride(axis) * (count > 1 ? step : 1);
    }
    return Result(view.data() + offset, extents, strides);
  }
}

}  // namespace detail

/// A view of a part of a tensor, with one cut for each of its first axes: `all`, a `range`, a
/// `Slice`, a `window`, or an index, which removes the axis. Negative indices count from the end.
template <detail::Viewable X, detail::Cuts... Cs>
constexpr auto slice(X&& operand, const Cs&... given) {
  return detail::typed_part("slice", operand, given...);
}

/// Of a tensor without a static rank the view is an `Operand`, which `cast` can make a `View`.
template <detail::Lasting X, detail::Cuts... Cs>
  requires(!Typed<std::remove_cvref_t<X>>)
Operand slice(X&& operand, const Cs&... given) {
  return detail::part_of(ricci::as_operand(operand),
                         std::array<detail::Cut, sizeof...(Cs)>{detail::cut_of(given)...});
}

namespace detail {

template <class Out, class... Cs>
constexpr auto writable_slice(std::string_view verb, Out& target, const Cs&... cuts) {
  if constexpr (Typed<std::remove_const_t<Out>>) {
    return detail::typed_part(verb, target, cuts...);
  } else {
    return part_of(verb, ricci::as_output(target), std::array<Cut, sizeof...(Cs)>{cut_of(cuts)...});
  }
}

template <notation::Text Assignment, class Settings, class Out, class X, class... Cs>
constexpr auto write_slice(std::string_view verb, const Settings& options, Out& target,
                           const X& source, const Cs&... cuts) {
  const auto part = detail::writable_slice(verb, target, cuts...);
  using Part = std::remove_const_t<decltype(part)>;
  if constexpr (Checked<X> && Typed<Part>) {
    if constexpr (fits<matched(static_shape<X>, static_shape<Part>).misfit>) {
      const auto shape = extents_of(source).all();
      check(verb, matched(shape, part.extents().all()).misfit, shape);
      if (Patterned<Verb::contract>::try_write<Assignment, Settings>(part, source)) return;
      assign_part(verb, Assignment.view(), options, ricci::as_output(part),
                  ricci::as_operand(source));
    }
  } else if constexpr (!is_refused<Part>) {
    const AxisValues shape = ricci::as_operand(source).layout.extents;
    check(verb, matched(shape, ricci::as_output(part).layout.extents).misfit, shape);
    assign_part(verb, Assignment.view(), options, ricci::as_output(part),
                ricci::as_operand(source));
  }
}

}  // namespace detail

/// `slice(target, cuts...) = alpha * source`, where the two have one shape and may overlap.
template <Writable Out, Readable X, detail::Cuts... Cs>
constexpr auto insert(Out&& target, const X& source, const Cs&... cuts) {
  detail::write_slice<"D(...)=X(...)">("insert", detail::NoOptions(), target, source, cuts...);
}
template <Writable Out, Readable X, detail::Cuts... Cs>
auto insert(const Options& options, Out&& target, const X& source, const Cs&... cuts) {
  detail::write_slice<"D(...)=X(...)">("insert", options, target, source, cuts...);
}

/// The same with `+=`.
template <Writable Out, Readable X, detail::Cuts... Cs>
constexpr auto accumulate(Out&& target, const X& source, const Cs&... cuts) {
  detail::write_slice<"D(...)+=X(...)">("accumulate", detail::NoOptions(), target, source, cuts...);
}
template <Writable Out, Readable X, detail::Cuts... Cs>
auto accumulate(const Options& options, Out&& target, const X& source, const Cs&... cuts) {
  detail::write_slice<"D(...)+=X(...)">("accumulate", options, target, source, cuts...);
}

}  // namespace ricci
