#include "plan/order/dissection.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "plan/order/bisection.hpp"

namespace ricci {
namespace {

/// The weight of a net for each bit of its label.
constexpr double weight_per_bit = 16;

/// Smaller parts are merged in any order, which annealing mends at once.
constexpr std::size_t least_cut_part = 5;

class Dissection {
 public:
  Dissection(const Hypergraph& graph, const DissectionStyle& style, Dice& dice, Meter& meter)
      : graph_(graph), style_(style), dice_(dice), meter_(meter), places_(graph.bits.size(), -1) {}

  std::optional<Merges> run() && {
    std::vector<int> tensors(graph_.tensors());
    std::iota(tensors.begin(), tensors.end(), 0);
    Merges merges(tensors.size() - 1);
    // Nodes are numbered from the root down, so that each merge follows its children's.
    int next = (2 * graph_.tensors()) - 1;
    std::vector<std::pair<std::span<int>, int>> parts;
    const auto node_for = [&](std::span<int> part) {
      return part.size() == 1 ? part[0] : parts.emplace_back(part, --next).second;
    };
    for (node_for(tensors); !parts.empty();) {
      const auto [part, node] = parts.back();
      parts.pop_back();
      const double share = part.size() == tensors.size() ? style_.first_share : style_.share;
      const std::size_t half = part.size() < least_cut_part ? 1 : cut(part, share);
      merges[node - graph_.tensors()] = {node_for(part.first(half)), node_for(part.subspan(half))};
      if (!meter_.allows(30)) return {};
    }
    return merges;
  }

 private:
  CutProblem problem_of(std::span<const int> part) {
    std::vector<int> labels;
    IntLists local;
    for (std::vector<int> own; const int tensor : part) {
      own.clear();
      for (const int label : graph_.labels[tensor]) {
        if (places_[label] < 0) {
          places_[label] = static_cast<int>(labels.size());
          labels.push_back(label);
        }
        own.push_back(places_[label]);
      }
      local.push_back(own);
    }
    const IntLists pins = local.transposed(labels.size());
    CutProblem problem{std::vector<double>(part.size()), {}, {}};
    double outer_bits = 1e-9;
    for (const int label : labels) {
      const std::span<const int> net = pins[std::exchange(places_[label], -1)];
      const double bits = graph_.bits[label];
      const bool outer = graph_.open[label] || net.size() < graph_.holders[label].size();
      if (outer) {
        outer_bits += bits;
        for (const int vertex : net)
          problem.masses[vertex] += bits / static_cast<double>(net.size());
      }
      if (net.size() < 2 || net.size() == part.size()) continue;
      problem.nets.push_back(net);
      // One half has an outer label in any case, so cutting it adds half as much.
      problem.weights.push_back(1 + static_cast<int>(weight_per_bit * bits * (outer ? 0.5 : 1)));
    }
    const double even = (1 - style_.outer_mass) / static_cast<double>(part.size());
    for (double& mass : problem.masses) mass = even + (style_.outer_mass * mass / outer_bits);
    meter_.spend(1500 + (30.0 * local.items()));
    return problem;
  }

  /// Moves one half to the front, and returns its size.
  std::size_t cut(std::span<int> part, double share) {
    const std::vector<std::uint8_t> sides = bisect(problem_of(part), share, dice_, meter_);
    std::size_t half = 0;
    for (std::size_t i = 0; i < part.size(); ++i) {
      if (sides[i] == 0) std::swap(part[half++], part[i]);
    }
    return half;
  }

  const Hypergraph& graph_;
  DissectionStyle style_;
  Dice& dice_;
  Meter& meter_;
  /// For each label, its number within the part at hand, or -1.
  std::vector<int> places_;
};

}  // namespace

std::optional<Merges> nested_dissection(const Hypergraph& graph, const DissectionStyle& style,
                                        Dice& dice, Meter& meter) {
  return Dissection(graph, style, dice, meter).run();
}

}  // namespace ricci
