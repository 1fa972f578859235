#include "plan/order/bisection.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <tuple>
#include <utility>

namespace ricci {
namespace {

using Sides = std::vector<std::uint8_t>;

/// Pairing stops at this many vertices, where several fresh cuts are tried.
constexpr int coarsest_vertices = 40;
constexpr int most_fresh_cuts = 6;

/// A pass ends after this many moves that found no better cut.
constexpr int most_idle_moves = 100;
constexpr int most_passes = 6;

/// A larger net says little about which of its vertices belong together.
constexpr std::size_t largest_pairing_net = 32;

struct Level {
  explicit Level(CutProblem cut)
      : problem(std::move(cut)), nets_of(problem.nets.transposed(problem.masses.size())) {}

  int vertices() const { return nets_of.size(); }

  CutProblem problem;
  IntLists nets_of;
  /// Each vertex's vertex in the next level.
  std::vector<int> coarse;
};

/// Pairs each vertex with the free neighbour that is tied to it most for its mass.
std::vector<double> pair_vertices(Level& level, double heaviest, Dice& dice) {
  const CutProblem& fine = level.problem;
  std::vector<int> order(level.vertices());
  std::iota(order.begin(), order.end(), 0);
  dice.shuffle(order);
  level.coarse.assign(order.size(), -1);
  std::vector<double> masses;
  std::vector<double> ties(order.size());
  std::vector<int> neighbours;
  for (const int vertex : order) {
    if (level.coarse[vertex] >= 0) continue;
    level.coarse[vertex] = static_cast<int>(masses.size());
    masses.push_back(fine.masses[vertex]);
    neighbours.clear();
    for (const int net : level.nets_of[vertex]) {
      const std::span<const int> pins = fine.nets[net];
      if (pins.size() > largest_pairing_net) continue;
      for (const int other : pins) {
        if (level.coarse[other] >= 0 || masses.back() + fine.masses[other] > heaviest) continue;
        if (ties[other] == 0) neighbours.push_back(other);
        ties[other] += fine.weights[net] / static_cast<double>(pins.size() - 1);
      }
    }
    int partner = -1;
    double strongest = 0;
    for (const int other : neighbours) {
      const double tie = std::exchange(ties[other], 0) * dice.between(1, 1.1) / fine.masses[other];
      if (tie > strongest) std::tie(strongest, partner) = std::pair(tie, other);
    }
    if (partner < 0) continue;
    level.coarse[partner] = level.coarse[vertex];
    masses.back() += fine.masses[partner];
  }
  return masses;
}

/// Nets that come to join the same vertices become one.
CutProblem coarsen(Level& level, double heaviest, Dice& dice) {
  CutProblem coarse{pair_vertices(level, heaviest, dice), {}, {}};
  std::vector<int> table(std::bit_ceil(2 * level.problem.weights.size() + 1), -1);
  std::vector<int> pins;
  for (int net = 0; net < level.problem.nets.size(); ++net) {
    pins.clear();
    for (const int vertex : level.problem.nets[net]) pins.push_back(level.coarse[vertex]);
    std::ranges::sort(pins);
    pins.erase(std::unique(pins.begin(), pins.end()), pins.end());
    if (pins.size() < 2) continue;
    int& same = slot_for(table, pins, [&](int other) { return coarse.nets[other]; });
    if (same < 0) {
      same = coarse.nets.size();
      coarse.nets.push_back(pins);
      coarse.weights.push_back(0);
    }
    coarse.weights[same] += level.problem.weights[net];
  }
  return coarse;
}

class Refiner {
 public:
  /// By how much the lighter side is too light, then the weight of the cut, then its imbalance.
  using Quality = std::tuple<double, std::int64_t, double>;

  Refiner(const Level& level, double least_mass, Dice& dice, Meter& meter)
      : level_(level), problem_(level.problem), least_(least_mass), dice_(dice), meter_(meter) {}

