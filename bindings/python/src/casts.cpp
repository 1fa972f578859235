#include "casts.hpp"

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>

#include <ricci/core/error.hpp>

#include "arrays.hpp"

namespace ricci::python {
namespace {

/// NumPy's size never makes a call fail, and slicing a workspace below this would only cost time.
constexpr double least_workspace_limit = 1 << 20;

DType compute_dtype(std::span<const Operand> inputs, const Layout* output, const Options& options) {
  if (options.dtype) return *options.dtype;
  SmallVector<DType> dtypes;
  for (const Operand& input : inputs) dtypes.push_back(input.layout.dtype);
  if (options.c) dtypes.push_back(options.c->layout.dtype);
  if (output != nullptr) dtypes.push_back(output->dtype);
  return promote(dtypes);
}

void check_cast(Role role, DType from, DType to, Casting casting) {
  if (can_cast(from, to, casting)) return;
  throw DTypeError(role.text() + " cannot be cast from " + std::string(name_of(from)) + " to " +
                   std::string(name_of(to)) + " under casting='" + std::string(name_of(casting)) +
                   "'");
}

}  // namespace

void check_casts(std::span<const Operand> inputs, const Layout* output, Settings& settings) {
  Options& options = settings.options;
  const Casting casting = settings.casting;
  // Promotion alone makes only safe casts.
  if (!options.dtype && output == nullptr && casting >= Casting::safe) return;

  const DType compute = compute_dtype(inputs, output, options);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    check_cast({.noun = "operand", .number = i + 1}, inputs[i].layout.dtype, compute, casting);
  }
  if (options.c) check_cast({.noun = "c"}, options.c->layout.dtype, compute, casting);
  if (output == nullptr || output->dtype == compute) return;
  check_cast({.noun = "the result, to go into out,"}, compute, output->dtype, casting);
  if (!options.c && !options.beta.is_zero()) {
    check_cast({.noun = "out, which beta reads,"}, output->dtype, compute, casting);
  }
  options.dtype = compute;
}

void limit_elements(std::span<const Operand> inputs, const Layout* output, Settings& settings) {
  // Fewer operands have no intermediates.
  if (!settings.most_elements || inputs.size() <= 2) return;
  Options& options = settings.options;
  const DType compute = compute_dtype(inputs, output, options);
  const auto element = static_cast<double>(size_of(partial_dtype(compute, options.precision)));
  const double bytes = std::max(least_workspace_limit, *settings.most_elements * element);
  if (bytes < static_cast<double>(unlimited)) {
    options.workspace_limit = static_cast<std::size_t>(bytes);
  }
}

}  // namespace ricci::python
