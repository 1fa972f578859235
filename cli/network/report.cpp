#include "network/report.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "network/figures.hpp"
#include "plan/step_table.hpp"

namespace ricci::cli {
namespace {

/// The characters that the table grants one term.
constexpr std::size_t term_room = 14;
constexpr double log2_nothing = -HUGE_VAL;

std::vector<std::size_t> costliest_steps(const std::vector<PathStep>& steps, std::size_t most) {
  std::vector<std::pair<double, std::size_t>> ranked(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) ranked[i] = {-steps[i].log2_multiply_adds, i};
  std::ranges::sort(ranked);
  std::vector<std::size_t> chosen(std::min(most, steps.size()));
  for (std::size_t i = 0; i < chosen.size(); ++i) chosen[i] = ranked[i].second;
  std::ranges::sort(chosen);
  return chosen;
}

std::string with_logarithm(double log2_count, const char* unit) {
  const std::string text = fmt::format("{} {}", format_figure(log2_count), unit);
  return std::isinf(log2_count) ? text : fmt::format("{} (2^{:.2f})", text, log2_count);
}

std::string format_slices(const LabelledNetwork& network, const FoundPath& order) {
  std::string labels;
  double log2_slices = 0;
  for (const auto [label, length] : order.sliced) {
    const Index extent = (*network.extents)[label];
    const Index pieces = extent / length + (extent % length == 0 ? 0 : 1);
    log2_slices += std::log2(static_cast<double>(pieces));
    labels.append(labels.empty() ? "" : ", ") += spell_term(network, {label}, term_room);
    if (length > 1) labels += fmt::format(" (by {})", length);
  }
  return fmt::format("slices       {}, along {}\noverhead     {:.4g} times the cost unsliced\n",
                     format_figure(log2_slices), labels, order.overhead);
}

}  // namespace

std::string format_steps(const LabelledNetwork& network, const FoundPath& order, std::size_t most) {
  const std::vector<std::size_t> chosen = costliest_steps(order.steps, most);
  if (chosen.empty()) return {};
  double log2_total = log2_nothing;
  for (const PathStep& step : order.steps)
    log2_total = log2_sum(log2_total, step.log2_multiply_adds);

  const auto spell = [&](int node) {
    const std::string text = spell_term(network, term_of(network, order, node), term_room);
    return text.empty() ? "()" : text;
  };
  std::vector<TableRow> rows{{"step", "reads", "labels", "elements", "multiply-adds", "share"}};
  rows.reserve(1 + chosen.size());
  for (const std::size_t i : chosen) {
    const PathStep& step = order.steps[i];
    const double cost = step.log2_multiply_adds;
    const double share = std::isinf(cost) ? 0 : std::exp2(cost - log2_total);
    rows.push_back(
        {std::to_string(i + 1),
         fmt::format("{}, {}", node_name(network, step.left), node_name(network, step.right)),
         fmt::format("{}, {} -> {}", spell(step.left), spell(step.right),
                     spell(static_cast<int>(network.inputs.size() + i))),
         format_figure(step.log2_size), format_figure(cost), fmt::format("{:4.0f}%", 100 * share)});
  }
  return format_table(rows) + '\n';
}

std::string format_totals(const LabelledNetwork& network, const FoundPath& order, DType dtype,
                          Precision precision) {
  const auto bytes = [](double log2_count, DType element) {
    return format_memory(log2_count + std::log2(static_cast<double>(size_of(element))));
  };
  const DType partial = partial_dtype(dtype, precision);
  double log2_inputs = log2_nothing;
  for (const Term& term : network.inputs) {
    log2_inputs = log2_sum(log2_inputs, log2_size(network, term));
  }
  const char* scope = order.sliced.empty() ? "" : ", in one slice";
  std::string text = fmt::format(
      "tensors      {}\n"
      "labels       {}\n"
      "cost         {}\n"
      "largest      {}, {} of {}{}\n"
      "peak memory  {} of intermediates, beside {} of inputs and {} of result\n",
      network.inputs.size(), network.names.size(),
      with_logarithm(order.log2_multiply_adds, "multiply-adds"),
      with_logarithm(order.log2_largest, "elements"), bytes(order.log2_largest, partial),
      name_of(partial), scope, bytes(order.log2_peak, partial), bytes(log2_inputs, dtype),
      bytes(log2_size(network, network.output), dtype));
  if (!order.sliced.empty()) text += format_slices(network, order);
  return text;
}

}  // namespace ricci::cli
