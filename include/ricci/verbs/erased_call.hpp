#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <ricci/core/formula.hpp>
#include <ricci/core/options.hpp>
#include <ricci/core/small_vector.hpp>
#include <ricci/runtime/plan.hpp>
#include <ricci/runtime/sparse_plan.hpp>
#include <ricci/runtime/stacked.hpp>
#include <ricci/tensor/adapter.hpp>
#include <ricci/tensor/any_tensor.hpp>
#include <ricci/tensor/mixed_tensor.hpp>
#include <ricci/verbs/arguments.hpp>
#include <ricci/verbs/result.hpp>

namespace ricci::detail {

/// What a verb gives if its result's type is not static.
template <Verb V, class... Args>
using AnyResult =
    std::conditional_t<(is_contraction(V) && (may_be_sparse<std::remove_cvref_t<Args>> || ...)),
                       MixedTensor, AnyTensor>;

/// A call with a pattern, once the types of its arguments are erased. It borrows from them.
class ErasedCall {
 public:
  /// Out of line, so that no caller compiles the members' constructors.
  explicit ErasedCall(const Formula& formula);
  template <class... Args>
  explicit ErasedCall(const Formula& formula, const Args&... arguments) : ErasedCall(formula) {
    (add(arguments), ...);
    finish();
  }
  ErasedCall(const ErasedCall&) = delete;
  ErasedCall& operator=(const ErasedCall&) = delete;
  ~ErasedCall();

  /// The result as a new `Tensor`, `DeviceTensor`, `AnyTensor` or `MixedTensor`.
  template <class Result>
  Result run(const Options& options) const {
    if (list_) {
      auto result = allocate<Result>(name_of(formula_.verb), options,
                                     stacked_layout(formula_, *list_, options),
                                     result_device(*list_, options));
      run_stacked(formula_, new_output(result), *list_, options);
      return result;
    }
    if (involves_sparse(inputs_, options)) {
      const SparsePlan planned = plan_dense_result(options);
      auto result = allocate<Result>(name_of(formula_.verb), options, planned.result_layout(),
                                     result_device(inputs_, options));
      planned.run(new_output(result), inputs_);
      return result;
    }
    const Plan planned = plan(options);
    auto result = allocate<Result>(name_of(formula_.verb), options, planned.result_layout(),
                                   planned.result_device());
    planned.run(new_output(result), inputs_);
    return result;
  }

  /// An assignment's signs apply here.
  void run_into(const Options& options, const Output& output);
  void run_into(const Options& options, SparseTensor& output);

  /// The result as a view of the only operand. Throws `Error` if no strides give it.
  Operand view() const;

 private:
  template <class X>
  void add(const X& argument) {
    if constexpr (Readable<X>) {
      add_input(ricci::as_operand(argument));
    } else if constexpr (Wrappable<X>) {
      add_wrapped(Adapter<X>::wrap(argument));
    } else if constexpr (ReadableRange<X>) {
      add_list(detail::erase(argument));
    } else if constexpr (is_transformed<X>) {
      add_input(ricci::as_operand(argument.operand), transform_of(argument));
    } else if constexpr (std::is_same_v<X, Reducer>) {
      formula_.reducer = argument;
    } else if constexpr (std::is_same_v<X, Join>) {
      formula_.join = argument;
    } else if constexpr (std::is_same_v<X, AxisSize>) {
      sizes_.push_back(argument);
    } else if constexpr (SizeRange<X>) {
      for (const auto& [name, extent] : argument) sizes_.push_back({name, extent});
    } else {
      formula_.pattern = argument;
    }
  }

  static Transform transform_of(const AnyTransformed& argument) { return argument.transform; }
  template <class X, Unary U>
  static Transform transform_of(const Transformed<X, U>& argument) {
    return {U, argument.scale};
  }

  void add_input(Operand&& input, const Transform& transform = {});
  void add_wrapped(SparseTensor&& input);
  /// A verb of one operand stacks a list on a new first axis. For the others it lists operands.
  void add_list(std::span<const Operand> list);
  void finish();
  Plan plan(const Options& options) const;
  /// Throws `Error` if the result is sparse.
  SparsePlan plan_dense_result(const Options& options) const;
  bool assigns() const;

  Formula formula_;
  SmallVector<Operand, 4> inputs_;
  SmallVector<AxisSize, 4> sizes_;
  SmallVector<Transform, max_map_operands> transforms_;
  std::optional<std::vector<Operand>> list_;
  std::vector<std::unique_ptr<const SparseTensor>> wrapped_;
};

template <>
MixedTensor ErasedCall::run<MixedTensor>(const Options& options) const;

/// An output with its type erased, unless it is sparse.
template <class Out>
decltype(auto) destination(Out& output) {
  if constexpr (std::is_same_v<Out, SparseTensor>) {
    return output;
  } else {
    return ricci::as_output(output);
  }
}

/// What an assignment can write to, as a forwarding reference deduces it.
template <class X>
concept Assignable = Writable<X> || std::is_same_v<X, SparseTensor&>;

/// The options with the device named, for a plan that is shown only the layout of its output.
Options for_output(const Options& options, std::span<const Operand> inputs, const Output& output);

[[noreturn]] void refuse_destination();

}  // namespace ricci::detail
