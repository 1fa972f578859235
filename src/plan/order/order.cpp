#include "plan/order/order.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include <ricci/core/error.hpp>

#include "core/threads.hpp"
#include "plan/order/connected_search.hpp"
#include "plan/order/deep_search.hpp"
#include "plan/order/effort.hpp"
#include "plan/order/greedy_order.hpp"
#include "plan/order/incumbent.hpp"
#include "plan/order/path.hpp"
#include "plan/order/subset_search.hpp"
#include "plan/order/subtrees.hpp"
#include "plan/order/yardstick.hpp"

namespace ricci {
namespace {

/// Up to this many inputs, trying all trees is as quick as a greedy search.
constexpr int few_inputs = 8;

/// Nothing that costs more than 2^this is worth shaping for slices unasked.
constexpr double most_sliced_log2_cost = 64;

/// The share of a time limit in which a tree that will need cuts is searched without them.
constexpr double unsliced_share = 0.4;

/// What `Search::optimal` may take, for the exact methods and for the others.
constexpr double optimal_work = 3e8;
constexpr double optimal_deep_work = 1e8;

/// The least that is worth simplifying a network for.
constexpr double least_deep_work_per_pin = 2e3;

/// Beyond this, and some greedy searches, the yardstick is caught in a label of many holders.
constexpr double most_yardstick_work = 1e8;

/// Rivals to the usual credit of 1.
constexpr double other_credits[] = {4, 0.25, 0};

/// A greedy tree that costs 2^this times the best is not worth improving.
constexpr double contender_bits = 2;

// The widths of the subtrees that are solved exactly, after a greedy search and after a long one.
constexpr int quick_width = 4;
constexpr int widest_subtrees = 11;

/// The most of a long search that goes to those subtrees.
constexpr double finishing_share = 1.0 / 32;

Tree left_to_right(const Network& network) {
  Tree tree(network);
  for (int leaf = 1, node = 0; leaf < tree.leaves(); ++leaf) node = tree.merge(node, leaf);
  return tree;
}

class OrderSearch {
 public:
  OrderSearch(const Network& network, const Optimize& optimize, const Context& context, double room)
      : network_(network),
        optimize_(optimize),
        inputs_(static_cast<int>(network.inputs.size())),
        room_(room),
        budget_(optimize.seconds, context),
        meter_(budget_) {
    effort_.inputs = inputs_;
    for (const LabelSet& input : network.inputs) effort_.pins += static_cast<double>(input.size());
    effort_.pins = std::max(effort_.pins, effort_.inputs);
  }

  Order run() && {
    const bool greedy = optimize_.search == Search::greedy;
    if (!greedy && inputs_ <= few_inputs) {
      if (std::optional<Tree> exact = best_of_all_trees(network_, meter_)) {
        if (!needs_cuts(*exact)) return {std::move(*exact)};
        best_.emplace(std::move(*exact));
        proven_ = true;
      }
    }
    const bool in_time = best_ || search_greedily();
    if (greedy || !in_time) return finish();
    quick_work_ = meter_.spent();
    // The tree that is best unsliced need not be the best one sliced.
    std::optional<Tree> quick;
    if (needs_cuts(best_->tree())) quick = best_->tree();
    if (!proven_) search_exactly();
    if (!proven_) search_deeply(quick ? unsliced_share : 1);
    if (needs_cuts(best_->tree())) {
      search_with_cuts(std::move(quick));
    } else if (quick && !proven_ && budget_.is_timed()) {
      search_deeply(1);
    }
    return finish();
  }

 private:
  Order finish() {
    budget_.check();
    return std::move(*best_).take();
  }

  /// Whether the tree is too large for the room, but not hopelessly so.
  bool needs_cuts(const Tree& tree) const {
    if (room_ < 1 || !network_.fills.empty() || fits_unsliced(tree, room_)) return false;
    if (!budget_.is_timed() && tree.cost() > std::exp2(most_sliced_log2_cost)) return false;
    return largest_entries(tree) / room_ < std::exp2(most_log2_slices);
  }

