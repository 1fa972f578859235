#include "plan/order/elimination.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <queue>
#include <tuple>
#include <utility>

namespace ricci {
namespace {

/// A label with more holders is not scored, which would take quadratic time, and so goes last.
constexpr int most_scored_holders = 128;

/// In a sweep, this keeps the labels that the growing tensor lacks behind all that it has.
constexpr double unreached = 1e9;

/// The tensors are the cliques of the graph of labels, which is never formed. As in the approximate
/// minimum degree method of Amestoy, Davis and Duff, a degree adds up what each clique has outside
/// the newest one.
class Elimination {
 public:
  Elimination(const Hypergraph& graph, const EliminationStyle& style, Dice& dice, Meter& meter)
      : graph_(graph), style_(style), dice_(dice), meter_(meter), labels_(graph.bits.size()) {
    cliques_.reserve(2 * static_cast<std::size_t>(graph.tensors()));
    for (int tensor = 0; tensor < graph.tensors(); ++tensor) add(graph.labels[tensor], tensor);
  }

  std::optional<Merges> run() && {
    if (style_.sweep > 0) {
      const int end = measure_from(dice_.below(labels_.size()));
      measure_from(dice_.below(2) == 0 ? end : measure_from(end));
    }
    for (int label = 0; label < std::ssize(labels_); ++label) {
      const SmallVector<int, 4>& holders = labels_[label].holders;
      if (graph_.open[label] || holders.size() < 2) continue;
      double degree = 0;
      double joined = 0;
      for (const int clique : holders) {
        degree += cliques_[clique].bits - graph_.bits[label];
        joined = std::max(joined, cliques_[clique].bits - graph_.bits[label]);
      }
      rank(label, style_.sweep > 0 ? degree + unreached : degree, joined, graph_.bits[label]);
    }
    while (!queue_.empty()) {
      const auto [score, version, label] = queue_.top();
      queue_.pop();
      if (version != labels_[label].version || labels_[label].count == 0) continue;
      rescore(eliminate(label));
      if (!meter_.allows(700)) return {};
    }
    bucket_.clear();
    for (int clique = 0; clique < std::ssize(cliques_); ++clique) {
      if (cliques_[clique].node >= 0) bucket_.push_back(clique);
    }
    merge_bucket();
    return std::move(merges_);
  }

 private:
  struct Clique {
    // Its labels, in `pool_`.
    std::size_t first;
    std::size_t count;
    double bits;
    /// -1 once it is merged.
    int node;
    std::uint64_t key;
    /// Its bits that clique `measured_for` lacks.
    double outside = 0;
    int measured_for = -1;
  };

  struct Label {
    /// Merged ones stay until the list is next read.
    SmallVector<int, 4> holders;
    int count = 0;
    /// The sum of the holders' keys: labels with the same one go together.
    std::uint64_t key = 0;
    int version = 0;
    int seen_for = -1;
    int distance = 0;
  };

  std::span<const int> labels_of(int clique) const {
    return {pool_.data() + cliques_[clique].first, cliques_[clique].count};
  }

  int add(std::span<const int> labels, int node) {
    const int index = static_cast<int>(cliques_.size());
    Clique clique{pool_.size(), labels.size(), 0, node, dice_.bits()};
    pool_.insert(pool_.end(), labels.begin(), labels.end());
    for (const int label : labels) {
      clique.bits += graph_.bits[label];
      labels_[label].holders.push_back(index);
      ++labels_[label].count;
      labels_[label].key += clique.key;
    }
    cliques_.push_back(clique);
    return index;
  }

  std::span<const int> holders_of(int label) {
    SmallVector<int, 4>& holders = labels_[label].holders;
    const auto gone =
        std::ranges::remove_if(holders, [&](int clique) { return cliques_[clique].node < 0; });
    holders.resize(holders.size() - gone.size());
    return holders;
  }

