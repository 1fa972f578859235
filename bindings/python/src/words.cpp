// The verbs whose labels are words.

#include <optional>

#include "dtypes.hpp"
#include "evaluate.hpp"
#include "fast_function.hpp"
#include "tracking.hpp"
#include "verbs.hpp"
#include "word_arguments.hpp"
#include "word_docs.hpp"

namespace ricci::python {
namespace {

/// Whether the kernels can do all that a verb of one operand asks of it.
bool is_native(const WordArguments& call) {
  PyObject* operand = call.operands[0];
  if (call.callable != nullptr) return false;
  if (!PyArray_CheckExact(operand)) {
    return is_foreign(operand) || (!PyArray_Check(operand) && nb::hasattr(operand, "__dlpack__"));
  }
  const Formula& formula = call.formula;
  if (const std::optional<DType> dtype = find_dtype(PyArray_DESCR(as_ndarray(operand)))) {
    // Only NumPy orders complex numbers.
    return kind_of(*dtype) != Kind::complex ||
           (formula.reducer != Reducer::min && formula.reducer != Reducer::max);
  }
  return (formula.verb == Verb::rearrange || formula.verb == Verb::repeat) &&
         are_opaque(call.operands, call.settings.out);
}

/// Hands the call to `ricci._reshaping`.
nb::object delegate(const WordArguments& call) {
  const Formula& formula = call.formula;
  nb::dict sizes;
  for (const AxisSize& size : formula.sizes) sizes[str_of(size.name)] = size.extent;
  nb::object reduction = nb::none();
  if (call.callable != nullptr) {
    reduction = nb::borrow(call.callable);
  } else if (formula.verb == Verb::reduce) {
    reduction = str_of(name_of(formula.reducer));
  }
  const Settings& settings = call.settings;
  const nb::handle out = settings.out != nullptr ? settings.out : Py_None;
  nb::object copy = nb::none();
  if (settings.copy != Copy::if_needed) copy = nb::bool_(settings.copy == Copy::always);
  const nb::object reshaping =
      nb::module_::import_("ricci._reshaping")
          .attr("Reshaping")(str_of(name_of(formula.verb)), str_of(formula.pattern), reduction,
                             sizes, out, copy, device_keyword(settings.options));
  return reshaping(nb::handle(call.operands[0]));
}

nb::object run(Verb verb, const Arguments& arguments) {
  if (is_tracked(arguments)) return call_tracked(name_of(verb), arguments);
  WordArguments call(verb, arguments);
  if (verb != Verb::contract && verb != Verb::map && !is_native(call)) return delegate(call);
  return evaluate(call.formula, call.operands, call.settings, nullptr);
}

template <Verb V>
nb::object run_verb(const Arguments& arguments) {
  return run(V, arguments);
}

}  // namespace

void bind_words(nb::module_& module) {
  define_fast<run_verb<Verb::rearrange>>(module, "rearrange", rearrange_doc);
  define_fast<run_verb<Verb::reduce>>(module, "reduce", reduce_doc);
  define_fast<run_verb<Verb::repeat>>(module, "repeat", repeat_doc);
  define_fast<run_verb<Verb::einops>>(module, "einops", einops_doc);
  define_fast<run_verb<Verb::contract>>(module, "contract", contract_doc);
  define_fast<run_verb<Verb::map>>(module, "map", map_doc);
}

}  // namespace ricci::python
