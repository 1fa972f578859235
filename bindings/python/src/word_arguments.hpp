#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include <ricci/core/formula.hpp>
#include <ricci/core/small_vector.hpp>

#include "fast_function.hpp"
#include "settings.hpp"

namespace ricci::python {

/// The arguments of a verb whose labels are words. It borrows from them.
class WordArguments {
 public:
  WordArguments(Verb verb, const Arguments& arguments);
  WordArguments(const WordArguments&) = delete;
  WordArguments& operator=(const WordArguments&) = delete;

  Formula formula;
  Settings settings;
  /// Without the destination of an assignment, which is `settings.out`.
  Objects operands;
  /// The reduction of `reduce` if it is a callable, and otherwise null.
  PyObject* callable = nullptr;

 private:
  void read_one_operand(const Arguments& arguments);
  void read_operands(const Arguments& arguments);
  /// Takes a parameter by position, or else from the keywords, which then pass over it.
  PyObject* required(const Arguments& arguments, std::size_t position, std::string_view name);
  void read_pattern(nb::handle pattern);
  void read_keywords(const Arguments& arguments);
  bool is_setting(std::string_view name, PyObject* value) const;
  void read_own_setting(std::string_view name, nb::handle value);
  void take_destination();

  SmallVector<AxisSize> sizes_;
  SmallVector<std::size_t, 2> taken_keywords_;
  nb::handle unary_;
  nb::handle scale_;
  /// Built for `map` only, so that the other verbs do not pay for it.
  std::vector<Transform> transforms_;
};

/// The names in `storage` borrow the keys of `sizes`.
void read_sizes(const nb::dict& sizes, SmallVector<AxisSize>& storage);

/// For the verbs of one operand, as the package's Python code spells them out. The reducer may be
/// None. The formula borrows from the arguments and from `storage`.
Formula read_formula(nb::handle verb, nb::handle pattern, nb::handle reducer, const nb::dict& sizes,
                     SmallVector<AxisSize>& storage);

}  // namespace ricci::python
