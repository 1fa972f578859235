#include <algorithm>
#include <array>
#include <cstddef>
#include <exception>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <ricci/core/refusal.hpp>
#include <ricci/notation/assignment.hpp>
#include <ricci/runtime/devices.hpp>

#include "arrays.hpp"
#include "casts.hpp"
#include "errors.hpp"
#include "evaluate.hpp"
#include "gil.hpp"
#include "plan_call.hpp"
#include "planned.hpp"
#include "sparse_tensor.hpp"
#include "streams.hpp"
#include "verbs.hpp"
#include "word_arguments.hpp"

namespace ricci::python {
namespace {

constexpr const char* plan_doc =
    R"(A contraction whose order is fixed; `ricci.plan` makes one. Many threads may call it at once.

``plan(*operands, out=None, alpha=1, beta=0, c=None, order=None, slices=None, progress=None, executor=None, tasks=None, threads_per_task=None)``

A call takes the operands that are not constant, in the planned shapes, with any strides and
dtypes. `slices` is one of ``range(plan.slices)`` or a range of them, and gives their share of the
result. With an `executor` of `concurrent.futures`, or a Dask client, its workers run the slices, in
at most `tasks` tasks (256) of `threads_per_task` threads (1). The other keywords are those of
`einsum`.

A plan can be pickled. The copy has the same path, slices and constants, and does not search.
)";

/// `ricci._plan` has sorted the constants.
bool is_constant(std::size_t position, const Options& options) {
  return std::ranges::binary_search(options.constants, static_cast<int>(position));
}

/// Each operand is an array, a sparse tensor or a tuple of extents. The result borrows `sparse`.
std::vector<Operand> describe(const nb::tuple& operands, const Options& options,
                              std::vector<SparseTensor>& sparse) {
  std::vector<Operand> inputs(operands.size());
  sparse.reserve(operands.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Role role = {.noun = "operand", .number = i + 1};
    PyObject* operand = operands[i].ptr();
    if (is_sparse(operand)) {
      inputs[i] = sparse.emplace_back(as_sparse(operand));
    } else if (is_constant(i, options)) {
      inputs[i] = resident_operand(operand, role);
    } else if (is_array(operand)) {
      read_operand(operand, role, inputs[i]);
      inputs[i].conjugate = false;
    } else {
      inputs[i].layout = contiguous_layout(options.dtype.value_or(DType::float64),
                                           read_integers("an extent", operand));
    }
  }
  return inputs;
}

nb::tuple keep_constants(const nb::tuple& operands, const Options& options) {
  const nb::object frozen = nb::module_::import_("ricci._plan").attr("frozen");
  nb::list kept;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    kept.append(is_constant(i, options) ? frozen(operands[i]) : nb::none());
  }
  return nb::tuple(kept);
}

/// With `sizes`, labels are words.
Planned make_plan(const nb::str& pattern, const nb::tuple& operands, nb::handle sizes,
                  const nb::dict& keywords) {
  check_operand_count("plan", operands.size());
  Settings settings;
  Options& options = settings.options;
  std::vector<SparseTensor> sparse;
  std::vector<Operand> inputs;
  SmallVector<AxisSize> axis_sizes;
  nb::dict size_names;
  Formula formula = {text_of(pattern)};
  on_behalf_of("plan", [&] {
    settings = read_settings(keywords);
    if (!sizes.is_none()) {
      size_names.update(sizes);
      read_sizes(size_names, axis_sizes);
      formula = {formula.pattern, Verb::contract, axis_sizes};
      if (notation::read_assignment(formula.pattern).present) {
        throw Error("an assignment cannot be planned: call the plan with out and beta instead");
      }
    }
    inputs = describe(operands, options, sparse);
    check_casts(inputs, nullptr, settings);
    limit_elements(inputs, nullptr, settings);
  });

  nb::tuple kept;
  const bool is_dense = !involves_sparse(inputs, options);
  if (!is_dense && !options.constants.empty()) {
    kept = keep_constants(operands, options);
    options.constants.clear();
  }
  const int threads = num_threads();
  const Device device = device_for(inputs, options);
  // Constants stay where they were taken in, and so calls do.
  if (!options.constants.empty() && !device.is_cpu()) options.device = device;
  CallerStream stream(options.constants.empty() ? Objects() : items_of(operands), device);
  const auto planner = [&](const Context& context) -> decltype(Planned::plan) {
    options.context = context;
    options.context.stream = stream.get();
    if (is_dense) return Plan(formula, inputs, nullptr, options).with_context({});
    return SparsePlan(formula, inputs, nullptr, options).with_context({});
  };
  auto plan = run_work(unknown_work, planner, std::exchange(settings.progress, nullptr));
  stream.finish();

  std::vector<Operand> variables;
  variables.reserve(inputs.size() - options.constants.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!is_constant(i, options)) variables.push_back({.layout = inputs[i].layout});
  }
  options.context = {};
  options.optimize = {};
  options.constants.clear();
  return {.pattern = pattern,
          .verb = formula.verb,
          .sizes = axis_sizes,
          .size_names = size_names,
          .inputs = std::move(variables),
          .kept = kept,
          .settings = std::move(settings),
          .threads = threads,
          .device = device,
          .plan = std::move(plan)};
}

