#pragma once

#include <cstdint>

#include "case.hpp"
#include "support/random.hpp"

namespace ricci::test {

/// What a floating-point computation is fed. Integers always span their whole range, and bools are
/// true so rarely that a result holds both values.
enum class Numbers : std::uint8_t {
  whole,       ///< Small and whole, so that sums are exact and one wrong term in a million shows.
  fractions,   ///< With full mantissas, so that any rounding to a narrower dtype shows.
  non_finite,  ///< Whole, with a few NaNs and infinities.
};

/// Gives random values to the inputs, and to C or the output if beta is not zero.
void fill(const Case& call, Numbers numbers, Random& random);

}  // namespace ricci::test
