#include "plan/order/slicing.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <utility>

#include "core/check_in.hpp"
#include "core/rounding.hpp"
#include "plan/order/slicing_model.hpp"

namespace ricci {
namespace {

/// How many numbers of pieces are tried for one that divides an extent.
constexpr Index divisor_tries = 1024;

/// What a doubling of the slices counts as, in doublings of the cost, even where it costs nothing.
constexpr double slight_aversion = 1e-3;
/// The same when the aim is to fit at all.
constexpr double strong_aversion = 16;

/// The search for better cuts takes a small part of what the contraction will, and at most some
/// tenths of a second.
constexpr double log2_cost_per_visit = 11;
constexpr double max_slicing_visits = 0x1p24;

class CutSearch {
 public:
  CutSearch(const Tree& tree, const SliceGoal& goal, Progress* progress)
      : goal_(goal), progress_(progress), model_(tree, goal), longest_(model_.labels()) {
    for (int label = 0; label < model_.labels(); ++label) longest_[label] = model_.extent(label);
    for (const auto [label, length] : goal.given) {
      longest_[label] = std::min(longest_[label], length);
    }
  }

  Slicing run() && {
    restart({});
    if (satisfied(std::log2(goal_.room))) {
      std::vector<int> cut;
      for (const SlicedLabel& given : goal_.given) {
        if (is_cut(given.label)) cut.push_back(given.label);
      }
      return model_.arrange(std::move(cut), false, starved_);
    }
    // Memory that the slices leave free holds hoisted products.
    for (const double share : {1.0, 0.75, 0.5}) {
      if (share < 1 && !(starved_ && best_->fits && goal_.thorough)) break;
      try_greedy({.log2_room = std::log2(goal_.room * share)});
    }
    if (!best_->fits) {
      restart({});
      complete({.log2_room = std::log2(goal_.room), .aversion = strong_aversion});
    }
    if (goal_.thorough && best_->fits) exchange_cuts();
    return std::move(*best_);
  }

 private:
  struct Style {
    double log2_room;
    bool hoisted = true;
    double aversion = slight_aversion;
    /// A label that is left as it is.
    int spared = -1;
  };

  bool is_cut(int label) const { return model_.length(label) < model_.extent(label); }

  bool has_enough_slices() const {
    return model_.log2_slices() >=
           std::log2(static_cast<double>(goal_.min_slices)) - log2_tolerance;
  }

  bool satisfied(double log2_room) const {
    return has_enough_slices() && model_.log2_peak() <= log2_room + log2_tolerance;
  }

  void count_pass() {
    visits_ += model_.volume();
    if (progress_ != nullptr) check_in(*progress_);
  }

  void restart(std::span<const SlicedLabel> cuts) {
    for (int label = 0; label < model_.labels(); ++label) model_.set_length(label, longest_[label]);
    for (const auto [label, length] : cuts) {
      model_.set_length(label, std::min(length, longest_[label]));
    }
  }

  /// The greatest length up to `most` whose pieces are as equal as can be.
  Index usable_length(int label, Index most) const {
    const Index extent = model_.extent(label);
    const Index pieces = divide_up(extent, most);
    const bool uneven = extent % model_.length(label) != 0;
    if (uneven || model_.uneven_cuts() < goal_.max_uneven_cuts) return divide_up(extent, pieces);
    for (Index more = 0; more < divisor_tries && more < extent - pieces; ++more) {
      if (extent % (pieces + more) == 0) return extent / (pieces + more);
    }
    return 1;
  }

  /// Halves the label that brings the most for its cost, until the goal is met or none helps.
  void tighten(const Style& style) {
    while (true) {
      count_pass();
      std::vector<double> gains = model_.reliefs(style.log2_room);
      const bool fits = gains.empty();
      if (fits && has_enough_slices()) return;
      if (fits) gains.resize(model_.labels(), 1);
      const std::vector<double> repeats = model_.repeats(gains, style.hoisted);
      SlicedLabel best;
      double best_score = 0;
      for (int label = 0; label < model_.labels(); ++label) {
        const Index old = model_.length(label);
        if (gains[label] == 0 || old == 1 || label == style.spared) continue;
        const Index length = usable_length(label, divide_up(old, 2));
        const double growth = static_cast<double>(divide_up(model_.extent(label), length)) /
                              static_cast<double>(divide_up(model_.extent(label), old));
        if (model_.log2_slices() + std::log2(growth) > goal_.max_log2_slices) continue;
        const double bits = std::log2(static_cast<double>(old) / static_cast<double>(length));
        const double harm =
            std::log2(1 + ((growth - 1) * repeats[label])) + (style.aversion * bits);
        if (const double score = gains[label] * bits / harm; score > best_score) {
          best = {label, length};
          best_score = score;
        }
      }
      if (best_score == 0) return;
      model_.set_length(best.label, best.length);
    }
  }

