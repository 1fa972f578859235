#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "plan/order/budget.hpp"
#include "plan/order/candidate.hpp"
#include "plan/order/dice.hpp"

namespace ricci {

/// The search of one connected network by all methods, on all threads. It keeps a population of
/// trees, and gives the most work to the best of them.
class Portfolio {
 public:
  /// Starts from a `known` tree, or else a greedy one. Borrows the network and the budget.
  Portfolio(const Network& network, std::optional<Merges> known, Budget& budget, std::uint64_t seed,
            Meter& meter);

  /// Searches for this much work, of all threads together. Returns the work that it took.
  double run(double work);
  /// From now on, trees are sliced to fit `room`, and shaped for that.
  void limit(double room, Meter& meter);

  const Candidate& best() const { return population_.front(); }
  /// Whether no tree is better than the best.
  bool is_proven() const { return proven_; }
  const Network& network() const { return breeder_.network(); }

 private:
  double run_round(const std::vector<Job>& jobs, double work);

  Breeder breeder_;
  Budget& budget_;
  Dice dice_;
  /// The best first.
  std::vector<Candidate> population_;
  bool proven_ = false;
  std::size_t founded_ = 0;
};

}  // namespace ricci
