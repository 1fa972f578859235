#pragma once

#include <span>

#include <ricci/core/operand.hpp>
#include <ricci/linalg/truncation.hpp>

namespace ricci::decompositions {

/// The singular values of a batch: `full_rank` finite, descending values for each matrix.
struct Spectra {
  std::span<const double> values;
  Index full_rank = 0;
};

/// Throws `Error` for a rank or a cutoff that has no meaning.
void check_truncation(const SvdOptions& options);

/// The fewest values with which every matrix meets the cutoff.
Index rank_for_cutoff(const Spectra& spectra, double cutoff, CutoffMode mode);

/// What is lost if each matrix keeps `rank` values.
Truncation truncation_at(const Spectra& spectra, Index rank);

}  // namespace ricci::decompositions
