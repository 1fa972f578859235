#pragma once

namespace ricci {

/// How much work a network is worth searching for without a time limit, in a `Meter`'s units.
struct Effort {
  double inputs = 0;
  /// The labels of all inputs, each counted once for each holder.
  double pins = 0;
  /// The work that the yardstick order took, which tells how slow greedy searches are here.
  double yardstick = 0;

  /// The nanoseconds that a contraction of this cost takes, roughly.
  static double run_time(double log2_cost);
  /// Whether it takes so long that a long search would be for nothing.
  static bool is_hopeless(double log2_cost);

  /// A small part of what opt_einsum takes to find the yardstick.
  double brief() const;
  /// Beyond the greedy searches, if the best order so far has this cost.
  double worth(double log2_cost) const;
};

/// The least of `Effort::brief`.
inline constexpr double least_brief_work = 2e6;

}  // namespace ricci
