#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "plan/order/budget.hpp"
#include "plan/order/tree.hpp"

namespace ricci {

/// Finds the best of all trees over a few tensors, outer products included, by trying each way to
/// split each subset of them. One object serves many searches within one network.
class SubsetSearch {
 public:
  /// Time triples with each tensor, and is about a second here.
  static constexpr int max_parts = 18;

  struct Part {
    const LabelSet* labels;
    Content content;
  };

  /// Trees compare by `largest` first.
  struct Price {
    /// The entries of the largest product but the last, or the cap if that is more.
    double largest;
    double cost;
  };

  explicit SubsetSearch(const Network& network);

  /// Roughly, in a `Meter`'s units.
  static double work(int parts);

  /// Contracts two or more `parts` into a tensor with the labels `kept`. Products stay within `cap`
  /// entries, or else as near as they can. Nothing if the meter stops it, or sizes overflow.
  std::optional<Price> solve(std::span<const Part> parts, const LabelSet& kept, double cap,
                             Meter& meter);

  /// One merge of the last solution. Parts are its first nodes.
  struct Step {
    Merge merge;
    /// A bit for each part in the product.
    std::uint32_t members;
    Product product;
  };
  SmallVector<Step, 12> steps() const;
  LabelSet labels(const Step& step) const;

 private:
  struct Edge {
    int label;
    std::uint32_t holders;
    bool kept;
  };

  /// The two fields that the inner loop reads.
  struct Half {
    double cost;
    /// One over the extents of the labels that are summed inside the subset.
    double shrink;
  };

  struct Subset {
    /// The extents of all labels of its members, and of those that its product keeps.
    double span;
    double size;
    Content content;
  };

  void gather(std::span<const Part> parts, const LabelSet& kept);
  bool tabulate(std::span<const Part> parts);
  Product product(std::uint32_t set, std::uint32_t left) const;
  double price(std::uint32_t set, std::uint32_t left) const;
  double least_largest(Meter& meter);
  void settle(std::uint32_t set);
  int add_steps(std::uint32_t set, SmallVector<Step, 12>& steps) const;

  const Network& network_;
  /// For each label, its place in `edges_` if it is there.
  SmallVector<int, 32> places_;
  SmallVector<Edge, 32> edges_;
  // Indexed by a bit for each member.
  SmallVector<Half, 16> halves_;
  SmallVector<Subset, 16> subsets_;
  std::uint32_t all_ = 0;
  bool sparse_ = false;
  double cap_ = 0;
};

/// The best tree of up to `SubsetSearch::max_parts` inputs, unless `solve` gives nothing.
std::optional<Tree> best_of_all_trees(const Network& network, Meter& meter);

}  // namespace ricci
