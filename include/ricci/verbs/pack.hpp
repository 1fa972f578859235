#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <ricci/verbs/concatenate.hpp>
#include <ricci/verbs/erased.hpp>
#include <ricci/verbs/forms.hpp>
#include <ricci/verbs/patterned.hpp>

namespace ricci {

/// What `pack` gives. With a static pattern and typed operands, `shapes` is a tuple of `Extents`.
template <class Result = AnyTensor, class Shapes = PackedShapes>
struct Packed {
  Result tensor;
  Shapes shapes;
};

namespace detail {

/// The extents of the axes that `*` stands for in an operand.
template <const StaticCall& Call, class X>
constexpr auto packed_extents(const X& operand) {
  const auto extents = extents_of(operand);
  return [&]<std::size_t... Axis>(std::index_sequence<Axis...>) {
    return Extents<ExtentsOf<X>::static_extent(Call.star + Axis)...>(
        extents.extent(Call.star + Axis)...);
  }(std::make_index_sequence<ExtentsOf<X>::rank() + 1 - Call.result.rank>());
}

/// A container counts as an operand that is not typed.
template <class X>
using Packable = std::conditional_t<Checked<X>, X, Operand>;

struct Packer {
  template <notation::Text Pattern, class Settings, class... Xs,
            const StaticCall& Call =
                static_term<Pattern, notation::pack_dialect, NoOutput, Packable<Xs>...>>
    requires OperandList<Xs...>
  static constexpr auto make(const Settings& options, const Xs&... operands) {
    if constexpr (!admitted<Call>) {
      return Packed<Refused, Refused>();
    } else if constexpr (!Call.typed) {
      return make_any(options, Pattern.view(), operands...);
    } else {
      using Result = ResultTensor<Call.result, TypeOf<*Call.dtype>, Xs...>;
      using Both = Packed<Result, decltype(shapes_of<Call>(operands...))>;
      if constexpr (may_inline<Settings> && is_tiny_result<Result> && are_static<Xs...>) {
        return Both{join_inline<Result, Call.star>(operands...), {}};
      } else {
        return Both{run<Result>(options, Pattern.view(), detail::erase(operands...)).tensor,
                    shapes_of<Call>(operands...)};
      }
    }
  }

  template <notation::Text Pattern, class Settings, class Out, class... Xs,
            const StaticCall& Call = static_term<Pattern, notation::pack_dialect,
                                                 std::remove_const_t<Out>, Packable<Xs>...>>
    requires OperandList<Xs...>
  static constexpr auto write(const Settings& options, Out& output, const Xs&... operands) {
    if constexpr (!admitted<Call>) {
      return Refused();
    } else if constexpr (!Call.typed) {
      return write_any(options, Pattern.view(), ricci::as_output(output), operands...);
    } else {
      using Result = ResultTensor<Call.result, TypeOf<*Call.dtype>, Xs...>;
      if constexpr (may_inline<Settings> && is_tiny_result<Result> && are_static<Xs...> &&
                    TakesInline<std::remove_const_t<Out>, ValueOf<Result>>) {
        if (try_store(output, join_inline<Result, Call.star>(operands...)))
          return shapes_of<Call>(operands...);
      }
      write_any(options, Pattern.view(), ricci::as_output(output), operands...);
      return shapes_of<Call>(operands...);
    }
  }

  template <class... Xs>
    requires OperandList<Xs...>
  static Packed<> make_any(const Options& options, std::string_view pattern,
                           const Xs&... operands) {
    return run<AnyTensor>(options, pattern, detail::erase(operands...));
  }

  template <class... Xs>
    requires OperandList<Xs...>
  static PackedShapes write_any(const Options& options, std::string_view pattern,
                                const Output& output, const Xs&... operands) {
    return erased::pack_into(options, pattern, output, detail::erase(operands...));
  }

 private:
  template <const StaticCall& Call, class... Xs>
  static constexpr auto shapes_of(const Xs&... operands) {
    return std::make_tuple(packed_extents<Call>(operands)...);
  }

