#pragma once

#include <string_view>

#include "problem.hpp"
#include "support/random.hpp"

namespace ricci::test {

/// A kind of shape that leads the engine down paths of its own.
struct Family {
  std::string_view name;
  /// Its share of the cases, against that of the others.
  Index weight;
  /// Gives plain terms, whose labels are still without names.
  Problem (*draw)(Random&);
};

const Family& random_family(Random& random);

/// A product of up to 1e9 multiply-adds, whose tensors have up to 2^21 elements.
Problem heavy_problem(Random& random);

}  // namespace ricci::test
