#include "call.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include <ricci/core/error.hpp>
#include <ricci/notation/assignment.hpp>
#include <ricci/notation/dialect.hpp>
#include <ricci/runtime/devices.hpp>
#include <ricci/runtime/plan.hpp>
#include <ricci/runtime/sparse_plan.hpp>
#include <ricci/runtime/stacked.hpp>
#include <ricci/verbs/erased.hpp>

#include "core/layout.hpp"

namespace ricci::c {
namespace {

constexpr std::array pattern_verbs = {Verb::einsum, Verb::contract, Verb::rearrange, Verb::reduce,
                                      Verb::repeat, Verb::einops,   Verb::map};

/// Comes before the operands are described, which takes memory for each.
void check_count(const ricci_formula& formula, int count) {
  const auto verb = static_cast<std::size_t>(formula.verb);
  if (verb >= pattern_verbs.size() || formula.stacked != 0) return;
  if (std::cmp_less_equal(count, notation::max_operands)) return;
  throw Error(fmt::format("{}: the call has {} operands, but the limit is {}",
                          name_of(pattern_verbs[verb]), count, notation::max_operands));
}

Operands to_operands(const ricci_formula& formula, int count, const ricci_view* views,
                     Elements elements) {
  check_count(formula, count);
  Operands operands;
  for (const ricci_view& view : list_of(views, count, "inputs")) {
    operands.push_back(to_operand(&view, {"inputs", operands.size()}, elements));
  }
  return operands;
}

Transform to_transform(const ricci_transform& given, const Name& name) {
  Transform transform;
  if (given.scale != nullptr) transform.scale = to_scalar(*given.scale);
  if (given.function == nullptr) return transform;
  const std::optional<Unary> unary = from_name<Unary>(given.function);
  if (!unary) refuse(name / "function", fmt::format("is '{}', which is unknown", given.function));
  transform.unary = *unary;
  return transform;
}

void check_fields(const ricci_formula& given) {
  const auto only = [&](bool is_set, bool is_taken, const char* field) {
    if (is_set && !is_taken) refuse(Name("formula") / field, "is set, but the verb has none");
  };
  const ricci_verb verb = given.verb;
  only(given.pattern != nullptr, verb <= RICCI_MAP || verb == RICCI_PACK, "pattern");
  only(given.reducer != 0, verb == RICCI_REDUCE, "reducer");
  only(given.transforms != nullptr, verb == RICCI_MAP, "transforms");
  only(given.join != 0, verb == RICCI_MAP, "join");
  only(given.axis != 0, verb == RICCI_CONCATENATE || verb == RICCI_STACK, "axis");
  only(given.margins != nullptr, verb == RICCI_PAD, "margins");
  only(given.fill != nullptr, verb == RICCI_PAD, "fill");
  only(given.pad_mode != 0, verb == RICCI_PAD, "pad_mode");
  only(given.stacked != 0, verb >= RICCI_REARRANGE && verb <= RICCI_EINOPS, "stacked");
}

Task submit_pieces(const Call& call, const Output& output) {
  const Options& options = call.settings.options;
  const Layout result = call.recipe.result_layout(call.inputs, options);
  if (!(result.extents == output.layout.extents)) {
    throw Error(fmt::format("the result has shape {}, but the output has shape {}",
                            format_tuple(result.extents), format_tuple(output.layout.extents)));
  }
  const std::vector<Operand> inputs(call.inputs.begin(), call.inputs.end());
  Work work{.device = device_for(inputs, options, output.residence),
            .reads = inputs,
            .context = options.context};
  const bool adds = !options.beta.is_zero();
  if (adds && options.c) work.reads.push_back(*options.c);
  (adds && !options.c ? work.updates : work.writes).push_back(output);

  Recipe recipe = call.recipe;
  const auto texts = std::make_shared<std::deque<std::string>>();
  recipe.keep_texts(*texts);
  Options placed = options;
  placed.device = work.device;
  return submit(work,
                [recipe, texts, inputs, output, placed](const Context& context) mutable {
                  placed.context = context;
                  recipe.run(output, inputs, placed);
                },
                {.keep_alive = call.settings.addend});
}

template <class AnyPlan>
void launch(const AnyPlan& plan, const Output& output, const Call& call) {
  if (call.settings.task == nullptr) return plan.run(output, call.inputs);
  *call.settings.task = new_task(
      [&] { return submit(plan, output, call.inputs, {.keep_alive = call.settings.addend}); });
}

/// The output is left where the result lives, wherever the call runs.
template <class Write>
AnyTensor new_result(const Layout& layout, Device home, Write write) {
  AnyTensor result(uninitialized, layout.dtype, layout.extents, nullptr, home);
  write(result.with(Copies::temporary));
  return result;
}

}  // namespace

Recipe::Recipe(const ricci_formula& given, std::span<const AxisSize> named, std::size_t input_count,
               std::size_t rank)
    : verb(enum_of<ricci_verb>(given.verb, RICCI_PACK, "verb")),
      sizes(named),
      reducer(enum_of(given.reducer, Reducer::norm_max, "reducer")),
      join(enum_of(given.join, Join::max, "join")),
      axis(given.axis),
      mode(enum_of(given.pad_mode, PadMode::wrap, "the mode")),
      stacked(given.stacked != 0) {
  check_reserved(given, "formula");
  check_fields(given);
  if (verb <= RICCI_MAP || verb == RICCI_PACK) pattern = text_of(given.pattern, "pattern");
  for (std::size_t i = 0; given.transforms != nullptr && i < input_count; ++i) {
    transforms.push_back(to_transform(given.transforms[i], {"transforms", i}));
  }
  if (verb != RICCI_PAD) return;
  if (input_count != 1) refuse_value("count", static_cast<Index>(input_count), "1 for a padding");
  for (const auto& [before, after] : list_of(given.margins, static_cast<Index>(rank), "margins")) {
    margins.push_back({before, after});
  }
  if (given.fill != nullptr) fill = to_scalar(*given.fill);
}

Formula Recipe::formula() const {
  return {pattern, pattern_verbs[static_cast<std::size_t>(verb)], sizes, reducer, transforms, join};
}

void Recipe::keep_texts(std::deque<std::string>& store) {
  pattern = store.emplace_back(pattern);
  for (AxisSize& size : sizes) size.name = store.emplace_back(size.name);
}

Layout Recipe::result_layout(std::span<const Operand> inputs, const Options& options) const {
  switch (verb) {
    case RICCI_CONCATENATE: return concatenate_layout(inputs, axis, options);
    case RICCI_STACK: return stack_layout(inputs, axis, options);
    case RICCI_PAD: return pad_layout(inputs[0], {margins, mode, fill}, options);
    case RICCI_PACK: return erased::pack_layout(pattern, inputs, options).layout;
    default: return stacked_layout(formula(), inputs, options);
  }
}

void Recipe::run(const Output& output, std::span<const Operand> inputs,
                 const Options& options) const {
  switch (verb) {
    case RICCI_CONCATENATE: concatenate(output, inputs, axis, options); break;
    case RICCI_STACK: stack(output, inputs, axis, options); break;
    case RICCI_PAD: pad(output, inputs[0], {margins, mode, fill}, options); break;
    case RICCI_PACK: erased::pack_into(options, pattern, output, inputs); break;
    default: run_stacked(formula(), output, inputs, options);
  }
}

Call::Call(const ricci_formula* formula, int count, const ricci_view* views,
           const ricci_options* options, Serves serves, Elements elements)
    : inputs(to_operands(required(formula, "formula"), count, views, elements)),
      settings(options, serves, inputs.size(), elements),
      recipe(*formula, settings.sizes, inputs.size(),
             inputs.empty() ? 0 : inputs[0].layout.extents.size()) {
  if (recipe.verb == RICCI_CONTRACT && notation::read_assignment(recipe.pattern).present) {
    erased::apply_assignment(recipe.pattern, inputs, settings.options);
  }
}

Layout Call::result_layout() const {
  const Options& options = settings.options;
  if (recipe.has_pieces()) return recipe.result_layout(inputs, options);
  if (involves_sparse(inputs, options)) {
    return SparsePlan(recipe.formula(), inputs, nullptr, options).result_layout();
  }
  return plan_for_call(recipe.formula(), inputs, options).result_layout();
}

void Call::write(const Output& output) {
  Options& options = settings.options;
  if (recipe.has_pieces()) {
    if (settings.task == nullptr) return recipe.run(output, inputs, options);
    *settings.task = new_task([&] { return submit_pieces(*this, output); });
  } else if (involves_sparse(inputs, options)) {
    options.device = device_for(inputs, options, output.residence);
    launch(SparsePlan(recipe.formula(), inputs, &output.layout, options), output, *this);
  } else {
    launch(plan_for_output(recipe.formula(), inputs, output, options), output, *this);
  }
}

AnyTensor Call::evaluate() {
  Options& options = settings.options;
  if (options.format != Format::automatic) refuse("options.format", "is for a sparse result");
  if (!options.beta.is_zero() && !options.c) {
    throw Error("beta is not 0, but there is neither an output nor a C for it to scale");
  }
  const Device home = result_device(inputs, options);
  const auto through = [&](const auto& plan) {
    plan.check_new_result();
    return new_result(plan.result_layout(), home,
                      [&](const Output& output) { launch(plan, output, *this); });
  };
  if (recipe.has_pieces()) {
    return new_result(result_layout(), home, [&](const Output& output) { write(output); });
  }
  if (!involves_sparse(inputs, options)) {
    return through(plan_for_call(recipe.formula(), inputs, options));
  }
  options.format = Format::dense;
  return through(SparsePlan(recipe.formula(), inputs, nullptr, options));
}

void copy_into(const Output& output, const Operand& input, const Context& context) {
  plan_for_output("...->...", {&input, 1}, output, {.context = context}).run(output, {&input, 1});
}

}  // namespace ricci::c
