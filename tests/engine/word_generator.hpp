#pragma once

#include "case.hpp"
#include "support/random.hpp"

namespace ricci::test {

/// A `rearrange`, `reduce`, `repeat`, `einops` or `map`, with everything drawn but the instruction
/// set.
Case random_word_case(Random& random, Verb verb);

}  // namespace ricci::test
