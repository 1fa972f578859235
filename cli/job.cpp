#include "job.hpp"

#include "file_names.hpp"
#include "input.hpp"
#include "json/files.hpp"

namespace ricci::cli {

void check_usage(const Job& job) {
  if (job.reducer.has_value() != (job.verb == Verb::reduce)) {
    throw UsageError("reduce needs --reduction NAME, which no other verb takes");
  }
  if (job.verb != Verb::map && (job.join || !job.unaries.empty() || !job.scales.empty())) {
    throw UsageError("only map takes --unary, --scale and --join");
  }
  if (!job.contracts() && (!job.order.is_empty() || names_network(job.pattern))) {
    throw UsageError(
        "only einsum and contract take a network, and have an order to choose or save");
  }
  const OrderChoice& order = job.order;
  if ((order.path_file || (order.optimize && order.optimize->path)) && order.tunes_search()) {
    throw UsageError("--seconds, --seed and --minimize are for a search, but a path is given");
  }
  if (job.operands.empty() && !names_network(job.pattern)) {
    throw UsageError("OPERANDS is required after a pattern; the name of a network ends in .json");
  }
}

void check_files(const Job& job, const std::optional<std::string>& drawing) {
  std::vector<std::string> tensors = job.operands;
  if (job.c) tensors.push_back(*job.c);
  check_shapes_apply(job.shapes, tensors);

  std::vector<std::string> json_files;
  if (names_network(job.pattern)) json_files.push_back(job.pattern);
  if (job.order.path_file) json_files.push_back(*job.order.path_file);
  std::vector<std::string> by_products;
  if (job.order.saved_path) by_products.push_back(*job.order.saved_path);
  if (drawing) by_products.push_back(*drawing);
  for (const std::string& output : by_products) {
    check_spares(output, tensors);
    check_spares(output, json_files);
  }
  const std::string& result = job.destination.path;
  check_spares(result, json_files);
  check_outputs({&result, result.empty() ? 0U : 1U}, by_products);
}

Optimize choose_order(const OrderChoice& choice, const std::optional<Path>& own) {
  if (choice.path_file) return read_path(*choice.path_file);
  if (own && !choice.optimize && !choice.tunes_search()) return *own;
  Optimize optimize = choice.optimize.value_or(Optimize());
  optimize.seconds = choice.seconds.value_or(optimize.seconds);
  optimize.seed = choice.seed.value_or(optimize.seed);
  optimize.minimize = choice.minimize.value_or(optimize.minimize);
  return optimize;
}

}  // namespace ricci::cli
