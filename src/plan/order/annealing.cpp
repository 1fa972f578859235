#include "plan/order/annealing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "plan/order/label_sets.hpp"

namespace ricci {
namespace {

/// Beyond these widths, lists are quicker than bit sets.
constexpr int most_scalar_words = 32;
constexpr int most_vector_words = 96;

/// All labels together must weigh less than this, for costs to fit a `Log`.
constexpr double most_bits = 1 << 20;

/// The bits that a merge's cost rises for each bit that its product is over the cap.
constexpr int cap_penalty = 2;

/// A slide starts and ends at most this many merges below the one that joins the two ends.
constexpr std::size_t longest_climb = 200;

/// In this last share of the work, the warmth fades to nothing. Even a little of it lets slight
/// losses add up where a tensor takes in many small ones.
constexpr double quench_share = 0.15;

/// The work on slides, for each unit of work on rotations.
constexpr double sliding_ratio = 1.5;

/// The branch that slides is an ancestor of a leaf, about this many merges above it.
constexpr std::uint64_t mean_branch_height = 8;

/// A slide is judged by the costs of a whole way, which hide a loss more than two merges do.
constexpr int slide_strictness = 3;

/// Moves between two looks at the meter.
constexpr int moves_per_batch = 256;

struct LogTables {
  /// Past this gap, the smaller of two terms changes no `Log` of their sum.
  static constexpr Log widest_gap = 10 * one_bit;
  static constexpr std::size_t draws = 1024;

  LogTables() {
    for (Log gap = 0; gap <= widest_gap; ++gap) {
      const double bits = std::log2(1 + std::exp2(-gap / double{one_bit}));
      carry[gap] = static_cast<std::int16_t>(std::lround(bits * one_bit));
    }
    for (Log i = 0; i < one_bit; ++i) powers[i] = std::exp2(i / double{one_bit});
    for (std::size_t i = 0; i < draws; ++i) {
      luck[i] =
          static_cast<std::int16_t>(-std::log2((static_cast<double>(i) + 0.5) / draws) * one_bit);
    }
  }

  Log sum(Log a, Log b) const {
    return std::max(a, b) + carry[std::min(std::abs(a - b), widest_gap)];
  }

  /// 2^x, within 2^-400 and 2^400.
  double power(Log x) const {
    const std::int64_t whole = std::clamp(x >> log_shift, -400, 400);
    return powers[x & (one_bit - 1)] * std::bit_cast<double>((whole + 1023) << 52);
  }

  std::array<std::int16_t, widest_gap + 1> carry;
  std::array<double, one_bit> powers;
  /// Evenly spread quantiles of -log2 of a uniform number.
  std::array<std::int16_t, draws> luck;
};

const LogTables& log_tables() {
  static const LogTables tables;
  return tables;
}

/// A move is judged by the ratio of the costs that it changes, not by the total. So cheap branches
/// are kept in order too, and no cost is ever too large or too small to count.
template <class Sets>
class Annealer {
 public:
  /// The sets beyond one for each node.
  static constexpr int spare_sets = 2;

  Annealer(const Tree& start, const Hypergraph& graph, const Annealing& how, Sets& sets, Dice& dice)
      : graph_(graph),
        how_(how),
        sets_(sets),
        dice_(dice.bits()),
        leaves_(start.leaves()),
        root_(start.nodes() - 1),
        nodes_(start.nodes()),
        visits_(start.nodes()),
        next_(leaves_) {
    if (start.network().objective == Objective::time) {
      traffic_ = static_cast<Log>(std::log2(traffic_weight) * one_bit);
    }
    cap_ = static_cast<Log>(std::min(how.cap, most_bits) * one_bit) + (one_bit / 16);
    for (int node = 0; node <= root_; ++node) sets.assign(node, start.labels(node));
    for (int node = leaves_; node <= root_; ++node) {
      const auto [left, right] = start.children(node);
      const QuartetWeights weights = sets.weigh({left, right, node, node});
      // The result is the same in every tree.
      const Log size = node == root_ ? 0 : weights.second;
      nodes_[node] = {{left, right}, -1, price(weights.first, size), size};
      nodes_[left].parent = nodes_[right].parent = node;
    }
  }

