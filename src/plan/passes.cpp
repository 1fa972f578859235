#include "plan/passes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <ricci/core/error.hpp>
#include <ricci/core/operators.hpp>

namespace ricci {
namespace {

using DTypes = SmallVector<DType, 16>;

/// Signed and unsigned integers count as one kind.
Kind broad_kind(DType dtype) {
  return kind_of(dtype) == Kind::unsigned_integer ? Kind::signed_integer : kind_of(dtype);
}

bool is_complex(DType dtype) { return kind_of(dtype) == Kind::complex; }

void mark(const Binding::Term& term, SmallVector<bool, 32>& marks) {
  for (const Binding::Axis& axis : term) {
    for (const int label : axis) marks[label] = true;
  }
}

/// The dtype of an operator's result. One that was given may not have to be promoted.
template <class Operator>
DType checked_result(Operator op, DType operand, const Options& options) {
  const std::optional<DType> result = result_dtype(op, operand);
  if (result && !options.dtype) return *result;
  if (result && (kind_of(*result) < Kind::real || kind_of(operand) >= Kind::real)) return operand;
  const bool whole = kind_of(operand) < Kind::real;
  throw DTypeError(fmt::format("{} is not defined for {}{}", name_of(op), name_of(operand),
                               whole ? "; cast the operand to a floating-point dtype" : ""));
}

/// What each operand has become once it is cast to a given dtype and transformed.
DTypes operand_dtypes(const Formula& formula, std::span<const Operand> inputs,
                      const Options& options) {
  DTypes dtypes;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    DType dtype = inputs[i].layout.dtype;
    if (options.dtype) dtype = is_complex(dtype) ? *options.dtype : real_dtype(*options.dtype);
    const bool transformed = !formula.transforms.empty();
    dtypes.push_back(transformed ? checked_result(formula.transforms[i].unary, dtype, options)
                                 : dtype);
  }
  return dtypes;
}

/// Adds a pass for each run of one reducer, and returns the dtype after the last.
DType add_reductions(std::vector<Pass>& passes, const Binding& binding, const Labels& dropped,
                     DType dtype, const Options& options) {
  for (const int label : dropped) {
    const Reducer reducer = binding.reducers[label];
    const Index extent = binding.extents[label];
    dtype = checked_result(reducer, dtype, options);
    if (extent == 0 && (reducer == Reducer::min || reducer == Reducer::max)) {
      throw Error(fmt::format("axis '{}' has extent 0, so it has no {}", binding.names[label],
                              name_of(reducer)));
    }
    if (extent == 1 && reducer < Reducer::any) continue;  // Only the dtype changes.
    if (passes.empty() || passes.back().reducer != reducer) passes.push_back({reducer, {}, dtype});
    passes.back().reduced.push_back(label);
  }
  return dtype;
}

bool takes_complex(Reducer reducer) {
  return reducer == Reducer::sum || reducer == Reducer::mean || reducer == Reducer::prod;
}

}  // namespace

Labels dropped_labels(const Binding& binding) {
  SmallVector<bool, 32> kept(binding.extents.size());
  mark(binding.output, kept);
  Labels dropped;
  for (int label = static_cast<int>(kept.size()); label-- > 0;) {
    if (!kept[label]) dropped.push_back(label);
  }
  return dropped;
}

bool has_repeats(const Binding& binding) {
  SmallVector<bool, 32> held(binding.extents.size());
  for (const Binding::Term& input : binding.inputs) mark(input, held);
  for (std::size_t label = 0; label < held.size(); ++label) {
    if (!held[label] && binding.extents[label] > 1) return true;
  }
  return false;
}

DType compute_dtype(DTypes dtypes, const Layout* output, const Options& options) {
  if (options.dtype) return *options.dtype;
  if (options.c) dtypes.push_back(options.c->layout.dtype);
  if (output == nullptr) return promote(dtypes);

  dtypes.push_back(output->dtype);
  const DType dtype = promote(dtypes);
  if (broad_kind(output->dtype) < broad_kind(dtype)) {
    throw DTypeError(
        fmt::format("an output of {} cannot hold a result of {}; set dtype to cast it all the same",
                    name_of(output->dtype), name_of(dtype)));
  }
  return dtype;
}

Passes find_passes(const Formula& formula, const Binding& binding, std::span<const Operand> inputs,
                   const Layout* output, const Options& options) {
  DTypes dtypes = operand_dtypes(formula, inputs, options);
  const Labels dropped = dropped_labels(binding);
  if (is_contraction(formula.verb)) {
    const DType dtype = compute_dtype(dtypes, output, options);
    return {.list = {{Reducer::sum, dropped, dtype}}, .dtype = dtype};
  }

  Passes passes;
  std::vector<Pass>& list = passes.list;
  const bool orders = inputs.size() > 1 && formula.join >= Join::min;
  const DType joined = promote(dtypes);
  if (orders) checked_result(formula.join, joined, options);
  if (!dropped.empty()) dtypes = {add_reductions(list, binding, dropped, joined, options)};
  passes.dtype = compute_dtype(dtypes, output, options);

  if (list.empty()) list.emplace_back();
  list.back().dtype = passes.dtype;
  // What only real numbers can do is done before they become complex for the output's sake.
  if (is_complex(passes.dtype) && (orders || !takes_complex(list.back().reducer))) {
    list.push_back({.dtype = passes.dtype});
  }
  for (Pass& pass : list) {
    if (!takes_complex(pass.reducer)) pass.dtype = real_dtype(pass.dtype);
  }
  if (orders) list[0].dtype = real_dtype(list[0].dtype);
  return passes;
}

}  // namespace ricci
