// A `Plan` as a dict of plain values, and back. `ricci._plan_pickle` describes the fields.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <ricci/core/refusal.hpp>
#include <ricci/runtime/devices.hpp>
#include <ricci/runtime/plan_record.hpp>

#include "arrays.hpp"
#include "casts.hpp"
#include "gil.hpp"
#include "planned.hpp"
#include "verbs.hpp"
#include "word_arguments.hpp"

namespace ricci::python {
namespace {

nb::tuple state_of_layout(const Layout& layout) {
  return nb::make_tuple(str_of(name_of(layout.dtype)), tuple_of(layout.extents),
                        tuple_of(layout.byte_strides));
}

Layout layout_from_state(nb::handle state) {
  return {read_dtype(state[0]), read_integers("an extent", state[1]),
          read_integers("a stride", state[2])};
}

nb::dict state_of_fold(const FoldRecord& fold) {
  nb::dict state;
  state["operands"] = tuple_of(fold.operands);
  state["axes"] = list_of(fold.axes);
  state["dtype"] = str_of(name_of(fold.dtype));
  state["conjugate"] = fold.conjugate;
  state["partial"] = fold.partial;
  state["values"] = nb::bytes(fold.values.data(), fold.values.size());
  return state;
}

FoldRecord fold_from_state(nb::handle state) {
  const auto values = nb::cast<nb::bytes>(state["values"]);
  const auto* const first = static_cast<const std::byte*>(values.data());
  return {.operands = read_positions("a position of a constant", state["operands"]),
          .axes = read_cuts(state["axes"]),
          .dtype = read_dtype(state["dtype"]),
          .conjugate = nb::cast<bool>(state["conjugate"]),
          .partial = nb::cast<bool>(state["partial"]),
          .values = {first, first + values.size()}};
}

nb::dict state_of_record(const PlanRecord& record) {
  nb::list folds;
  for (const FoldRecord& fold : record.folds) folds.append(state_of_fold(fold));
  nb::list merges;
  for (const auto& pair : record.merges) merges.append(tuple_of(pair));
  nb::dict state;
  state["dtype"] = str_of(name_of(record.dtype));
  state["minimize"] = str_of(name_of(record.optimize.minimize));
  state["cuts"] = list_of(record.optimize.cuts);
  state["constants"] = tuple_of(record.constants);
  state["folds"] = folds;
  state["merges"] = merges;
  return state;
}

PlanRecord record_from_state(nb::handle state, std::span<const Operand> inputs, Path path) {
  nb::dict search;
  search["minimize"] = state["minimize"];
  PlanRecord record;
  for (const Operand& input : inputs) record.inputs.push_back(input.layout);
  record.dtype = read_dtype(state["dtype"]);
  record.optimize = read_settings(search).options.optimize;
  record.optimize.path = std::move(path);
  record.optimize.cuts = read_cuts(state["cuts"]);
  record.constants = read_positions("a position of a constant", state["constants"]);
  for (const nb::handle fold : state["folds"]) record.folds.push_back(fold_from_state(fold));
  for (const nb::handle pair : state["merges"]) {
    record.merges.push_back({nb::cast<int>(pair[0]), nb::cast<int>(pair[1])});
  }
  return record;
}

nb::dict state_of_sparse(const Planned& planned) {
  nb::dict state;
  state["kept"] = planned.kept;
  std::visit(
      [&](const auto& plan) {
        state["workspace_bytes"] = plan.workspace_bytes();
        state["flops"] = plan.flops();
        state["bytes_moved"] = plan.bytes_moved();
        state["explanation"] = str_of(plan.explain());
      },
      planned.plan);
  return state;
}

nb::dict state_of_plan(const Planned& planned) {
  nb::dict state;
  state["pattern"] = planned.pattern;
  state["sizes"] = nb::none();
  if (planned.verb == Verb::contract) {
    nb::dict sizes;
    for (const auto& [name, extent] : planned.sizes) sizes[str_of(name)] = extent;
    state["sizes"] = sizes;
  }
  const nb::dict keywords = keywords_of(planned);
  if (const std::optional<double> size = planned.settings.most_elements) {
    keywords["optimize"] = nb::make_tuple("auto", *size);
  }
  state["keywords"] = keywords;
  state["device"] = str_of(name_of(planned.device));
  state["path"] = list_of(planned.path());
  nb::list inputs;
  if (const Plan* plan = planned.dense()) {
    const PlanRecord record = record_of(*plan);
    for (const Layout& layout : record.inputs) inputs.append(state_of_layout(layout));
    state["dense"] = state_of_record(record);
  } else {
    for (const Operand& input : planned.inputs) inputs.append(state_of_layout(input.layout));
    state["sparse"] = state_of_sparse(planned);
  }
  state["inputs"] = inputs;
  return state;
}

/// With `threads` above 0, the plan and its calls have that many, whatever the process has.
Planned plan_from_state(const nb::dict& state, int threads) {
  Planned planned = {.pattern = nb::cast<nb::str>(state["pattern"]),
                     .sizes = {},
                     .size_names = {},
                     .inputs = {},
                     .kept = {},
                     .settings = read_settings(nb::cast<nb::dict>(state["keywords"])),
                     .threads = threads_of({.threads = threads}),
                     .device = read_device(state["device"]),
                     .plan = SparseFigures()};
  planned.settings.options.context.threads = threads;
  if (const nb::object sizes = state["sizes"]; !sizes.is_none()) {
    planned.verb = Verb::contract;
    planned.size_names.update(sizes);
    read_sizes(planned.size_names, planned.sizes);
  }
  for (const nb::handle input : state["inputs"]) {
    planned.inputs.push_back({.layout = layout_from_state(input)});
  }
  limit_elements(planned.inputs, nullptr, planned.settings);
  Path path;
  for (const nb::handle step : state["path"]) path.push_back(read_positions("a position", step));

  if (state.contains("sparse")) {
    const nb::object sparse = state["sparse"];
    planned.kept = nb::cast<nb::tuple>(sparse["kept"]);
    if (!planned.kept.empty() && planned.kept.size() != planned.inputs.size()) {
      throw Error("the record of the plan is damaged: its constants do not fit");
    }
    planned.plan = SparseFigures{.order = std::move(path),
                                 .workspace = nb::cast<std::size_t>(sparse["workspace_bytes"]),
                                 .operations = nb::cast<double>(sparse["flops"]),
                                 .traffic = nb::cast<double>(sparse["bytes_moved"]),
                                 .table = std::string(text_of(sparse["explanation"]))};
    return planned;
  }
  const PlanRecord record = record_from_state(state["dense"], planned.inputs, std::move(path));
  const Formula formula = planned.formula();
  Options options = planned.settings.options;
  options.device = planned.device;
  const Plan plan = run_work(unknown_work, [&](const Context& context) {
    options.context.monitor = context.monitor;
    return plan_from_record(formula, record, options).with_context({});
  });
  for (std::size_t i = plan.constants().size(); i-- > 0;) {
    planned.inputs.erase(planned.inputs.begin() + plan.constants()[i]);
  }
  planned.plan = plan;
  return planned;
}

}  // namespace

nb::dict keywords_of(const Planned& planned) {
  const Settings& settings = planned.settings;
  const Options& options = settings.options;
  nb::dict keywords;
  keywords["casting"] = str_of(name_of(settings.casting));
  keywords["precision"] = str_of(name_of(options.precision));
  if (options.dtype) keywords["dtype"] = str_of(name_of(*options.dtype));
  if (options.memory_limit != unlimited) keywords["memory_limit"] = options.memory_limit;
  if (options.format != Format::automatic) keywords["format"] = str_of(name_of(options.format));
  if (options.device) keywords["device"] = device_keyword(options);
  return keywords;
}

void bind_plan_state(nb::module_& module) {
  module.def("state_of_plan", state_of_plan, nb::arg("plan"));
  module.def("plan_from_state", plan_from_state, nb::arg("state"), nb::arg("threads"));
}

}  // namespace ricci::python