  /// Makes each cut as long as the goal allows, the costliest first.
  void loosen(const Style& style) {
    std::vector<int> cut = cut_labels();
    std::vector<double> wanted(model_.labels());
    for (const int label : cut) wanted[label] = 1;
    const std::vector<double> repeats = model_.repeats(wanted, style.hoisted);
    std::ranges::sort(cut, {}, [&](int label) { return std::pair(-repeats[label], label); });
    for (const int label : cut) {
      Index best = model_.length(label);
      Index low = best;
      for (Index high = longest_[label], most = high; low < high;
           most = high - ((high - low) / 2)) {
        count_pass();
        const Index length = most == longest_[label] ? most : usable_length(label, most);
        model_.set_length(label, length);
        if (length <= best || satisfied(style.log2_room)) {
          best = std::max(best, length);
          low = most;
        } else {
          high = length - 1;
        }
        model_.set_length(label, best);
      }
    }
  }

  std::vector<int> cut_labels() const {
    std::vector<int> cut;
    for (int label = 0; label < model_.labels(); ++label) {
      if (is_cut(label)) cut.push_back(label);
    }
    return cut;
  }

  /// Goes on from the present lengths. Returns whether that gave the best slicing so far.
  bool complete(const Style& style) {
    tighten(style);
    const bool met = satisfied(style.log2_room);
    if (met) loosen(style);
    bool starved = false;
    Slicing slicing = model_.arrange(cut_labels(), true, starved);
    const auto rank = [&](const Slicing& of) {
      const double lacking = std::log2(static_cast<double>(goal_.min_slices)) - of.log2_slices;
      return std::tuple(!of.fits, of.fits ? 0 : of.log2_peak,
                        lacking > log2_tolerance ? lacking : 0, of.log2_cost);
    };
    if (best_ && rank(slicing) >= rank(*best_)) return false;
    best_ = std::move(slicing);
    best_style_ = style;
    starved_ = starved;
    return true;
  }

  void try_greedy(Style style) {
    std::vector<SlicedLabel> advice;
    advice.reserve(goal_.advice.size());
    for (const int label : goal_.advice) advice.push_back({label, 1});
    if (!advice.empty()) {
      restart(advice);
      if (model_.log2_slices() <= goal_.max_log2_slices) complete(style);
    }
    for (const bool hoisted : {false, true}) {
      if (best_ && !goal_.thorough) return;
      style.hoisted = hoisted;
      restart({});
      complete(style);
    }
  }

  /// Drops one cut at a time, and lets other labels make up for it.
  void exchange_cuts() {
    visits_ = 0;
    for (std::size_t next = 0, failures = 0; failures < best_->cuts.size(); ++next) {
      const double worth = std::exp2(best_->log2_cost - log2_cost_per_visit);
      if (visits_ > std::min(worth, max_slicing_visits)) return;
      Style style = best_style_;
      style.spared = best_->cuts[next % best_->cuts.size()].label;
      const double before = best_->log2_cost;
      restart(best_->cuts);
      model_.set_length(style.spared, longest_[style.spared]);
      const bool improved = complete(style) && best_->log2_cost < before - slight_aversion;
      failures = improved ? 0 : failures + 1;
    }
  }

  const SliceGoal& goal_;
  Progress* progress_;
  SlicedTree model_;
  /// By label: its extent, or the length that it was given.
  std::vector<Index> longest_;
  std::optional<Slicing> best_;
  Style best_style_{};
  /// Whether the best slicing lacks room to hoist all that it could.
  bool starved_ = false;
  double visits_ = 0;
};

}  // namespace

Slicing slice_tree(const Tree& tree, const SliceGoal& goal, Progress* progress) {
  return CutSearch(tree, goal, progress).run();
}

}  // namespace ricci
