#pragma once

#include <string>
#include <vector>

#include "cpu/buffers.hpp"

namespace ricci::cpu {

/// The kernel calls that multiply blocks of one shape, with the offsets of every row, column, term
/// and batch entry listed.
class BlockProduct {
 public:
  BlockProduct(const Sides& sides, const Buffers& buffers, const PerLoop& shape,
               const Machine& machine);

  std::size_t footprint() const;
  /// Names the kernels, with the size of the first tile.
  std::string describe() const;

  /// It issues that share of the prefetches that are left.
  void run(const std::byte* x, const std::byte* y, std::byte* d, const Factors& factors,
           Prefetch& prefetch, double share) const;

 private:
  /// `repeats` panels of `size` rows or columns each, which one table of kernels serves.
  struct Panels {
    Index first = 0;
    Index size = 0;
    Index repeats = 1;
    const TileTable* table = nullptr;
    bool dense_rows = false;
  };

  /// Gives one panel its kernels, and joins it to the one before if they are alike.
  void add_columns(Panels panel, const Buffers& buffers, const Sides& sides,
                   const Machine& machine);

  std::vector<Site> batch_;
  std::vector<Site> rows_;
  std::vector<Site> columns_;
  std::vector<Term> terms_;
  std::vector<Panels> row_panels_;
  std::vector<Panels> column_panels_;
  /// Stands in for the panels where the block goes by runs.
  TileKernel runs_kernel_ = nullptr;
  /// See `TileChoice::is_short`, `Buffers::deals` and `TileCall::fetches_d`.
  bool is_short_ = false;
  bool is_dealt_ = false;
  bool fetches_d_ = false;
  /// The batch entries that go through all tiles together.
  std::size_t batch_step_ = 1;
  Index run_length_ = 0;
  Index lead_ = 0;
  /// The tiles of a block, and what kernels that do not `Prefetch::tick` advance it by.
  Index sums_ = 1;
  Index work_ = 0;
};

}  // namespace ricci::cpu
