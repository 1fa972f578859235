#pragma once

#include <complex>
#include <vector>

#include "case.hpp"

namespace ricci::test {

/// The textbook formula, from libm in extended precision.
long double reference(Unary unary, long double x);

/// A value, and how far a floating-point computation of it may be off.
struct Estimate {
  Value value;
  double error = 0;
};

/// The elements of a call's output in row-major order, by operators that are applied to whole
/// tensors one after another.
std::vector<Estimate> evaluate_words(const Case& call);

}  // namespace ricci::test