  /// Sets each label's distance from `start`, and gives one of the farthest.
  int measure_from(int start) {
    for (Label& label : labels_) label.distance = -1;
    labels_[start].distance = 0;
    std::vector<bool> passed(graph_.tensors());
    std::vector<int> reached{start};
    for (std::size_t i = 0; i < reached.size(); ++i) {
      for (const int tensor : graph_.holders[reached[i]]) {
        if (passed[tensor]) continue;
        passed[tensor] = true;
        for (const int label : graph_.labels[tensor]) {
          if (labels_[label].distance >= 0) continue;
          labels_[label].distance = labels_[reached[i]].distance + 1;
          reached.push_back(label);
        }
      }
    }
    meter_.spend(10.0 * graph_.labels.items());
    return reached.back();
  }

  void rank(int label, double degree, double joined, double mass) {
    const double noise = dice_.between(0, style_.noise);
    double score = degree + (style_.sweep * labels_[label].distance) + noise;
    if (style_.sweep == 0) {
      score = ((degree * degree) - (style_.credit * joined * joined)) * (1 + noise) /
              std::pow(mass + 1e-3, style_.sharing);
    }
    if (labels_[label].count > most_scored_holders) score = std::numeric_limits<double>::max();
    queue_.emplace(score, labels_[label].version = ++versions_, label);
  }

  int merge_bucket() {
    std::ranges::sort(bucket_, {},
                      [&](int clique) { return std::pair(cliques_[clique].bits, clique); });
    int node = -1;
    for (const int clique : bucket_) {
      const int next = std::exchange(cliques_[clique].node, -1);
      if (node >= 0) merges_.push_back({node, next});
      node = node < 0 ? next : graph_.tensors() + static_cast<int>(merges_.size()) - 1;
    }
    return node;
  }

  /// Returns the new clique.
  int eliminate(int pivot) {
    const std::span<const int> holders = holders_of(pivot);
    bucket_.assign(holders.begin(), holders.end());
    std::vector<int>& labels = united_;
    labels.clear();
    for (const int clique : bucket_) {
      for (const int label : labels_of(clique)) {
        --labels_[label].count;
        labels_[label].key -= cliques_[clique].key;
        if (std::exchange(labels_[label].seen_for, pivot) != pivot) labels.push_back(label);
      }
    }
    std::erase_if(labels,
                  [&](int label) { return labels_[label].count == 0 && !graph_.open[label]; });
    return add(labels, merge_bucket());
  }

  void rescore(int newest) {
    twins_.clear();
    for (const int label : labels_of(newest)) {
      if (labels_[label].count > most_scored_holders) continue;
      for (const int holder : holders_of(label)) {
        Clique& clique = cliques_[holder];
        if (std::exchange(clique.measured_for, newest) != newest) clique.outside = clique.bits;
        clique.outside -= graph_.bits[label];
      }
      if (!graph_.open[label]) twins_.emplace_back(labels_[label].key, label);
      meter_.spend(150 + (8.0 * labels_[label].count));
    }
    std::ranges::sort(twins_);
    for (std::size_t first = 0, end = 0; first < twins_.size(); first = end) {
      double mass = 0;
      for (; end < twins_.size() && twins_[end].first == twins_[first].first; ++end) {
        mass += graph_.bits[twins_[end].second];
        labels_[twins_[end].second].version = 0;
      }
      const int label = twins_[first].second;
      const double joined = cliques_[newest].bits - mass;
      double degree = joined;
      for (const int holder : labels_[label].holders) {
        if (holder != newest) degree += cliques_[holder].outside;
      }
      rank(label, degree, joined, mass);
    }
  }

  /// A score, the label's version when it was given, and the label.
  using Entry = std::tuple<double, int, int>;

  const Hypergraph& graph_;
  EliminationStyle style_;
  Dice& dice_;
  Meter& meter_;
  std::vector<Label> labels_;
  std::vector<Clique> cliques_;
  std::vector<int> pool_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue_;
  int versions_ = 0;
  Merges merges_;
  // Kept for their memory.
  std::vector<int> bucket_;
  std::vector<int> united_;
  std::vector<std::pair<std::uint64_t, int>> twins_;
};

}  // namespace

std::optional<Merges> elimination_order(const Hypergraph& graph, const EliminationStyle& style,
                                        Dice& dice, Meter& meter) {
  return Elimination(graph, style, dice, meter).run();
}

}  // namespace ricci