nb::tuple constants_of(const Planned& self) {
  AxisValues positions;
  if (const Plan* plan = self.dense()) {
    positions.assign(plan->constants().begin(), plan->constants().end());
  }
  for (std::size_t i = 0; i < self.kept.size(); ++i) {
    if (!self.kept[i].is_none()) positions.push_back(static_cast<Index>(i));
  }
  return tuple_of(positions);
}

/// A getter for what both kinds of plan have.
template <class Get>
auto of_either(Get get) {
  return [get](const Planned& self) { return std::visit(get, self.plan); };
}

bool names_executor(PyObject* keywords) {
  if (keywords == nullptr) return false;
  bool found = false;
  for (const auto [key, value] : nb::borrow<nb::dict>(keywords)) {
    const std::string_view name = text_of(key);
    found = found || name == "executor" || name == "tasks" || name == "threads_per_task";
  }
  return found;
}

/// nanobind's dispatch would copy the tuple of operands, which may be thousands, twice.
PyObject* call_slot(PyObject* self, PyObject* operands, PyObject* keywords) noexcept {
  try {
    if (!nb::inst_ready(self)) throw DTypeError("only ricci.plan makes a Plan");
    if (names_executor(keywords)) {
      const nb::object run = nb::module_::import_("ricci._executors").attr("run");
      return run(nb::handle(self), nb::handle(operands), **nb::handle(keywords)).release().ptr();
    }
    return call_plan(*nb::inst_ptr<Planned>(self), items_of(nb::borrow<nb::tuple>(operands)),
                     keywords)
        .release()
        .ptr();
  } catch (...) {
    set_python_error(std::current_exception());
    return nullptr;
  }
}

}  // namespace

void bind_plan(nb::module_& module) {
  const std::array<PyType_Slot, 2> slots = {{{Py_tp_call, reinterpret_cast<void*>(call_slot)}, {}}};
  // torch.compile knows a plan by its address, and learns of its end through a weak reference.
  nb::class_<Planned>(module, "Plan", plan_doc, nb::is_final(), nb::is_weak_referenceable(),
                      nb::type_slots(slots.data()))
      .def(
          "submit",
          [](Planned& self, const nb::args& operands, const nb::kwargs& keywords) {
            return submit_plan(self, items_of(operands), keywords);
          },
          nb::sig("def submit(self, *operands, out=None, alpha=1, beta=0, c=None, order=None, "
                  "after=None)"),
          "Start a call as a `Task`, and return at once. It also comes after the task or tasks in "
          "`after`, and shares their errors. What a call would refuse is raised now.")
      .def_prop_ro(
          "device", [](const Planned& self) { return str_of(name_of(self.device)); },
          "The device that it was planned for. Unless that was named, or holds constants, a call "
          "runs where its operands are.")
      .def("explain", of_either([](const auto& plan) { return str_of(plan.explain()); }),
           "A table of the steps, with the strategy and the cost of each.")
      .def("__reduce__",
           [](nb::handle self) {
             return nb::module_::import_("ricci._plan_pickle").attr("reduce")(self);
           })
      // A plan is immutable.
      .def("__copy__", [](nb::handle self) { return nb::borrow(self); })
      .def("__deepcopy__", [](nb::handle self, nb::handle /*memo*/) { return nb::borrow(self); })
      .def("__repr__",
           [](const Planned& self) { return nb::str("<ricci.Plan {!r}>").format(self.pattern); })
      .def_prop_ro("workspace_bytes",
                   of_either([](const auto& plan) { return plan.workspace_bytes(); }),
                   "The memory that a call takes beside its operands and result.")
      .def_prop_ro("flops", of_either([](const auto& plan) { return plan.flops(); }),
                   "Real operations in a call: 2 for a multiply-add, and 8 for a complex one.")
      .def_prop_ro(
          "bytes_moved", of_either([](const auto& plan) { return plan.bytes_moved(); }),
          "The bytes that all steps read and write, counting each tensor once for each step.")
      .def_prop_ro(
          "path", [](const Planned& self) { return list_of(self.path()); },
          "The order, as tuples of positions in the shrinking list of operands. `optimize` takes "
          "it, and also the plan itself.")
      .def_prop_ro(
          "cuts", [](const Planned& self) { return list_of(self.cuts()); },
          "The sliced labels: for each an operand and an axis that has it, and the length "
          "of a piece.")
      .def_prop_ro("constants", constants_of, "The positions of the operands that calls leave out.")
      .def_prop_ro("slices", &Planned::slices,
                   "How many slices a call runs: 1 if nothing is sliced.")
      .def_prop_ro(
          "slicing_overhead",
          [](const Planned& self) {
            return self.dense() != nullptr ? self.dense()->slicing_overhead() : 1.0;
          },
          "The flops, over those of the same order without slicing.");
  module.def("make_plan", make_plan, nb::arg("pattern"), nb::arg("operands"),
             nb::arg("sizes").none(), nb::arg("settings"));
  bind_plan_rehearsal(module);
  bind_plan_state(module);
}

}  // namespace ricci::python
