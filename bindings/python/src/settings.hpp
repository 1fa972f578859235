#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <ricci/core/options.hpp>
#include <ricci/runtime/plan.hpp>

#include "dtypes.hpp"
#include "values.hpp"

namespace ricci::python {

/// The `order` keyword: "K", "C", "F" or "A".
enum class OrderRequest : std::uint8_t { free, row_major, column_major, as_operands };

/// The `copy` keyword: None, True or False.
enum class Copy : std::uint8_t { if_needed, always, never };

struct Submission;

/// The keyword arguments of a call. The objects are borrowed, and null if absent.
struct Settings {
  Options options;
  PyObject* out = nullptr;
  PyObject* c = nullptr;
  /// As `run_work` takes it.
  PyObject* progress = nullptr;
  /// From NumPy's `optimize=(name, size)`: the elements that intermediates may have.
  std::optional<double> most_elements;
  /// For the call of a plan.
  std::optional<SliceRange> slices;
  /// If it is set, the call submits a task, and returns the array that the task will write.
  Submission* submission = nullptr;
  OrderRequest order = OrderRequest::free;
  Casting casting = Casting::safe;
  Copy copy = Copy::if_needed;
};

// No message of the functions below names the verb.

/// Reads one keyword argument of `einsum`.
void read_setting(std::string_view name, nb::handle value, Settings& settings);

/// Reads a dict of `einsum`'s keywords, and of those that only plans and searches have.
Settings read_settings(const nb::dict& keywords);

/// Borrows the value, as `run_work` takes it.
PyObject* read_progress(nb::handle value);

Copy read_copy(nb::handle value);

// As the keywords spell them.
std::string_view name_of(Objective objective);
std::string_view name_of(Casting casting);
std::string_view name_of(Format format);

}  // namespace ricci::python
