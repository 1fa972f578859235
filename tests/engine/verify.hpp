#pragma once

#include <functional>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "case.hpp"
#include "generator.hpp"
#include "oracle.hpp"
#include "support/random.hpp"
#include "target.hpp"

namespace ricci::test {

/// Plans and runs a case on the target. The output must satisfy the oracle, no byte around or
/// between its elements may change, no input may be written, and the CPU may not allocate. A
/// failure or a crash shows the case and the plan. `explanation` receives `Plan::explain()`.
testing::AssertionResult computes(const Case& call, std::string* explanation = nullptr);
testing::AssertionResult computes(const Case& call, const Oracle& oracle,
                                  std::string* explanation = nullptr);

/// `computes` under each of `forced_tunings()`, from the same contents of the output.
testing::AssertionResult computes_every_way(Case call);

/// Tries a property on `seeds(count)` that belong to the running test, and stops after a few
/// failures. Returns the number of seeds tried.
int for_each_seed(int count, const std::function<testing::AssertionResult(Random&)>& property);

}  // namespace ricci::test
