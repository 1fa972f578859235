#include "tracking.hpp"

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <ricci/core/error.hpp>
#include <ricci/core/refusal.hpp>
#include <ricci/notation/assignment.hpp>
#include <ricci/notation/labelling.hpp>
#include <ricci/verbs/erased.hpp>

#include "foreign.hpp"
#include "settings.hpp"
#include "verbs.hpp"

namespace ricci::python {
namespace {

constexpr const char* is_tracked_doc = R"(is_tracked($module, /, *arrays)
--

Tell whether PyTorch must see a call on these objects: for a gradient, a transform or a trace.
)";

nb::object is_any_tracked(const Arguments& arguments) {
  return nb::bool_(is_tracked(arguments.positional));
}

nb::object run_tracked(std::string_view verb, nb::handle positional, nb::handle keywords) {
  return nb::module_::import_("ricci._torch_verbs").attr("run")(str_of(verb), positional, keywords);
}

notation::Dialect dialect_named(nb::handle verb) {
  if (text_of(verb) == "word_einsum") return notation::dialect_of(Verb::word_einsum);
  for (const notation::Dialect& dialect :
       {notation::pack_dialect, notation::unpack_dialect, notation::parse_shape_dialect}) {
    if (text_of(verb) == dialect.verb) return dialect;
  }
  return notation::dialect_of(read_named<Verb>("verb", verb));
}

/// None is an extent that is symbolic.
Index read_symbolic(std::string_view name, nb::handle value) {
  if (value.is_none()) return dyn;
  const Index extent = read_integer(name, value);
  if (extent < 0) refuse<Error>("the size of '" + std::string(name) + "'", "at least 0", value);
  return extent;
}

nb::tuple tuple_of_term(const notation::Labelling::Term& term) {
  nb::list axes;
  for (const AxisValues& labels : term) axes.append(tuple_of(labels));
  return nb::tuple(axes);
}

nb::tuple label_shapes(const nb::str& verb, const nb::str& pattern, nb::handle shapes,
                       const nb::dict& sizes) {
  const notation::Dialect dialect = dialect_named(verb);
  std::vector<AxisValues> extents;
  std::vector<AxisSize> axis_sizes;
  on_behalf_of(dialect.verb, [&] {
    for (const nb::handle shape : shapes) {
      AxisValues& own = extents.emplace_back();
      for (const nb::handle extent : shape) own.push_back(read_symbolic("an axis", extent));
    }
    for (const auto [name, size] : sizes) {
      axis_sizes.push_back({text_of(name), read_symbolic(text_of(name), size)});
    }
  });
  const std::vector<std::span<const Index>> views(extents.begin(), extents.end());
  const notation::Labelling found =
      notation::labelling(text_of(pattern), dialect, views, axis_sizes);
  nb::list inputs;
  nb::list labels;
  nb::list names;
  nb::list reducers;
  for (const auto& term : found.inputs) inputs.append(tuple_of_term(term));
  for (std::size_t i = 0; i < found.extents.size(); ++i) {
    labels.append(found.extents[i] < 0 ? nb::none() : nb::cast(found.extents[i]));
    names.append(str_of(found.names[i]));
    reducers.append(str_of(name_of(found.reducers[i])));
  }
  return nb::make_tuple(nb::tuple(inputs), tuple_of_term(found.output), nb::tuple(labels),
                        nb::tuple(names), nb::tuple(reducers));
}

nb::object signs_of_assignment(const nb::str& pattern) {
  const notation::Assignment assignment = notation::read_assignment(text_of(pattern));
  if (!assignment.present) return nb::none();
  nb::list conjugated;
  for (const bool each : assignment.conjugated) conjugated.append(each);
  return nb::make_tuple(assignment.accumulates, conjugated);
}

/// The call that a plan stands for.
nb::dict describe_plan(const Planned& planned) {
  nb::list shapes;
  for (const Operand& input : planned.inputs) shapes.append(tuple_of(input.layout.extents));
  nb::dict fields;
  fields["verb"] = str_of(name_of(planned.verb));
  fields["pattern"] = planned.pattern;
  fields["sizes"] = planned.size_names.attr("copy")();
  fields["shapes"] = shapes;
  fields["settings"] = keywords_of(planned);
  fields["path"] = list_of(planned.path());
  fields["cuts"] = list_of(planned.cuts());
  fields["has_constants"] = planned.has_constants();
  return fields;
}

}  // namespace

bool ask_libraries(Objects objects) {
  const Library* asked = nullptr;
  for (PyObject* object : objects) {
    if (!may_be_tracked(object) || is_foreign(object)) continue;
    const Library* library = known_library(object);
    if (library == nullptr) continue;
    if (library != asked && library->tracks_all()) return true;
    asked = library;
    if (library->tracks(object)) return true;
  }
  return false;
}

bool ask_libraries(const Arguments& arguments) {
  if (ask_libraries(arguments.positional)) return true;
  for (std::size_t i = 0; i < arguments.names.size(); ++i) {
    const std::string_view name = text_of(arguments.names[i]);
    if ((name == "out" || name == "c") && ask_libraries(arguments.values.subspan(i, 1)))
      return true;
  }
  return false;
}

nb::object call_tracked(std::string_view verb, const Arguments& arguments) {
  const nb::dict keywords;
  for (std::size_t i = 0; i < arguments.names.size(); ++i) {
    keywords[nb::handle(arguments.names[i])] = nb::handle(arguments.values[i]);
  }
  return run_tracked(verb, list_of(arguments.positional), keywords);
}

nb::object call_tracked(const Planned& planned, Objects operands, PyObject* keywords) {
  nb::list positional = list_of(operands);
  positional.insert(0, describe_plan(planned));
  return run_tracked("plan", positional,
                     keywords != nullptr ? nb::borrow<nb::dict>(keywords) : nb::dict());
}

void bind_tracking(nb::module_& module) {
  using nb::arg;
  define_fast<is_any_tracked>(module, "is_tracked", is_tracked_doc);
  module.def("labelling", label_shapes, arg("verb"), arg("pattern"), arg("shapes"), arg("sizes"));
  module.def(
      "has_axis",
      [](nb::handle verb, const nb::str& pattern, const nb::str& name) {
        return erased::has_axis(text_of(pattern), read_named<Verb>("verb", verb), text_of(name));
      },
      arg("verb"), arg("pattern"), arg("name"));
  module.def("read_assignment", signs_of_assignment, arg("pattern"));
  module.def("describe_plan", describe_plan, arg("plan"));
}

}  // namespace ricci::python
