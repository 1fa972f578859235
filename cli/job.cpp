#include "job.hpp"

#include <algorithm>
#include <string_view>

#include <fmt/format.h>

#include "input.hpp"
#include "json/files.hpp"

namespace ricci::cli {
namespace {

/// Whether two names differ only in a number, and the first has the longer one: t10.npy, t2.npy.
bool counts_down(std::string_view first, std::string_view second) {
  const auto without_digits = [](std::string_view name) {
    std::string rest(name);
    std::erase_if(rest, [](char c) { return c >= '0' && c <= '9'; });
    return rest;
  };
  return first.size() > second.size() && without_digits(first) == without_digits(second);
}

}  // namespace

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

bool names_network(const std::string& pattern) {
  if (pattern.find('/') != std::string::npos) return true;
  return has_extension(pattern, ".json") && !has_extension(pattern, "...json");
}

std::vector<std::string> tensor_files(const std::vector<std::string>& operands,
                                      std::size_t tensors) {
  const std::size_t place = operands.size() == 1 ? operands[0].find("{}") : std::string::npos;
  if (place != std::string::npos) {
    std::vector<std::string> files(tensors, operands[0]);
    for (std::size_t i = 0; i < tensors; ++i) files[i].replace(place, 2, std::to_string(i));
    return files;
  }
  // Where the shapes are alike, the order that a shell gives `t*.npy` would pass unnoticed.
  const auto misplaced = std::ranges::adjacent_find(operands, counts_down);
  if (misplaced != operands.end() && std::ranges::is_sorted(operands)) {
    throw UsageError(fmt::format(
        "'{}' comes before '{}', as a shell sorts them. Give one name with {{}} for the numbers "
        "from 0, such as 't{{}}.npy', or list the files in the order of the network.",
        misplaced[0], misplaced[1]));
  }
  return operands;
}

}  // namespace ricci::cli
