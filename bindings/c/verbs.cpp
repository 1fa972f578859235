#include <fmt/format.h>

#include <algorithm>

#include <ricci/core/error.hpp>
#include <ricci/runtime/sparse_plan.hpp>
#include <ricci/verbs/erased.hpp>

#include "call.hpp"

namespace ricci::c {
namespace {

ricci_status run_verb(const char* function, const ricci_formula* formula, const ricci_view* out,
                      int count, const ricci_view* inputs, const ricci_options* options) {
  return guarded(function, [&] {
    clear_task(options);
    Call call(formula, count, inputs, options, Serves::factors_and_task);
    call.write(to_output(out, "out"));
  });
}

ricci_formula formula_of(ricci_verb verb, const char* pattern = nullptr) {
  ricci_formula formula = {};
  formula.verb = verb;
  formula.pattern = pattern;
  return formula;
}

}  // namespace

// A function with C linkage is the same in any namespace.
extern "C" {

ricci_status ricci_run(const ricci_formula* formula, const ricci_view* out, int count,
                       const ricci_view* inputs, const ricci_options* options) {
  return run_verb(__func__, formula, out, count, inputs, options);
}

ricci_status ricci_einsum(const char* pattern, const ricci_view* out, int count,
                          const ricci_view* inputs, const ricci_options* options) {
  const ricci_formula formula = formula_of(RICCI_EINSUM, pattern);
  return run_verb(__func__, &formula, out, count, inputs, options);
}

ricci_status ricci_contract(const char* pattern, const ricci_view* out, int count,
                            const ricci_view* inputs, const ricci_options* options) {
  const ricci_formula formula = formula_of(RICCI_CONTRACT, pattern);
  return run_verb(__func__, &formula, out, count, inputs, options);
}

ricci_status ricci_rearrange(const char* pattern, const ricci_view* out, const ricci_view* input,
                             const ricci_options* options) {
  const ricci_formula formula = formula_of(RICCI_REARRANGE, pattern);
  return run_verb(__func__, &formula, out, 1, input, options);
}

ricci_status ricci_reduce(const char* pattern, const ricci_view* out, const ricci_view* input,
                          ricci_reducer reducer, const ricci_options* options) {
  ricci_formula formula = formula_of(RICCI_REDUCE, pattern);
  formula.reducer = reducer;
  return run_verb(__func__, &formula, out, 1, input, options);
}

ricci_status ricci_repeat(const char* pattern, const ricci_view* out, const ricci_view* input,
                          const ricci_options* options) {
  const ricci_formula formula = formula_of(RICCI_REPEAT, pattern);
  return run_verb(__func__, &formula, out, 1, input, options);
}

ricci_status ricci_einops(const char* pattern, const ricci_view* out, const ricci_view* input,
                          const ricci_options* options) {
  const ricci_formula formula = formula_of(RICCI_EINOPS, pattern);
  return run_verb(__func__, &formula, out, 1, input, options);
}

ricci_status ricci_map(const char* pattern, const ricci_view* out, int count,
                       const ricci_view* inputs, const ricci_transform* transforms, ricci_join join,
                       const ricci_options* options) {
  ricci_formula formula = formula_of(RICCI_MAP, pattern);
  formula.transforms = transforms;
  formula.join = join;
  return run_verb(__func__, &formula, out, count, inputs, options);
}

ricci_status ricci_copy(const ricci_view* out, const ricci_view* input,
                        const ricci_options* options) {
  const ricci_formula formula = formula_of(RICCI_EINSUM, "...->...");
  return run_verb(__func__, &formula, out, 1, input, options);
}

ricci_status ricci_concatenate(const ricci_view* out, int count, const ricci_view* inputs, int axis,
                               const ricci_options* options) {
  ricci_formula formula = formula_of(RICCI_CONCATENATE);
  formula.axis = axis;
  return run_verb(__func__, &formula, out, count, inputs, options);
}

ricci_status ricci_stack(const ricci_view* out, int count, const ricci_view* inputs, int axis,
                         const ricci_options* options) {
  ricci_formula formula = formula_of(RICCI_STACK);
  formula.axis = axis;
  return run_verb(__func__, &formula, out, count, inputs, options);
}

ricci_status ricci_pad(const ricci_view* out, const ricci_view* input, const ricci_margin* margins,
                       ricci_pad_mode mode, const ricci_scalar* fill,
                       const ricci_options* options) {
  ricci_formula formula = formula_of(RICCI_PAD);
  formula.margins = margins;
  formula.pad_mode = mode;
  formula.fill = fill;
  return run_verb(__func__, &formula, out, 1, input, options);
}

ricci_status ricci_pack(const char* pattern, const ricci_view* out, int count,
                        const ricci_view* inputs, const ricci_options* options) {
  const ricci_formula formula = formula_of(RICCI_PACK, pattern);
  return run_verb(__func__, &formula, out, count, inputs, options);
}

ricci_status ricci_parse_shape(const char* pattern, const ricci_view* input, const char* name,
                               int64_t* extent) {
  return guarded(__func__, [&] {
    Index& result = required(extent, "extent");
    const std::string_view wanted = text_of(name, "name");
    const Operand operand = to_operand(input, "input", Elements::unused);
    const auto sizes = erased::parse_shape(text_of(pattern, "pattern"), operand.layout.extents);
    const auto found = std::ranges::find(sizes, wanted, &AxisSize::name);
    if (found == sizes.end()) {
      throw Error(fmt::format("parse_shape: '{}' has no axis '{}'", pattern, wanted));
    }
    result = found->extent;
  });
}

ricci_status ricci_result_shape(const ricci_formula* formula, int count, const ricci_view* inputs,
                                const ricci_options* options, ricci_shape* shape) {
  return guarded(__func__, [&] {
    ricci_shape& result = required(shape, "shape");
    const Layout layout =
        Call(formula, count, inputs, options, Serves::factors, Elements::unused).result_layout();
    result = shape_of(layout.dtype, layout.extents);
  });
}

ricci_status ricci_evaluate(const ricci_formula* formula, int count, const ricci_view* inputs,
                            const ricci_options* options, ricci_tensor** result) {
  return guarded(__func__, [&] {
    ricci_tensor*& place = cleared(result, "result");
    clear_task(options);
    place = new ricci_tensor{
        Call(formula, count, inputs, options, Serves::factors_and_task).evaluate()};
  });
}

ricci_status ricci_evaluate_sparse(const ricci_formula* formula, int count,
                                   const ricci_view* inputs, const ricci_options* options,
                                   ricci_sparse** result) {
  return guarded(__func__, [&] {
    ricci_sparse*& place = cleared(result, "result");
    Call call(formula, count, inputs, options, Serves::factors);
    if (call.recipe.verb > RICCI_CONTRACT) refuse("verb", "must be RICCI_EINSUM or RICCI_CONTRACT");
    Options& settings = call.settings.options;
    if (settings.format == Format::automatic) settings.format = Format::sparse;
    const SparsePlan plan(call.recipe.formula(), call.inputs, nullptr, settings);
    plan.check_new_result();
    place = new ricci_sparse(plan.run(call.inputs));
  });
}

}  // extern "C"
}  // namespace ricci::c
