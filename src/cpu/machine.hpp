#pragma once

#include <ricci/core/tuning.hpp>

#include "cpu/kernels/kernels.hpp"
#include "plan/backend.hpp"

namespace ricci::cpu {

/// The processor as one plan sees it: the host, under a `Tuning`.
struct Machine {
  /// Throws `Error` if the host lacks `overrides.isa`.
  Machine(const Tuning& overrides, int thread_count);

  /// `lane` is a dtype that `lane_dtype` returns.
  const TileKernels& tiles(DType lane) const;

  /// Whether a result is better written past the cache, by a step that touches so many bytes in
  /// all.
  bool streams(double result_bytes, double all_bytes) const;

  Tuning tuning;
  Isa isa;
  const CopyKernels* copies;
  int threads;
  double l1_bytes;
  double l2_bytes;
  /// As much of level 3 as one job can count on.
  double l3_bytes;
  /// What starting and joining the threads costs.
  double fork_cycles;
  /// What visiting a block costs, apart from its work.
  double block_cycles;
  Surroundings surroundings;
};

/// Turns the cost model's cycles into seconds. Only ratios of estimates decide anything.
inline constexpr double seconds_per_cycle = 1 / 2.8e9;

}  // namespace ricci::cpu
