#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ricci/core/refusal.hpp>

#include "arrays.hpp"
#include "casts.hpp"
#include "evaluate.hpp"
#include "gil.hpp"
#include "verbs.hpp"

namespace ricci::python {
namespace {

/// Each operand is an array or a tuple of extents.
std::vector<Operand> describe(const nb::tuple& operands, const Settings& settings) {
  std::vector<Operand> inputs(operands.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (is_array(operands[i].ptr())) {
      read_operand(operands[i].ptr(), {.noun = "operand", .number = i + 1}, inputs[i]);
      inputs[i].conjugate = false;
    } else {
      AxisValues extents;
      for (const nb::handle extent : operands[i]) extents.push_back(nb::cast<Index>(extent));
      inputs[i].layout =
          contiguous_layout(settings.options.dtype.value_or(DType::float64), extents);
    }
  }
  return inputs;
}

Planned make_plan(const nb::str& pattern, const nb::tuple& operands, const nb::dict& keywords) {
  Settings settings;
  std::vector<Operand> inputs;
  on_behalf_of("plan", [&] {
    for (const auto [name, value] : keywords) read_setting(text_of(name), value, settings);
    inputs = describe(operands, settings);
    check_casts(inputs, nullptr, settings);
  });
  std::vector<Layout> layouts;
  layouts.reserve(inputs.size());
  for (const Operand& input : inputs) layouts.push_back(input.layout);

  const std::string_view text = text_of(pattern);
  const GilRelease release;
  const int threads = num_threads();
  Plan plan(text, inputs, nullptr, settings.options);
  settings.options.optimize = {};
  return {.pattern = std::string(text),
          .layouts = std::move(layouts),
          .settings = std::move(settings),
          .threads = threads,
          .plan = std::move(plan)};
}

nb::object call(const Planned& self, const nb::args& operands, nb::handle out, nb::handle alpha,
                nb::handle beta, nb::handle c, nb::handle order) {
  Settings settings = self.settings;
  on_behalf_of("plan", [&] {
    read_setting("out", out, settings);
    read_setting("alpha", alpha, settings);
    read_setting("beta", beta, settings);
    read_setting("c", c, settings);
    read_setting("order", order, settings);
  });
  return evaluate({self.pattern}, items_of(operands), settings, &self);
}

nb::list path_of(const Planned& self) {
  nb::list path;
  for (const std::vector<int>& entry : self.plan.path()) {
    nb::list positions;
    for (const int position : entry) positions.append(position);
    path.append(nb::tuple(positions));
  }
  return path;
}

}  // namespace

void bind_plan(nb::module_& module) {
  nb::class_<Planned>(module, "Plan",
                      "A contraction whose order is fixed; `ricci.plan` makes one. Many threads "
                      "may call it at once.",
                      nb::is_final())
      .def("__call__", call, nb::arg("operands"), nb::arg("out") = nb::none(), nb::arg("alpha") = 1,
           nb::arg("beta") = 0, nb::arg("c") = nb::none(), nb::arg("order") = nb::none(),
           "Contract operands of the planned shapes, with any strides and dtypes. The keywords "
           "are those of `einsum`.")
      .def(
          "explain", [](const Planned& self) { return nb::str(self.plan.explain().c_str()); },
          "A table of the steps, with the strategy and the cost of each.")
      .def("__repr__",
           [](const Planned& self) {
             return nb::str("<ricci.Plan {!r}>").format(nb::str(self.pattern.c_str()));
           })
      .def_prop_ro(
          "workspace_bytes", [](const Planned& self) { return self.plan.workspace_bytes(); },
          "The memory that a call takes beside its operands and result.")
      .def_prop_ro(
          "flops", [](const Planned& self) { return self.plan.flops(); },
          "Real operations in a call: 2 for a multiply-add, and 8 for a complex one.")
      .def_prop_ro(
          "bytes_moved", [](const Planned& self) { return self.plan.bytes_moved(); },
          "The bytes that all steps read and write, counting each tensor once for each step.")
      .def_prop_ro("path", path_of,
                   "The order, as tuples of positions in the shrinking list of operands. "
                   "`optimize` takes it.");
  module.def("make_plan", make_plan, nb::arg("pattern"), nb::arg("operands"), nb::arg("settings"));
}

}  // namespace ricci::python