  /// From sides that are all 0, it grows side 1 around a random vertex.
  Quality refine(Sides& sides) {
    sides_ = &sides;
    count();
    for (int pass = 0; pass < most_passes && improve();) ++pass;
    return quality();
  }

 private:
  Quality quality() const {
    const double lighter = std::min(masses_[0], masses_[1]);
    return {std::max(0.0, least_ - lighter), cut_, -lighter};
  }

  void count() {
    const Sides& sides = *sides_;
    masses_ = {};
    for (int vertex = 0; vertex < level_.vertices(); ++vertex) {
      masses_[sides[vertex]] += problem_.masses[vertex];
    }
    pins_.assign(problem_.weights.size(), {});
    gains_.assign(sides.size(), 0);
    cut_ = 0;
    for (int net = 0; net < problem_.nets.size(); ++net) {
      std::array<int, 2>& pins = pins_[net];
      for (const int vertex : problem_.nets[net]) ++pins[sides[vertex]];
      const int weight = problem_.weights[net];
      if (pins[0] > 0 && pins[1] > 0) cut_ += weight;
      for (const int vertex : problem_.nets[net]) {
        if (pins[sides[vertex]] == 1) gains_[vertex] += weight;
        if (pins[1 - sides[vertex]] == 0) gains_[vertex] -= weight;
      }
    }
    meter_.spend(200 + (8.0 * problem_.nets.items()));
  }

  void offer(int vertex) {
    if (locked_[vertex] != 0) return;
    std::vector<Offer>& heap = heaps_[(*sides_)[vertex]];
    heap.emplace_back(gains_[vertex], ++offers_, vertex);
    std::ranges::push_heap(heap);
  }

  template <bool Offers>
  void move(int vertex) {
    Sides& sides = *sides_;
    const int from = sides[vertex];
    const int to = 1 - from;
    std::size_t visits = 0;
    for (const int net : level_.nets_of[vertex]) {
      const int left = --pins_[net][from];
      const int met = pins_[net][to]++;
      ++visits;
      if (left > 1 && met > 1) continue;
      const int weight = problem_.weights[net];
      const int for_left = (met == 0 ? weight : 0) + (left == 1 ? weight : 0);
      const int for_met = (left == 0 ? weight : 0) + (met == 1 ? weight : 0);
      for (const int other : problem_.nets[net]) {
        const int change = sides[other] == from ? for_left : -for_met;
        if (other == vertex || change == 0) continue;
        gains_[other] += change;
        if (Offers) offer(other);
        ++visits;
      }
    }
    cut_ -= gains_[vertex];
    gains_[vertex] = -gains_[vertex];
    masses_[from] -= problem_.masses[vertex];
    masses_[to] += problem_.masses[vertex];
    sides[vertex] = to;
    meter_.spend((Offers ? 25.0 : 6.0) * static_cast<double>(visits + 1));
  }

  /// The free vertex on a side that gains most, or -1.
  int best_on(int side) {
    for (std::vector<Offer>& heap = heaps_[side]; !heap.empty(); heap.pop_back()) {
      const auto [gain, age, vertex] = heap.front();
      if (locked_[vertex] == 0 && gain == gains_[vertex]) return vertex;
      std::ranges::pop_heap(heap);
    }
    return -1;
  }

  int next_move() {
    const int heavier = masses_[1] > masses_[0] ? 1 : 0;
    const int first = best_on(heavier);
    if (masses_[1 - heavier] >= least_) {
      const int second = best_on(1 - heavier);
      return first < 0 || (second >= 0 && gains_[second] > gains_[first]) ? second : first;
    }
    if (first >= 0) return first;
    // The lighter side has no neighbour left.
    for (int tries = level_.vertices(), vertex = dice_.below(tries); tries > 0; --tries) {
      if (locked_[vertex] == 0 && (*sides_)[vertex] == heavier) return vertex;
      vertex = (vertex + 1) % level_.vertices();
    }
    return -1;
  }

