#include "plan/folding.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <tuple>
#include <utility>

#include "core/rounding.hpp"

namespace ricci {
namespace {

class Folder {
 public:
  Folder(const Problem& problem, const Tree& tree, bool contracts)
      : problem_(problem),
        tree_(tree),
        contracts_(contracts),
        parents_(tree.nodes(), -1),
        constant_(tree.network().constants),
        folded_(tree.nodes()) {
    for (int node = tree.leaves(); node < tree.nodes(); ++node) {
      const auto [left, right] = tree_.children(node);
      parents_[left] = parents_[right] = node;
      constant_.push_back(contracts && constant_[left] && constant_[right]);
    }
  }

  std::shared_ptr<const Folding> run(std::size_t room) && {
    choose(static_cast<double>(room));
    auto folding = std::make_shared<Folding>();
    folding->dtype = problem_.dtype;
    folding->precision = problem_.precision;

    // For each node, the fold that it is part of.
    std::vector<int> tops(tree_.nodes(), -1);
    for (int node = tree_.nodes(); node-- > 0;) {
      const int above = parents_[node] < 0 ? -1 : tops[parents_[node]];
      tops[node] = folded_[node] ? node : above;
    }
    // Each node's number in the tree that remains, and in that of its fold.
    std::vector<int> outer(tree_.nodes(), -1);
    std::vector<int> inner(tree_.nodes(), -1);
    const auto fold_of = [&](int node) -> Fold& {
      return folding->folds[folding->origins[outer[tops[node]]].number];
    };
    Index variables = 0;
    for (int leaf = 0; leaf < tree_.leaves(); ++leaf) {
      const int top = tops[leaf] < 0 ? leaf : tops[leaf];
      if (outer[top] < 0) {
        outer[top] = static_cast<int>(folding->origins.size());
        folding->origins.push_back(tops[leaf] < 0 ? Origin{false, leaf, variables++}
                                                  : add_fold(*folding, top));
      }
      if (tops[leaf] < 0) continue;
      inner[leaf] = static_cast<int>(fold_of(leaf).operands.size());
      fold_of(leaf).operands.push_back(leaf);
    }
    for (int node = tree_.leaves(); node < tree_.nodes(); ++node) {
      const auto [left, right] = tree_.children(node);
      if (tops[node] < 0) {
        outer[node] = static_cast<int>(folding->origins.size() + folding->merges.size());
        folding->merges.push_back({outer[left], outer[right]});
      } else {
        Fold& fold = fold_of(node);
        inner[node] = static_cast<int>(fold.operands.size() + fold.merges.size());
        fold.merges.push_back({inner[left], inner[right]});
      }
    }
    return folding;
  }

 private:
  bool has(int node, int label) const {
    return node >= 0 && std::ranges::binary_search(tree_.labels(node), label);
  }

  /// An input with nothing to sum keeps its dtype, which may be the smaller.
  bool is_copied(int node) const {
    return node < tree_.leaves() &&
           (!contracts_ || tree_.labels(node).size() == problem_.inputs[node].modes.size());
  }

  /// Without strides. A product has its labels in the groups that its reader makes of them.
  Strided tensor_of(int node) const {
    if (is_copied(node)) return problem_.inputs[node];
    Strided tensor{problem_.partial(), false, {}, true};
    for (const int label : tree_.labels(node)) tensor.modes.push_back({label, 0});
    const int reader = parents_[node];
    if (reader < 0) return tensor;
    const auto [left, right] = tree_.children(reader);
    const int sibling = left == node ? right : left;
    std::ranges::sort(tensor.modes, {}, [&](const Mode& mode) {
      return std::tuple(!has(sibling, mode.label), !has(reader, mode.label), mode.label);
    });
    return tensor;
  }

  double bytes_of(int node) const {
    const bool copied = is_copied(node);
    double size = copied ? 1 : tree_.size(node);
    if (copied) {
      for (const Mode& mode : problem_.inputs[node].modes) {
        size *= static_cast<double>(problem_.extents[mode.label]);
      }
    }
    size *= static_cast<double>(size_of(copied ? problem_.inputs[node].dtype : problem_.partial()));
    return std::ceil(size / Allocator::alignment) * Allocator::alignment;
  }

