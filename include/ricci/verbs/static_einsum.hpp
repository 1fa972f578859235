#pragma once

// einsum with a pattern that the compiler checks. A mistake in the pattern, a rank or two static
// extents is a compile error; whatever involves a dynamic extent throws `Error`.

#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include <ricci/core/options.hpp>
#include <ricci/notation/compile_error.hpp>
#include <ricci/notation/text.hpp>
#include <ricci/runtime/plan.hpp>
#include <ricci/tensor/adapter.hpp>
#include <ricci/tensor/conj.hpp>
#include <ricci/verbs/einsum.hpp>
#include <ricci/verbs/inline_loops.hpp>
#include <ricci/verbs/static_call.hpp>

namespace ricci {
namespace detail {

/// The settings of a call that was given none, and so may be inlined.
struct NoOptions {
  operator const Options&() const { return default_options(); }
};

/// The plan for a new result. Throws `DTypeError` if the options ask for another dtype.
Plan plan_typed_result(const Options& options, std::string_view pattern,
                       std::span<const Operand> inputs, DType dtype);

template <class Result, class... Xs>
Result run_planned(const Options& options, std::string_view pattern, const Xs&... operands) {
  const auto inputs = detail::erase(operands...);
  const Plan plan = plan_typed_result(options, pattern, inputs, dtype_of<ValueOf<Result>>);
  const Layout& layout = plan.result_layout();
  Result result(uninitialized, typename Result::extents_type(layout.extents),
                options.context.allocator);
  plan.run({result.data(), layout}, inputs);
  return result;
}

template <const StaticCall& Call, class Result, class... Xs>
[[gnu::always_inline]] constexpr Result run_inline(const Xs&... operands) {
  Result result(uninitialized, {});
  if constexpr (Call.nest.has_gaps) result = Result();
  kept_loops<Call>(std::index_sequence_for<Xs...>(), Cursor<ViewOf<Result&>>{result.view()},
                   Cursor<ViewOf<const Xs&>, is_conjugated<Xs>>{Adapter<Xs>::view(operands)}...);
  return result;
}

template <notation::Text Pattern, const StaticCall& Call, class Settings, class... Xs>
[[gnu::always_inline]] constexpr auto static_einsum(const Settings& options,
                                                    const Xs&... operands) {
  if constexpr (Call.fault.kind != notation::FaultKind::none) {
    fact::report<Call>();
    return Refused();
  } else if constexpr ((is_refused<Xs> || ...)) {
    return Refused();
  } else if constexpr (!(Typed<Xs> && ...)) {
    return ricci::einsum(options, Pattern.view(), operands...);
  } else {
    using Result = ResultOf<Call, promoted<Xs...>>;
    if constexpr (std::is_same_v<Settings, NoOptions> && Call.nest.tiny && Result::is_inline) {
      return run_inline<Call, Result>(operands...);
    } else {
      return run_planned<Result>(options, Pattern.view(), operands...);
    }
  }
}

/// Writes a tiny result by plain loops, through a temporary since `output` may overlap an operand.
/// Returns false, with nothing written, where a plan must narrow the result or judge the strides.
template <const StaticCall& Call, class Out, class... Xs>
[[gnu::always_inline]] constexpr bool try_inline_into(Out& output, const Xs&... operands) {
  constexpr DType dtype = promoted<std::remove_const_t<Out>, Xs...>;
  using Result = ResultOf<Call, dtype>;
  using Target = ViewOf<Out&>;
  if constexpr (!Result::is_inline || dtype != dtype_of<typename Target::value_type> ||
                Target::extents_type::rank_dynamic() > 0) {
    return false;
  } else if constexpr (std::is_same_v<Out, Result>) {
    output = run_inline<Call, Result>(operands...);
    return true;
  } else {
    const Target target = Adapter<std::remove_const_t<Out>>::view(output);
    if (!has_nested_strides(target)) return false;
    scatter(run_inline<Call, Result>(operands...).data(), target);
    return true;
  }
}

template <notation::Text Pattern, const StaticCall& Call, class Settings, class Out, class... Xs>
[[gnu::always_inline]] constexpr auto static_einsum_into(const Settings& options, Out& output,
                                                         const Xs&... operands) {
  if constexpr (Call.fault.kind != notation::FaultKind::none) {
    fact::report<Call>();
  } else {
    if constexpr (std::is_same_v<Settings, NoOptions> && Call.nest.tiny &&
                  Typed<std::remove_const_t<Out>>) {
      if (try_inline_into<Call>(output, operands...)) return;
    }
    ricci::einsum_into(options, Pattern.view(), output, operands...);
  }
}

}  // namespace detail

/// The result as a `Tensor` with every extent that the operands' types give, and the promotion of
/// their element types; as an `AnyTensor` if an operand is one. A tiny, fully static call without
/// options is inlined, allocates nothing and works in constant expressions.
template <notation::Text Pattern, Readable... Xs>
[[gnu::always_inline]] constexpr auto einsum(const Xs&... operands) {
  return detail::static_einsum<Pattern, detail::static_call<Pattern, detail::NoOutput, Xs...>>(
      detail::NoOptions(), operands...);
}

/// Throws `DTypeError` if `dtype` or `c` of the options would change the `Tensor`'s element type.
template <notation::Text Pattern, Readable... Xs>
auto einsum(const Options& options, const Xs&... operands) {
  return detail::static_einsum<Pattern, detail::static_call<Pattern, detail::NoOutput, Xs...>>(
      options, operands...);
}

/// Writes into `output`, which has the result's shape and may overlap the operands.
template <notation::Text Pattern, Writable Out, Readable... Xs>
[[gnu::always_inline]] constexpr auto einsum_into(Out&& output, const Xs&... operands) {
  detail::static_einsum_into<Pattern,
                             detail::static_call<Pattern, std::remove_cvref_t<Out>, Xs...>>(
      detail::NoOptions(), output, operands...);
}

template <notation::Text Pattern, Writable Out, Readable... Xs>
auto einsum_into(const Options& options, Out&& output, const Xs&... operands) {
  detail::static_einsum_into<Pattern,
                             detail::static_call<Pattern, std::remove_cvref_t<Out>, Xs...>>(
      options, output, operands...);
}

}  // namespace ricci