  /// Moves each vertex at most once, even at a loss, and keeps the best state on the way.
  bool improve() {
    locked_.assign(level_.vertices(), 0);
    for (std::vector<Offer>& heap : heaps_) heap.clear();
    moved_.clear();
    for (int net = 0; net < problem_.nets.size(); ++net) {
      if (pins_[net][0] == 0 || pins_[net][1] == 0) continue;
      moved_.insert(moved_.end(), problem_.nets[net].begin(), problem_.nets[net].end());
    }
    dice_.shuffle(moved_);
    for (const int vertex : moved_) offer(vertex);
    meter_.spend((20.0 * static_cast<double>(moved_.size())) + problem_.nets.size());
    moved_.clear();

    const Quality start = quality();
    Quality best = start;
    std::size_t kept = 0;
    const std::size_t patience = std::min(most_idle_moves, 4 + (level_.vertices() / 3));
    while (moved_.size() < kept + patience && meter_.allows(0)) {
      const int vertex = next_move();
      if (vertex < 0) break;
      locked_[vertex] = 1;
      move<true>(vertex);
      moved_.push_back(vertex);
      if (quality() < best) std::tie(best, kept) = std::pair(quality(), moved_.size());
    }
    for (; moved_.size() > kept; moved_.pop_back()) move<false>(moved_.back());
    return std::get<0>(best) < std::get<0>(start) || std::get<1>(best) < std::get<1>(start);
  }

  /// A gain, when it was offered, and the vertex. The newest of equals moves first, which carries
  /// whole clusters across.
  using Offer = std::tuple<std::int64_t, int, int>;

  const Level& level_;
  const CutProblem& problem_;
  double least_;
  Dice& dice_;
  Meter& meter_;
  Sides* sides_ = nullptr;
  std::array<double, 2> masses_{};
  /// Of each net, on each side.
  std::vector<std::array<int, 2>> pins_;
  std::vector<std::int64_t> gains_;
  std::int64_t cut_ = 0;
  std::array<std::vector<Offer>, 2> heaps_;
  int offers_ = 0;
  std::vector<std::uint8_t> locked_;
  std::vector<int> moved_;
};

Sides fresh_cut(const Level& level, int tries, double least_mass, Dice& dice, Meter& meter) {
  Refiner refiner(level, least_mass, dice, meter);
  Sides best;
  Refiner::Quality least;
  for (int attempt = 0; attempt < tries; ++attempt) {
    Sides sides(level.vertices());
    const Refiner::Quality quality = refiner.refine(sides);
    if (attempt > 0 && quality >= least) continue;
    best = std::move(sides);
    least = quality;
  }
  return best;
}

}  // namespace

Sides bisect(const CutProblem& problem, double share, Dice& dice, Meter& meter) {
  const double mass = std::accumulate(problem.masses.begin(), problem.masses.end(), 0.0);
  std::vector<Level> levels;
  levels.emplace_back(problem);
  while (levels.back().vertices() > coarsest_vertices &&
         meter.allows(60.0 * levels.back().nets_of.items())) {
    CutProblem coarse = coarsen(levels.back(), 3 * mass / coarsest_vertices, dice);
    if (20 * std::ssize(coarse.masses) > 19 * levels.back().vertices()) break;
    levels.emplace_back(std::move(coarse));
  }
  const int tries = std::clamp(levels.front().vertices() / 16, 1, most_fresh_cuts);
  Sides sides = fresh_cut(levels.back(), tries, share * mass, dice, meter);
  for (levels.pop_back(); !levels.empty(); levels.pop_back()) {
    Sides fine(levels.back().vertices());
    std::ranges::transform(levels.back().coarse, fine.begin(), [&](int at) { return sides[at]; });
    sides = std::move(fine);
    Refiner(levels.back(), share * mass, dice, meter).refine(sides);
  }
  if (std::ranges::count(sides, sides[0]) == std::ssize(sides)) sides[0] ^= 1;
  return sides;
}

}  // namespace ricci
