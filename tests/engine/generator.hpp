#pragma once

#include <cstddef>
#include <optional>

#include "case.hpp"
#include "layouts.hpp"
#include "support/random.hpp"
#include "values.hpp"

namespace ricci::test {

/// What a test fixes in an otherwise random case.
struct Constraints {
  /// For every tensor.
  std::optional<DType> dtype = std::nullopt;
  std::optional<Numbers> numbers = std::nullopt;
  Oddity oddest = Oddity::overlapping;
  std::size_t least_operands = 1;
};

/// Any dtype up to a kind, and most often one with kernels of its own.
DType random_dtype(Random& random, Kind highest = Kind::complex);
Scalar random_factor(DType compute, Numbers numbers, Random& random);
/// The tuning, the threads, the precision and the search.
void draw_settings(Options& options, Random& random);

/// Draws everything but the strategy and the instruction set.
Case random_case(Random& random, const Constraints& constraints = {});

/// A case with row-major tensors of one dtype, random values and default options.
Case plain_case(const Problem& problem, DType dtype, Numbers numbers = Numbers::whole);

}  // namespace ricci::test
