#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "plan/order/budget.hpp"
#include "plan/order/dice.hpp"
#include "plan/order/hypergraph.hpp"
#include "plan/order/score.hpp"

namespace ricci {

/// How a new tree is built.
enum class Method : std::uint8_t { greedy, elimination, sweep, dissection };

struct Candidate {
  Merges merges;
  Rating rating;
  /// Of building its tree.
  double work = 0;
};

/// The making of one candidate.
struct Job {
  /// The tree to anneal. Without one, `method` builds a new one first.
  const Candidate* parent = nullptr;
  Method method = Method::greedy;
  /// Whether the method takes its usual settings, rather than random ones.
  bool plain = false;
  /// At which annealing begins.
  double coldness = 1;
  std::uint64_t seed = 0;
};

/// Does jobs for one network, on any number of threads at once.
class Breeder {
 public:
  /// Borrows the network.
  explicit Breeder(const Network& network) : network_(network), graph_(network) {}

  /// Takes all that the meter allows. Nothing if the search ends before there is a tree.
  std::optional<Candidate> breed(const Job& job, Meter& meter) const;

  const Network& network() const { return network_; }
  const Hypergraph& graph() const { return graph_; }

  /// The most elements that intermediates may hold at once.
  double room = std::numeric_limits<double>::infinity();

 private:
  std::optional<Merges> build(const Job& job, Dice& dice, Meter& meter) const;
  Tree annealed(const Tree& tree, const Job& job, Dice& dice, Meter& meter) const;
  Candidate annealed_with_cuts(Tree tree, const Job& job, Dice& dice, Meter& meter) const;

  const Network& network_;
  Hypergraph graph_;
};

}  // namespace ricci
