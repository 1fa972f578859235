// The calls that read no elements.

#include <string_view>
#include <vector>

#include <ricci/core/error.hpp>
#include <ricci/core/refusal.hpp>
#include <ricci/runtime/plan.hpp>
#include <ricci/verbs/erased.hpp>
#include <ricci/verbs/recipe.hpp>

#include "arrays.hpp"
#include "dtypes.hpp"
#include "settings.hpp"
#include "verbs.hpp"
#include "word_arguments.hpp"

namespace ricci::python {
namespace {

std::vector<Index> read_shape(std::string_view verb, nb::handle shape) {
  const AxisValues extents = on_behalf_of(verb, [&] { return read_integers("an extent", shape); });
  return {extents.begin(), extents.end()};
}

nb::dict parse_shape(nb::handle shape, const nb::str& pattern) {
  nb::dict sizes;
  for (const AxisSize& size :
       erased::parse_shape(text_of(pattern), read_shape("parse_shape", shape))) {
    sizes[str_of(size.name)] = size.extent;
  }
  return sizes;
}

nb::list unpack(nb::handle array, nb::handle shapes, const nb::str& pattern) {
  PyObject* const base = array.ptr();
  if (!is_array(base)) throw DTypeError("unpack: the operand must be an array");
  const bool opaque = are_opaque({&base, 1}, nullptr);
  Operand packed;
  on_behalf_of("unpack", [&] { read_operand(base, {.noun = "the operand"}, packed, opaque); });
  PackedShapes extents;
  for (const nb::handle shape : shapes) extents.push_back(read_shape("unpack", shape));
  nb::list views;
  for (const erased::Part& part :
       erased::unpack(text_of(pattern), packed.layout, extents, {.opaque = opaque})) {
    views.append(make_view(base, part.layout, {.byte_offset = part.byte_offset, .opaque = opaque}));
  }
  return views;
}

nb::dict recipe(nb::handle shape, nb::handle verb, const nb::str& pattern, nb::handle reducer,
                const nb::dict& sizes) {
  SmallVector<AxisSize> storage;
  const Formula formula = read_formula(verb, pattern, reducer, sizes, storage);
  const erased::Recipe steps = erased::recipe(formula, read_shape(name_of(formula.verb), shape));
  nb::list reducers;
  for (const Reducer each : steps.reducers) reducers.append(str_of(name_of(each)));
  nb::dict fields;
  fields["split"] = tuple_of(steps.split);
  fields["order"] = tuple_of(steps.order);
  fields["reducers"] = reducers;
  fields["adds"] = steps.adds;
  fields["kept"] = tuple_of(steps.kept);
  fields["expanded"] = tuple_of(steps.expanded);
  fields["result"] = tuple_of(steps.result);
  return fields;
}

/// Refuses a NumPy array of any dtype that is read-only or overlaps itself.
void check_output(const nb::str& verb, nb::handle out) {
  const std::string_view name = text_of(verb);
  Output output;
  on_behalf_of(name, [&] {
    if (!PyArray_CheckExact(out.ptr())) throw DTypeError("out must be a NumPy array");
    read_output(out.ptr(), output, true);
  });
  const Operand same{output.data, output.layout};
  detail::plan_for_output(name, {"... -> ...", Verb::rearrange}, {&same, 1}, output,
                          {.opaque = true});
}

bool has_arithmetic(nb::handle dtype) {
  return PyArray_DescrCheck(dtype.ptr()) &&
         find_dtype(reinterpret_cast<PyArray_Descr*>(dtype.ptr())).has_value();
}

}  // namespace

void bind_shapes(nb::module_& module) {
  using nb::arg;
  module.def("parse_shape", parse_shape, arg("shape"), arg("pattern"));
  module.def("unpack", unpack, arg("array"), arg("shapes"), arg("pattern"));
  module.def("recipe", recipe, arg("shape"), arg("verb"), arg("pattern"), arg("reducer").none(),
             arg("sizes"));
  module.def("check_output", check_output, arg("verb"), arg("out"));
  module.def("has_arithmetic", has_arithmetic, arg("dtype"));
}

}  // namespace ricci::python
