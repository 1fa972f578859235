#include "linalg/cutoff.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>

#include <ricci/core/error.hpp>

namespace ricci::decompositions {
namespace {

/// A sum of squares as `scale^2 * sum`, since squares of finite values may overflow or vanish.
class SumOfSquares {
 public:
  void add(double value) {
    if (value > scale_) {
      sum_ = 1 + (sum_ * (scale_ / value) * (scale_ / value));
      scale_ = value;
    } else if (value > 0) {
      sum_ += (value / scale_) * (value / scale_);
    }
  }

  double root() const { return scale_ * std::sqrt(sum_); }

  double share_of(const SumOfSquares& whole) const {
    if (scale_ == 0) return 0;
    return (scale_ / whole.scale_) * (scale_ / whole.scale_) * (sum_ / whole.sum_);
  }

 private:
  double scale_ = 0;
  double sum_ = 0;
};

std::size_t rank_of_one(std::span<const double> values, double cutoff, CutoffMode mode) {
  SumOfSquares whole;
  for (const double value : values) whole.add(value);
  SumOfSquares dropped;
  const auto may_drop = [&](double value) {
    dropped.add(value);
    switch (mode) {
      case CutoffMode::weight: return dropped.share_of(whole) <= cutoff;
      case CutoffMode::absolute_weight: return dropped.root() <= std::sqrt(cutoff);
      case CutoffMode::relative: return value <= cutoff * values[0];
      case CutoffMode::absolute: break;
    }
    return value <= cutoff;
  };
  std::size_t rank = values.size();
  while (rank > 1 && may_drop(values[rank - 1])) --rank;
  return rank;
}

}  // namespace

void check_truncation(const SvdOptions& options) {
  if (options.max_rank && *options.max_rank < 1) {
    throw Error(fmt::format("max_rank must be at least 1, but is {}", *options.max_rank));
  }
  if (!std::isfinite(options.cutoff) || options.cutoff < 0) {
    throw Error(fmt::format("the cutoff must be finite and at least 0, but is {}", options.cutoff));
  }
}

Index rank_for_cutoff(const Spectra& spectra, double cutoff, CutoffMode mode) {
  if (cutoff == 0 || spectra.full_rank == 0) return spectra.full_rank;
  std::size_t rank = 1;
  for (std::size_t at = 0; at < spectra.values.size(); at += spectra.full_rank) {
    rank = std::max(rank, rank_of_one(spectra.values.subspan(at, spectra.full_rank), cutoff, mode));
  }
  return static_cast<Index>(rank);
}

Truncation truncation_at(const Spectra& spectra, Index rank) {
  if (rank == spectra.full_rank) return {rank, rank};
  SumOfSquares whole;
  SumOfSquares dropped;
  for (std::size_t at = 0; at < spectra.values.size(); ++at) {
    whole.add(spectra.values[at]);
    if (static_cast<Index>(at) % spectra.full_rank >= rank) dropped.add(spectra.values[at]);
  }
  return {rank, spectra.full_rank, dropped.share_of(whole), dropped.root()};
}

}  // namespace ricci::decompositions
