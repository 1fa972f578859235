// The order search, on networks whose labels `ricci._paths` has numbered.

#include <cstddef>
#include <vector>

#include <ricci/core/refusal.hpp>
#include <ricci/order/find_path.hpp>

#include "arrays.hpp"
#include "gil.hpp"
#include "settings.hpp"
#include "verbs.hpp"

namespace ricci::python {
namespace {

Term read_term(nb::handle labels) {
  Term term;
  for (const nb::handle label : labels) term.push_back(nb::cast<int>(label));
  return term;
}

/// Prices the path that `optimize` gives, or else searches for one.
nb::dict search_path(const nb::str& verb, const nb::list& inputs, const nb::list& output,
                     const nb::list& sizes, const nb::dict& keywords) {
  const Settings settings = on_behalf_of(text_of(verb), [&] { return read_settings(keywords); });
  std::vector<Term> terms;
  terms.reserve(inputs.size());
  for (const nb::handle labels : inputs) terms.push_back(read_term(labels));
  const Term kept = read_term(output);
  const AxisValues given = read_integers("a size", sizes);
  const std::vector<Index> extents(given.begin(), given.end());

  const Options& options = settings.options;
  const Optimize& optimize = options.optimize;
  const auto search = [&](const Context& context) {
    const PathOptions wanted = {.search = optimize.search,
                                .minimize = optimize.minimize,
                                .seconds = optimize.seconds,
                                .seed = optimize.seed,
                                .memory_limit = options.memory_limit,
                                .element_bytes = static_cast<std::size_t>(size_of(partial_dtype(
                                    options.dtype.value_or(DType::float64), Precision::full))),
                                .min_slices = optimize.min_slices,
                                .context = context};
    return optimize.path ? evaluate_path(terms, kept, extents, *optimize.path, wanted)
                         : find_path(terms, kept, extents, wanted);
  };
  const FoundPath found = on_behalf_of(
      text_of(verb), [&] { return run_work(unknown_work, search, settings.progress); });

  nb::dict fields;
  fields["path"] = list_of(found.path);
  fields["cuts"] = list_of(found.cuts);
  fields["log2_multiply_adds"] = found.log2_multiply_adds;
  fields["log2_largest"] = found.log2_largest;
  fields["log2_peak"] = found.log2_peak;
  fields["overhead"] = found.overhead;
  return fields;
}

}  // namespace

void bind_paths(nb::module_& module) {
  using nb::arg;
  module.def("search_path", search_path, arg("verb"), arg("inputs"), arg("output"), arg("sizes"),
             arg("settings"));
}

}  // namespace ricci::python