  /// The work that the search may still do, on one thread if it is timed.
  double effort_left() const {
    if (budget_.is_timed()) return budget_.left();
    const double least = optimize_.search == Search::optimal ? optimal_deep_work : 0;
    return std::max(least, effort_.worth(best_->score().log2_cost)) -
           (meter_.spent() - quick_work_);
  }

  void offer_improved(Tree tree) {
    const Score score = score_of(tree);
    // Different searches often find the same tree.
    if (std::ranges::find(costs_seen_, score.log2_cost) != costs_seen_.end()) return;
    costs_seen_.push_back(score.log2_cost);
    if (score.log2_cost > best_->score().log2_cost + contender_bits &&
        score.log2_largest >= best_->score().log2_largest) {
      return;
    }
    if (!budget_.reserve_for(tree.work())) return;
    best_->offer({improve_subtrees(std::move(tree), quick_width, meter_)}, meter_);
  }

  /// Whether the promise of no more multiply-adds than a greedy search makes sense.
  bool holds_multiply_adds() const {
    return network_.is_plain() && network_.objective != Objective::size &&
           optimize_.search != Search::optimal;
  }

  std::optional<Tree> yardstick(double greedy_work) {
    const double most = most_yardstick_work + (8 * greedy_work);
    Meter meter(budget_, budget_.is_timed()
                             ? std::min(most + (budget_.left() / 16), budget_.left() / 2)
                             : most);
    if (!network_.is_plain() || !meter.allows(0)) return {};
    const std::optional<Merges> merges = yardstick_order(network_, meter);
    if (!merges) return {};
    effort_.yardstick = meter.spent();
    Tree tree(network_, *merges);
    if (!budget_.reserve_for(tree.work())) return {};
    return tree;
  }

  /// Whether there is time for more.
  bool search_greedily() {
    Tree greedy = greedy_order(network_, {}, meter_);
    budget_.check();
    const double greedy_work = meter_.spent();
    if (!budget_.reserve_for(greedy.work())) {
      best_.emplace(std::move(greedy));
      return false;
    }

    if (std::optional<Tree> rival = yardstick(greedy_work)) {
      best_.emplace(*rival);
      if (holds_multiply_adds()) best_->hold_multiply_adds();
      if (score_of(*rival) < score_of(greedy)) std::swap(*rival, greedy);
      offer_improved(std::move(greedy));
      offer_improved(std::move(*rival));
    } else {
      best_.emplace(greedy);
      offer_improved(std::move(greedy));
    }

    const double start = meter_.spent();
    const bool optimal = optimize_.search == Search::optimal;
    for (const double credit : other_credits) {
      const double log2_cost = best_->score().log2_cost;
      const bool pays = Effort::run_time(log2_cost) > greedy_work &&
                        !Effort::is_hopeless(log2_cost) &&
                        meter_.spent() - start < effort_.brief() / 2;
      if (budget_.is_timed() ? budget_.left() < 16 * greedy_work : !pays && !optimal) break;
      const double ceiling = network_.objective == Objective::size
                                 ? std::numeric_limits<double>::infinity()
                                 : std::exp2(log2_cost + contender_bits);
      if (auto tree = greedy_order_within(ceiling, network_, {.credit = credit}, meter_)) {
        offer_improved(std::move(*tree));
      }
    }
    if (holds_multiply_adds() && !budget_.is_timed()) best_->hold_multiply_adds();
    return true;
  }

  void search_exactly() {
    const bool optimal = optimize_.search == Search::optimal && !budget_.is_timed();
    const double work = optimal ? optimal_work : effort_left();
    const double passes = network_.objective == Objective::size ? 2 : 1;
    if (inputs_ <= SubsetSearch::max_parts && passes * SubsetSearch::work(inputs_) <= work) {
      std::optional<Tree> exact = best_of_all_trees(network_, meter_);
      proven_ = exact.has_value();
      if (exact) return best_->offer({std::move(*exact)}, meter_);
    }
    Meter meter(budget_, optimal ? work : std::min(work / 8, optimal_work));
    if (std::optional<Tree> tree = best_connected_tree(best_->tree(), meter)) {
      best_->offer({std::move(*tree)}, meter_);
    }
    if (!optimal) meter_.spend(meter.spent());
  }

