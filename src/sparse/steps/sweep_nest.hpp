#pragma once

#include <cstdint>
#include <span>

#include "sparse/steps/row_kernels.hpp"
#include "sparse/steps/terms.hpp"

namespace ricci::mixed {

/// How the terms are dealt to threads.
enum class Deal : std::uint8_t {
  ranges,  ///< In ranges that no element of the output spans.
  parts,   ///< In equal ranges, each of which sums into its own part of the output.
  owners,  ///< Each thread reads all terms, and takes those that fall into its rows of the output.
};

/// The loops of a sweep: batches of terms, then outer dense labels, then a contiguous row.
class SweepNest {
 public:
  /// Every tensor has the run's dtype. `inner` is a dense label along which each is contiguous or
  /// constant, or -1. It borrows the terms.
  SweepNest(const Terms& terms, std::span<const Factor> factors, const Elements& output, int inner,
            const Run& run);

  /// For one thread.
  double cycles() const;
  /// Whether each element of the output gets exactly one term, whose value needs no vectors added.
  bool can_assign() const;

  struct Schedule {
    Deal deal = Deal::ranges;
    Index chunks = 1;
    int workers = 1;
    /// For `Deal::parts`, the bytes from one part of the output to the next.
    Index part_stride = 0;
    /// Overwrites the output instead of adding to it.
    bool assign = false;
  };

  /// Adds `alpha` times each term to the output.
  void run(const Schedule& schedule, const Scalar& alpha, sparse::Job& job) const;

 private:
  struct Link {
    const Column* column;
    Index stride;
  };

  /// How the sweep addresses one tensor.
  struct Stream {
    const std::byte* data = nullptr;
    SmallVector<Link, 4> links;
    /// One for each outer label.
    SmallVector<Index, 4> strides;
    /// The deepest column that it depends on, or -1.
    int depth = -1;
    bool has_row = false;
    bool prefetched = false;

    Index offset(Index term) const;
    void offsets(Index first, Index count, Index* out) const;
  };

  struct Scratch;

  const Stream& output() const { return streams_.back(); }
  Index range_start(Index chunk, const Schedule& schedule) const;
  /// Returns how many terms are left for the chunk.
  Index address(Index first, Index count, Index chunk, const Schedule& schedule,
                Scratch& scratch) const;
  void find_fibres(Index count, Scratch& scratch) const;
  template <class T>
  void compute(Index count, Index output_shift, const Scalar& alpha, bool assign,
               Scratch& scratch) const;

  const Terms& terms_;
  DType dtype_;
  const RowKernels& kernels_;
  /// The factors with rows, the deepest first, then the other factors, then the output.
  SmallVector<Stream, max_step_inputs + 1> streams_;
  int row_factors_ = 0;
  Index length_ = 1;
  SmallVector<Index, 4> outer_extents_;
  Index outer_volume_ = 1;
  /// Whether the output's rows change faster than those of any factor.
  bool spreads_ = false;
};

}  // namespace ricci::mixed
