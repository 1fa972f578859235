#include "evaluate.hpp"

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include <ricci/core/error.hpp>
#include <ricci/core/refusal.hpp>
#include <ricci/notation/dialect.hpp>

#include "call.hpp"
#include "foreign.hpp"
#include "sparse_tensor.hpp"

namespace ricci::python {
namespace {

/// Whether a call can read its operands, `out` and `c` as they are.
bool is_adopted(const Formula& formula, Objects operands, const Settings& settings) {
  const auto readable = [&](PyObject* object) {
    return is_array(object) || (is_sparse(object) && is_contraction(formula));
  };
  return std::ranges::all_of(operands, readable) &&
         (settings.out == nullptr || is_array(settings.out)) &&
         (settings.c == nullptr || readable(settings.c));
}

nb::handle or_none(PyObject* object) { return object == nullptr ? Py_None : object; }

PyObject* or_null(nb::handle object) { return object.is_none() ? nullptr : object.ptr(); }

/// Borrows the arrays of the libraries that are known here, which spares their calls all Python
/// code.
class KnownArrays {
 public:
  KnownArrays(const Formula& formula, Objects given, Settings& settings) {
    on_behalf_of(name_of(formula.verb), [&] {
      std::size_t number = first_number(formula);
      operands_.reserve(given.size());
      for (PyObject* operand : given) {
        operands_.push_back(borrowed(operand, {.noun = "operand", .number = number++}, false));
      }
      settings.c = borrowed(settings.c, {.noun = "c"}, false);
      settings.out = borrowed(settings.out, {.noun = "out"}, true);
    });
  }

  Objects operands() const { return {operands_.data(), operands_.size()}; }

 private:
  PyObject* borrowed(PyObject* object, Role role, bool written) {
    if (object == nullptr || is_array(object)) return object;
    const Library* library = known_library(object);
    if (library == nullptr) return object;
    loans_.push_back(borrow_foreign(*library, object, role, written));
    return loans_.back().ptr();
  }

  SmallVector<PyObject*> operands_;
  SmallVector<nb::object> loans_;
};

[[gnu::noinline]] nb::object evaluate_adopting(const Formula& formula, Objects operands,
                                               Settings& settings, const Planned* planned) {
  const KnownArrays known(formula, operands, settings);
  if (is_adopted(formula, known.operands(), settings)) {
    return run_call(formula, known.operands(), settings, planned);
  }
  const nb::object adopted =
      nb::module_::import_("ricci._hosts")
          .attr("Adopted")(str_of(name_of(formula.verb)), list_of(known.operands()),
                           or_none(settings.out), or_none(settings.c), first_number(formula),
                           is_contraction(formula));
  const auto arrays = nb::borrow<nb::tuple>(adopted.attr("operands"));
  settings.out = or_null(adopted.attr("out"));
  settings.c = or_null(adopted.attr("c"));
  return adopted.attr("hand_back")(run_call(formula, items_of(arrays), settings, planned));
}

}  // namespace

void check_operand_count(std::string_view verb, std::size_t count) {
  if (count <= notation::max_operands) return;
  throw Error(std::string(verb) + ": the call has " + std::to_string(count) +
              " operands, but the limit is " + std::to_string(notation::max_operands));
}

nb::object evaluate(const Formula& formula, Objects operands, Settings& settings,
                    const Planned* planned) {
  check_operand_count(name_of(formula.verb), operands.size());
  if (!is_adopted(formula, operands, settings)) {
    return evaluate_adopting(formula, operands, settings, planned);
  }
  return run_call(formula, operands, settings, planned);
}

}  // namespace ricci::python