  Merges run(Meter& meter) {
    const double start = meter.spent();
    double sliding = 0;
    for (double done = 0; done < 1; done = (meter.spent() - start) / how_.work) {
      const double coldness =
          how_.first_coldness * std::pow(how_.last_coldness / how_.first_coldness, done);
      warmth_ = static_cast<Log>(one_bit * one_bit / coldness *
                                 std::clamp(((1 - done) / quench_share * 1.5) - 0.5, 0.0, 1.0));
      for (int move = 0; move < moves_per_batch; ++move) try_rotation();
      const double rotating = sets_.take_work();
      double work = rotating;
      for (sliding += sliding_ratio * rotating; sliding > 0;) {
        try_slide();
        const double slid =
            60 + sets_.take_work() + (3.0 * static_cast<double>(std::exchange(climbed_, 0)));
        sliding -= slid;
        work += slid;
      }
      if (!meter.spend(work)) break;
    }
    Merges merges;
    merges.reserve(leaves_);
    for (int node = leaves_; node <= root_; ++node) {
      merges.push_back({nodes_[node].children[0], nodes_[node].children[1]});
    }
    return children_first(merges);
  }

 private:
  struct Node {
    std::array<int, 2> children{-1, -1};
    int parent = -1;
    /// Of the merge that makes it.
    Log cost = 0;
    Log size = 0;
  };

  Log price(Log volume, Log size) const {
    const Log cost = traffic_ == 0 ? volume : tables_.sum(volume, size + traffic_);
    return cost + (cap_penalty * std::max(0, size - cap_));
  }

  /// The most that this move may raise the log of its costs.
  Log tolerance(std::uint64_t random) const {
    return (tables_.luck[random % LogTables::draws] * warmth_) >> (2 * log_shift);
  }

  int sibling(int node) const {
    const Node& parent = nodes_[nodes_[node].parent];
    return parent.children[0] ^ parent.children[1] ^ node;
  }

  /// Makes `inner`, a child of `q.d`, the product of `q.a` and `q.b`, and `q.c` its sibling.
  void rotate(int inner, Quartet q, QuartetWeights weights) {
    sets_.assign_middle(inner, q);
    nodes_[inner] = {{q.a, q.b}, q.d, price(weights.first, weights.middle), weights.middle};
    nodes_[q.d].children = {inner, q.c};
    nodes_[q.d].cost = price(weights.second, nodes_[q.d].size);
    nodes_[q.a].parent = nodes_[q.b].parent = inner;
    nodes_[q.c].parent = q.d;
  }

  /// Turns (ac)b into (ab)c, at one merge after another.
  void try_rotation() {
    const int inner = next_;
    next_ = inner + 1 == root_ ? leaves_ : inner + 1;
    const std::uint64_t random = dice_.bits();
    const Node& node = nodes_[inner];
    const Node& outer = nodes_[node.parent];
    const std::size_t side = random >> 63;
    const Quartet q{node.children[side], sibling(inner), node.children[1 - side], node.parent};
    const QuartetWeights weights = sets_.weigh(q);
    const Log cost =
        tables_.sum(price(weights.first, weights.middle), price(weights.second, outer.size));
    if (cost <= tables_.sum(node.cost, outer.cost) + tolerance(random)) rotate(inner, q, weights);
  }

  /// Finds the merge that joins two nodes, and lists the way from `target` up to just below it.
  bool find_way(int moving, int target) {
    ++visit_;
    std::size_t height = 0;
    for (int node = moving; node >= 0 && height++ < longest_climb; node = nodes_[node].parent) {
      visits_[node] = visit_;
    }
    for (way_.clear(); visits_[target] != visit_; target = nodes_[target].parent) {
      if (way_.size() == longest_climb || target == root_) return false;
      way_.push_back(target);
    }
    turn_ = target;
    climbed_ += height + way_.size();
    return turn_ != moving;
  }

  /// Prices each place on the way without changing the tree, and gives the number of rotations
  /// that lead to the best one, or 0 if that is not within the tolerance.
  int best_slide(int moving, Log tolerance) {
    int top = nodes_[moving].parent;
    const Log scale = nodes_[top].cost;
    const auto scaled = [&](Log cost) { return tables_.power(cost - scale); };
    // The costs of the merges met so far, as they are, and of those passed, as they would be.
    double old = 1;
    double passed = 0;
    double least = tables_.power(tolerance);
    int steps = 0;
    int best = 0;
    int spare = root_ + 1;
    const auto step = [&](Quartet q, Log upper_size, int met, bool up) {
      const QuartetWeights weights = sets_.weigh(q);
      const double lower = scaled(price(weights.first, weights.middle));
      const double upper = scaled(price(weights.second, upper_size));
      old += scaled(nodes_[met].cost);
      passed += up ? lower : upper;
      ++steps;
      if (const double cost = passed + (up ? upper : lower); cost <= least * old) {
        least = cost / old;
        best = steps;
      }
      spare = (2 * root_) + 3 - spare;
      sets_.assign_middle(spare, q);
      return weights.middle;
    };

    int outer = top;
    Log outer_size = nodes_[top].size;
    for (int rest = sibling(moving); top != turn_; rest = outer = spare) {
      const int passing = sibling(top);
      top = nodes_[top].parent;
      const bool up = top != turn_;
      const Quartet q =
          up ? Quartet{rest, passing, moving, top} : Quartet{moving, passing, rest, top};
      outer_size = step(q, nodes_[top].size, top, up);
    }
    for (std::size_t i = way_.size() - 1; i > 0; --i, outer = spare) {
      outer_size =
          step({moving, way_[i - 1], sibling(way_[i - 1]), outer}, outer_size, way_[i], false);
    }
    return best;
  }