  template <class Result>
  static Packed<Result> run(const Options& options, std::string_view pattern,
                            std::span<const Operand> inputs) {
    auto result = new_result<Result>("pack", options,
                                     erased::pack_layout(pattern, inputs, options).layout, inputs);
    PackedShapes shapes = erased::pack_into(options, pattern, new_output(result), inputs);
    return {std::move(result), std::move(shapes)};
  }
};

/// Whether shapes of these sizes fill an axis.
constexpr Misfit check_parts(Index extent, std::size_t axis, std::span<const Index> sizes) {
  Index total = 0;
  for (const Index size : sizes) {
    const Misfit misfit = lengthen(total, size, axis);
    if (misfit.kind != MisfitKind::none) return misfit;
  }
  if (!differ(extent, total)) return {};
  return {MisfitKind::target_extent, static_cast<Index>(axis), extent, total};
}

/// `values` with those of `part` in the place of entry `at`.
constexpr Fitted spliced(Shape values, std::size_t at, Shape part) {
  Fitted fitted;
  for (const Shape run : {values.first(at), part, values.subspan(at + 1)}) {
    for (const Index value : run) fitted.extents[fitted.rank++] = value;
  }
  return fitted;
}

template <const StaticCall& Call, class Part>
inline constexpr Fitted part_shape = spliced(Call.result.shape(), Call.star, Part::static_extents);

/// The part that begins at `start` along the axis `*`, which moves on to its end.
template <const StaticCall& Call, class V, class Part>
constexpr auto cut_part(const V& packed, Index& start, const Part& part) {
  using Result = ResultView<part_shape<Call, Part>, typename V::element_type>;
  const Index stride = packed.stride(Call.star);
  auto inner = part.row_major_strides();
  for (Index& step : inner) step *= stride;
  const typename Result::extents_type extents(
      spliced(packed.extents().all(), Call.star, part.all()).shape());
  const Fitted all = spliced(packed.strides(), Call.star, inner);
  typename Result::Strides strides = {};
  for (std::size_t axis = 0; axis < all.rank; ++axis) strides[axis] = all.extents[axis];
  const Index offset = extents.size() > 0 ? start * stride : 0;
  start += part.size();
  return Result(packed.data() + offset, extents, strides);
}

std::vector<AnyTensor> copy_parts(std::string_view pattern, const Operand& packed,
                                  const PackedShapes& shapes);

}  // namespace detail

/// einops' pack: flattens the axes that `*` stands for in each operand, and joins the operands
/// along that axis. It gives a `Packed`, and `pack_into` gives the shapes. See forms.hpp.
RICCI_STATIC_FORMS(pack, notation::Text, detail::Packer)
RICCI_RUN_TIME_FORMS(pack, std::string_view, detail::Packer)

/// Undoes `pack`, as a tuple of views.
template <notation::Text Pattern, detail::Viewable X, class... Parts,
          const detail::StaticCall& Call = detail::static_term<
              Pattern, notation::unpack_dialect, detail::NoOutput, std::remove_cvref_t<X>>>
constexpr auto unpack(X&& packed, const std::tuple<Parts...>& shapes) {
  constexpr std::array<Index, sizeof...(Parts)> sizes = {
      detail::product_of(Parts::static_extents).value()...};
  if constexpr (!detail::admitted<Call>) {
    return detail::Refused();
  } else if constexpr (!detail::fits<detail::check_parts(Call.result.extents[Call.star], Call.star,
                                                         sizes)>) {
    return detail::Refused();
  } else {
    const auto view = detail::view(packed);
    const auto cut = [&](const Parts&... parts) {
      const auto shape = view.extents().all();
      const std::array<Index, sizeof...(Parts)> actual = {parts.size()...};
      detail::check("unpack", detail::matched(shape, Call.result.shape()).misfit, shape);
      detail::check("unpack", detail::check_parts(shape[Call.star], Call.star, actual), shape);
      [[maybe_unused]] Index start = 0;
      return std::tuple<decltype(detail::cut_part<Call>(view, start, parts))...>{
          detail::cut_part<Call>(view, start, parts)...};
    };
    return std::apply(cut, shapes);
  }
}

/// The same as copies, for any operand. One extent among all the `shapes` may be -1.
template <Readable X>
std::vector<AnyTensor> unpack(std::string_view pattern, const X& packed,
                              const PackedShapes& shapes) {
  return detail::copy_parts(pattern, ricci::as_operand(packed), shapes);
}

/// The same with a pattern that the compiler checks.
template <notation::Text Pattern, Readable X>
auto unpack(const X& packed, const PackedShapes& shapes) {
  if constexpr (detail::admitted<
                    detail::static_term<Pattern, notation::unpack_dialect, detail::NoOutput, X>>) {
    return ricci::unpack(Pattern.view(), packed, shapes);
  } else {
    return detail::Refused();
  }
}

}  // namespace ricci
