#pragma once

// einsum with a pattern that is known at run time. The operands are listed one by one, or passed in
// one container or span. A refused call throws `Error` and leaves its output untouched.

#include <span>
#include <string_view>
#include <utility>

#include <ricci/core/operand.hpp>
#include <ricci/core/options.hpp>
#include <ricci/runtime/plan.hpp>
#include <ricci/tensor/adapter.hpp>
#include <ricci/tensor/any_tensor.hpp>

namespace ricci {
namespace detail {

const Options& default_options();

AnyTensor run_einsum(const Options& options, std::string_view pattern,
                     std::span<const Operand> inputs);
void run_einsum_into(const Options& options, std::string_view pattern, const Output& output,
                     std::span<const Operand> inputs);

}  // namespace detail

/// `alpha * result + beta * C` as a new row-major tensor.
template <class... Xs>
  requires OperandList<Xs...>
AnyTensor einsum(const Options& options, std::string_view pattern, const Xs&... operands) {
  return detail::run_einsum(options, pattern, detail::erase(operands...));
}

template <class... Xs>
  requires OperandList<Xs...>
AnyTensor einsum(std::string_view pattern, const Xs&... operands) {
  return ricci::einsum(detail::default_options(), pattern, operands...);
}

/// Writes into `output`, which has the result's shape and may overlap the operands.
template <Writable Out, class... Xs>
  requires OperandList<Xs...>
void einsum_into(const Options& options, std::string_view pattern, Out&& output,
                 const Xs&... operands) {
  detail::run_einsum_into(options, pattern, ricci::as_output(std::forward<Out>(output)),
                          detail::erase(operands...));
}

template <Writable Out, class... Xs>
  requires OperandList<Xs...>
void einsum_into(std::string_view pattern, Out&& output, const Xs&... operands) {
  ricci::einsum_into(detail::default_options(), pattern, std::forward<Out>(output), operands...);
}

/// The plan of `einsum` for operands laid out like these, whose elements are not read.
template <class... Xs>
  requires OperandList<Xs...>
Plan plan(const Options& options, std::string_view pattern, const Xs&... operands) {
  return {pattern, detail::erase(operands...), nullptr, options};
}

template <class... Xs>
  requires OperandList<Xs...>
Plan plan(std::string_view pattern, const Xs&... operands) {
  return ricci::plan(detail::default_options(), pattern, operands...);
}

/// The plan of `einsum_into`, for an output with the dtype and the strides of this one.
template <Writable Out, class... Xs>
  requires OperandList<Xs...>
Plan plan_into(const Options& options, std::string_view pattern, Out&& output,
               const Xs&... operands) {
  const Output erased = ricci::as_output(std::forward<Out>(output));
  return {pattern, detail::erase(operands...), &erased.layout, options};
}

template <Writable Out, class... Xs>
  requires OperandList<Xs...>
Plan plan_into(std::string_view pattern, Out&& output, const Xs&... operands) {
  return ricci::plan_into(detail::default_options(), pattern, std::forward<Out>(output),
                          operands...);
}

}  // namespace ricci