  /// Moves a small branch towards another holder of one of its labels, as far as is best. That is
  /// a series of rotations, of which the first ones may be too costly ever to be taken alone.
  void try_slide() {
    const std::span<const int> holders = graph_.holders[dice_.below(graph_.bits.size())];
    if (holders.size() < 2) return;
    const int first = dice_.below(holders.size());
    const int second = (first + 1 + dice_.below(holders.size() - 1)) % holders.size();
    int moving = holders[first];
    std::uint64_t random = dice_.bits();
    for (; random % mean_branch_height != 0 && nodes_[moving].parent != root_;
         random = dice_.bits()) {
      moving = nodes_[moving].parent;
    }
    if (!find_way(moving, holders[second])) return;
    bool down = nodes_[moving].parent == turn_;
    for (int steps = best_slide(moving, tolerance(random >> 8) / slide_strictness); steps > 0;
         --steps) {
      int inner = nodes_[moving].parent;
      Quartet q{};
      if (down) {
        way_.pop_back();
        q = {moving, way_.back(), sibling(way_.back()), std::exchange(inner, sibling(moving))};
      } else {
        q = {sibling(moving), sibling(inner), moving, nodes_[inner].parent};
        down = q.d == turn_;
        if (down) std::swap(q.a, q.c);
      }
      rotate(inner, q, sets_.weigh(q));
    }
  }

  const LogTables& tables_ = log_tables();
  const Hypergraph& graph_;
  const Annealing& how_;
  Sets& sets_;
  Dice dice_;
  int leaves_;
  int root_;
  std::vector<Node> nodes_;
  Log traffic_ = 0;
  Log cap_ = 0;
  /// One over the coldness, with twice the usual fraction bits.
  Log warmth_ = 0;

  /// For each node, the last search for a way that passed it.
  std::vector<std::uint64_t> visits_;
  std::uint64_t visit_ = 0;
  std::size_t climbed_ = 0;
  std::vector<int> way_;
  int turn_ = 0;
  /// The merge to rotate next.
  int next_;
};

struct AnnealingCall {
  const Tree& start;
  const Hypergraph& graph;
  const Annealing& how;
  Dice& dice;
  Meter& meter;

  template <class Sets, class Layout>
  Merges with(const Layout& layout) const {
    Sets sets(layout, start.nodes() + Annealer<Sets>::spare_sets);
    return Annealer(start, graph, how, sets, dice).run(meter);
  }
};

// Flattening compiles the whole annealer for the instructions of these functions.
#if defined(__x86_64__)
[[gnu::flatten, RICCI_VECTOR_POPCOUNT]] Merges with_vectors(const AnnealingCall& call,
                                                            const BitLayout& layout) {
  return call.with<VectorSets>(layout);
}

#endif

[[gnu::flatten, RICCI_POPCOUNT]] Merges with_words(const AnnealingCall& call,
                                                   const BitLayout& layout) {
  return call.with<WordSets>(layout);
}

}  // namespace

Merges anneal(const Tree& start, const Hypergraph& graph, const Annealing& how, Dice& dice,
              Meter& meter) {
  const double bits = std::accumulate(how.bits.begin(), how.bits.end(), 0.0);
  if (start.leaves() < 3 || bits == 0 || bits > most_bits || how.work <= 0) return start.merges();
  meter.spend(start.work());
  const AnnealingCall call{start, graph, how, dice, meter};
  const std::optional<BitLayout> layout = BitLayout::of(how.bits, most_vector_words);
#if defined(__x86_64__)
  if (layout && layout->words() > 2 && __builtin_cpu_supports("avx512vpopcntdq")) {
    return with_vectors(call, *layout);
  }
  if (!__builtin_cpu_supports("popcnt")) return call.with<ListSets>(how.bits);
#endif
  if (layout && layout->words() <= most_scalar_words) return with_words(call, *layout);
  return call.with<ListSets>(how.bits);
}

}  // namespace ricci
