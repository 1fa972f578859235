#pragma once

// What the compiler works out about a call with a static pattern.

#include <array>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include <ricci/core/dtype.hpp>
#include <ricci/core/options.hpp>
#include <ricci/notation/check.hpp>
#include <ricci/notation/parse.hpp>
#include <ricci/notation/text.hpp>
#include <ricci/tensor/adapter.hpp>
#include <ricci/tensor/conj.hpp>
#include <ricci/tensor/tensor.hpp>
#include <ricci/verbs/loop_nest.hpp>

namespace ricci::detail {

struct StaticCall {
  notation::Fault fault = {};
  /// The text that the fault is about.
  std::string_view subject = {};
  std::size_t first_operand = 1;
  /// The result's shape, if every operand is typed.
  std::size_t rank = 0;
  Index extents[max_rank] = {};
  LoopNest nest = {};
};

/// Empty for a tensor that is not typed.
using StaticShape = std::optional<notation::Shape>;

/// If an input has no static shape, all shapes are left for run time.
constexpr StaticCall check_call(std::string_view text, StaticShape output,
                                std::initializer_list<StaticShape> inputs) {
  const notation::Pattern pattern = notation::parse(text, notation::dialect_of(Verb::einsum));
  const auto refused = [&](const notation::Fault& fault) {
    return StaticCall{fault, pattern.text_at(fault.first.place)};
  };
  SmallVector<notation::Shape, 2> shapes;
  for (const StaticShape& shape : inputs) {
    if (!shape) return refused(notation::check_without_shapes(pattern, inputs.size(), {}));
    shapes.push_back(*shape);
  }
  const notation::Resolved resolved = notation::check(
      pattern, {.inputs = shapes, .output = output ? &*output : nullptr, .from_types = true});
  if (resolved.fault) return refused(resolved.fault);

  StaticCall call{.rank = resolved.result.size(), .nest = make_loop_nest(resolved)};
  for (std::size_t axis = 0; axis < call.rank; ++axis) {
    call.extents[axis] = resolved.axes[resolved.result.begin + axis].extent;
  }
  return call;
}

/// Stands for the output of a call that has none.
struct NoOutput {};

template <class X>
constexpr StaticShape static_shape() {
  if constexpr (Typed<X>) {
    return notation::Shape(ViewOf<const X&>::extents_type::static_extents);
  } else {
    return std::nullopt;
  }
}

template <notation::Text Pattern, class Out, class... Xs>
inline constexpr StaticCall static_call =
    check_call(Pattern.view(), static_shape<Out>(), {static_shape<Xs>()...});

template <Typed X>
using ValueOf = typename ViewOf<const X&>::value_type;

template <Typed... Xs>
inline constexpr DType promoted = promote(std::array{dtype_of<ValueOf<Xs>>...});

template <const StaticCall& Call, class T, std::size_t... Axis>
Tensor<T, Call.extents[Axis]...>* result_tensor(std::index_sequence<Axis...>);

template <const StaticCall& Call, DType D>
using ResultOf = std::remove_pointer_t<decltype(result_tensor<Call, TypeOf<D>>(
    std::make_index_sequence<Call.rank>()))>;

/// The value of a call that has failed to compile. It accepts what is commonly done with a result,
/// so that the first error stays the only one.
struct Refused {
  template <class T>
    requires(!std::is_same_v<T, Options>)
  operator T() const;
  double& operator()(auto...) const;
  double* data() const;
  double* begin() const;
  double* end() const;
  Index extent(std::size_t axis) const;
  Index size() const;
};

template <class X>
inline constexpr bool is_refused = std::is_same_v<X, Refused>;
template <class X>
inline constexpr bool is_refused<Conjugated<X>> = is_refused<std::remove_cvref_t<X>>;

}  // namespace ricci::detail
