#pragma once

#include <array>

#include "cpu/machine.hpp"
#include "cpu/schedule.hpp"
#include "cpu/transfer.hpp"

namespace ricci::cpu {

/// Where the kernels find the blocks of X, Y and D under a schedule, and how the blocks get there.
/// A pack is a strided tensor, or a row of such panels. So packing is an ordinary copy, and one
/// kernel serves both packed operands and those read in place.
class Buffers {
 public:
  Buffers(const Sides& sides, const Schedule& schedule, const Machine& machine);

  const Placement& seen(Role role) const { return seen_[role]; }

  /// How many indices along the lanes are contiguous wherever the kernels need it, in a block of
  /// the given shape, and how many loops they span.
  std::pair<Index, std::size_t> lane_run(const PerLoop& shape) const;

  /// Whether the block needs no tile, since it has long runs and no sum, or since it goes by axpys.
  bool goes_by_runs(const PerLoop& shape) const;

  /// The length of the streams in which axpys read the operands, or 0 if tiles are better.
  Index axpy_stream_bytes(const PerLoop& shape) const;

  /// How many terms of a block of that shape lie evenly spaced in both X and Y, or 1 if too few do
  /// to be worth a loop of their own.
  Index even_terms(const PerLoop& shape) const;

  /// See `TileCall::fetches_d`.
  bool tiles_fetch_d(const PerLoop& shape) const;

  /// Whether an operand is read in place from beyond level 2, in short runs of terms that follow
  /// each other. Read side by side, those would look like no stream to the hardware. So they are
  /// dealt to so many panels in turn, and each run of a tile continues that of the tile before.
  bool deals(Role role, const PerLoop& shape, Index panels) const;

  /// For a buffered tensor: the way of X, Y or C into its buffer, or that of D out of it.
  Route route(Role role, const PerLoop& shape) const;

 private:
  /// The panels for a pack of Y, without their stride, if it gains from them.
  std::optional<Placement::Panels> choose_panels(Index run) const;
  Placement lay_out_panels(Placement::Panels panels) const;
  /// Whether so many tiles read a panel of X that its pack should run along the terms.
  bool transposes_x() const;
  Placement lay_out(Role role, std::size_t run_loops) const;

  const Sides& sides_;
  const Schedule& schedule_;
  const Machine& machine_;
  std::array<Placement, 3> seen_;
};

}  // namespace ricci::cpu
