#pragma once

#include <span>
#include <vector>

#include "cluster/distribution.hpp"
#include "core/rounding.hpp"

namespace ricci::cluster {

/// Which terms of a contraction each rank computes, and when. Every rank works out the same.
///
/// One tensor stays, and each rank computes the terms that its block of it takes part in. It walks
/// them in tiles, one for each step. A tensor of which some rank needs elements of another's block
/// travels, a tile at a time.
class Itinerary {
 public:
  /// The buffers that each travelling tensor has on a rank, each for one tile.
  static constexpr std::size_t buffers = 3;

  /// `dtypes` are those in which the tensors would travel. It borrows the distribution.
  Itinerary(const Distribution& distribution, std::span<const DType> dtypes,
            std::size_t buffer_budget);

  Index steps() const { return steps_; }
  /// Void for a rank without work.
  Box tile(int rank, Index step) const;

  bool travels(std::size_t tensor) const { return traffic_[tensor] > 0; }
  /// Whether a tensor's tiles differ from those of the step before. True also at `steps()`.
  bool is_new(std::size_t tensor, Index step) const { return step % periods_[tensor] == 0; }
  /// Whether it is the first step to reach its tiles of the result.
  bool starts_sums(Index step) const;
  /// Whether one step has all terms of an element of the result.
  bool has_whole_sums() const;
  /// The most on any rank.
  std::size_t tile_bytes(std::size_t tensor) const;

 private:
  void choose_work();
  void cut(std::size_t tensor, double most_bytes);
  void order_loops();
  bool has(std::size_t tensor, int label) const;
  bool all_travellers_have(int label) const;
  Index length(int label) const { return divide_up(longest_[label], pieces_[label]); }
  double tile_size(std::size_t tensor) const;

  const Distribution& distribution_;
  SmallVector<double, 3> element_bytes_;
  /// For each rank, all its terms.
  std::vector<Box> work_;
  /// For each tensor, the bytes that ranks need of the others.
  SmallVector<double, 3> traffic_;
  /// For each label: its longest range in any rank's work, and its pieces on every rank.
  AxisValues longest_;
  AxisValues pieces_;
  /// For each label, the steps that one of its pieces lasts.
  AxisValues durations_;
  /// For each tensor, the steps that one of its tiles lasts.
  AxisValues periods_;
  Index steps_ = 1;
};

}  // namespace ricci::cluster
