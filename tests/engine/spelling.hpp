#pragma once

#include "problem.hpp"
#include "support/random.hpp"

namespace ricci::test {

/// Names the labels of a plain problem, and gives it some of the rarer features of the notation:
/// diagonals, an ellipsis, broadcasting, an empty axis and an implicit output.
void spell(Problem& problem, Random& random);

}  // namespace ricci::test