  /// A timed search takes `share` of the time that is left. Any other goes on in ever longer runs,
  /// as long as the best order so far is worth them.
  void search_deeply(double share) {
    const double least = least_deep_work_per_pin * effort_.pins;
    if (effort_left() < least) return;
    if (!deep_) deep_.emplace(best_->tree(), optimize_.seed, budget_, meter_);
    const auto spent = [&] { return meter_.spent() - quick_work_; };
    do {
      double work = std::max(effort_left(), least / 2);
      if (!budget_.is_timed()) {
        budget_.progress().enter(spent() / (spent() + work), 0);
        work = std::min(work, std::max(4 * spent(), least_brief_work));
      }
      const double finishing =
          std::min(work * finishing_share, 4 * polishing_work(widest_subtrees));
      work = (work - finishing) * (budget_.is_timed() ? share * budget_.threads() : 1);
      if (!deep_->is_done()) meter_.spend(deep_->run(work));
      offer_deep_order(finishing);
    } while (!deep_->is_done() && !(budget_.is_timed() && share < 1) &&
             effort_left() > std::max(least, spent() * (budget_.is_timed() ? finishing_share : 1)));
  }

  double polishing_work(int width) const { return SubsetSearch::work(width) * inputs_; }

  void offer_deep_order(double work) {
    std::optional<Order> order = deep_->best();
    if (!order) return;
    if (order->sliced.empty() && meter_.spend(order->tree.work())) {
      int width = quick_width;
      while (width < widest_subtrees && 2 * polishing_work(width + 1) <= work) ++width;
      Meter meter(budget_, work + (4 * order->tree.work()));
      order->tree = improve_subtrees(std::move(order->tree), width, meter);
      meter_.spend(meter.spent());
    }
    best_->offer(std::move(*order), meter_);
  }

  void search_with_cuts(std::optional<Tree> quick) {
    if (!meter_.spend(0)) return;
    best_->limit(room_, meter_);
    if (quick && quick->merges() != best_->tree().merges()) {
      best_->offer({std::move(*quick)}, meter_);
    }
    if (inputs_ <= few_inputs) {
      Network frugal = network_;
      frugal.objective = Objective::size;
      if (const std::optional<Tree> tree = best_of_all_trees(frugal, meter_)) {
        best_->offer({Tree(network_, tree->merges())}, meter_);
      }
    }
    quick_work_ = meter_.spent();
    if (effort_left() < 8 * least_deep_work_per_pin * effort_.pins) return;
    if (!deep_) deep_.emplace(best_->tree(), optimize_.seed, budget_, meter_);
    deep_->limit(room_, meter_);
    search_deeply(1);
  }

  const Network& network_;
  const Optimize& optimize_;
  int inputs_;
  Effort effort_;
  double room_;
  Budget budget_;
  Meter meter_;
  /// What the meter showed when the effort began to count.
  double quick_work_ = 0;

  SmallVector<double> costs_seen_;
  std::optional<Incumbent> best_;
  /// Whether no tree is better unsliced.
  bool proven_ = false;
  std::optional<DeepSearch> deep_;
};

}  // namespace

Order search_order(const Network& network, const Optimize& optimize, const Context& context,
                   double room) {
  if (!(optimize.seconds >= 0) || std::isinf(optimize.seconds)) {
    throw Error(
        fmt::format("the seconds of an order search must be finite and not negative, but are {}",
                    optimize.seconds));
  }
  check_thread_count(context.threads);
  if (optimize.path) return {follow_path(network, *optimize.path, optimize.search, context)};
  if (network.inputs.size() <= 2 || optimize.search == Search::none) {
    return {left_to_right(network)};
  }
  return OrderSearch(network, optimize, context, room).run();
}

}  // namespace ricci