  /// Starts from the largest branches, and splits those that waste the most until the rest fits.
  void choose(double room) {
    std::vector<double> least(tree_.nodes());
    for (int node = 0; node < tree_.nodes(); ++node) {
      if (!constant_[node]) continue;
      least[node] = bytes_of(node);
      if (node < tree_.leaves()) continue;
      least[node] = std::min(least[node],
                             least[tree_.children(node).left] + least[tree_.children(node).right]);
    }
    double spare = room;
    std::priority_queue<std::pair<double, int>> by_waste;
    // The waste of those that are kept whole. One beyond the room would drown the others.
    double waste = 0;
    int too_large = 0;
    const auto count = [&](double wasted, int sign) {
      if (wasted > room) {
        too_large += sign;
      } else {
        waste += sign * wasted;
      }
    };
    const auto fold = [&](int node) {
      folded_[node] = true;
      const double wasted = bytes_of(node) - least[node];
      if (!(wasted > 0)) return;
      by_waste.emplace(wasted, node);
      count(wasted, 1);
    };
    for (int node = 0; node < tree_.nodes(); ++node) {
      if (!constant_[node] || (parents_[node] >= 0 && constant_[parents_[node]])) continue;
      fold(node);
      spare -= least[node];
    }
    while (!by_waste.empty() && (too_large > 0 || waste > spare)) {
      const auto [wasted, node] = by_waste.top();
      by_waste.pop();
      count(wasted, -1);
      folded_[node] = false;
      fold(tree_.children(node).left);
      fold(tree_.children(node).right);
    }
  }

  Origin add_fold(Folding& folding, int node) const {
    Fold fold{.operands = {}, .merges = {}, .tensor = tensor_of(node), .offset = folding.bytes};
    fold.bytes = make_compact(problem_, fold.tensor);
    folding.bytes =
        std::min(folding.bytes + round_up(fold.bytes, Allocator::alignment), std::size_t{1} << 62U);
    folding.folds.push_back(std::move(fold));
    return {true, static_cast<int>(folding.folds.size()) - 1,
            static_cast<Index>(folding.folds.back().offset)};
  }

  const Problem& problem_;
  const Tree& tree_;
  bool contracts_;
  // By node.
  std::vector<int> parents_;
  std::vector<bool> constant_;
  std::vector<bool> folded_;
};

/// Numbers the labels of a problem's inputs and output from 0, and returns their old numbers.
Labels renumber_labels(Problem& problem) {
  const auto for_each_mode = [&](auto visit) {
    for (Strided& input : problem.inputs) std::ranges::for_each(input.modes, visit);
    std::ranges::for_each(problem.output.modes, visit);
  };
  Labels old;
  for_each_mode([&](const Mode& mode) { old.push_back(mode.label); });
  std::ranges::sort(old);
  old.resize(std::unique(old.begin(), old.end()) - old.begin());
  for_each_mode([&](Mode& mode) {
    mode.label = static_cast<int>(std::ranges::lower_bound(old, mode.label) - old.begin());
  });
  return old;
}

}  // namespace

std::size_t Folding::footprint() const {
  std::size_t total = sizeof(*this) + (origins.size() * (sizeof(Origin) + sizeof(Merge)));
  for (const Fold& fold : folds) {
    total += sizeof(Fold) + (fold.operands.size() * (sizeof(int) + sizeof(Merge)));
  }
  return total;
}

std::shared_ptr<const Folding> fold_constants(const Problem& problem, const Tree& tree,
                                              bool contracts, std::size_t room) {
  return Folder(problem, tree, contracts).run(room);
}

Problem problem_of(const Problem& problem, const Fold& fold, std::vector<Index>& extents) {
  Problem part;
  part.output = fold.tensor;
  part.dtype = problem.dtype;
  part.precision = problem.precision;
  for (const int operand : fold.operands) {
    part.inputs.push_back(problem.inputs[operand]);
    part.origins.push_back({false, operand, operand});
  }
  extents.clear();
  for (const int label : renumber_labels(part)) extents.push_back(problem.extents[label]);
  part.extents = extents;
  if (fold.tensor.partial) return part;
  // A copy leaves conjugation and operators to its reader.
  part.dtype = fold.tensor.dtype;
  part.precision = Precision::full;
  part.inputs[0].conjugate = part.output.conjugate = false;
  part.inputs[0].unary = part.output.unary = Unary::identity;
  return part;
}

Problem remainder_of(Problem problem, const Folding& folding) {
  std::vector<Strided> inputs;
  inputs.reserve(folding.origins.size());
  for (const auto [folded, number, place] : folding.origins) {
    inputs.push_back(folded ? folding.folds[number].tensor : problem.inputs[number]);
  }
  problem.inputs = std::move(inputs);
  problem.origins = folding.origins;
  return problem;
}

}  // namespace ricci
