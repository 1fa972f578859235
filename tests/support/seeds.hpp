#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

namespace ricci::test {

/// `count` seeds from `first` on. RICCI_TEST_SCALE multiplies their number, but leaves at least
/// one, and RICCI_TEST_SEED names the only one.
inline std::vector<std::uint64_t> seeds(std::size_t count, std::uint64_t first = 0) {
  if (const char* chosen = std::getenv("RICCI_TEST_SEED")) return {std::stoull(chosen)};
  const char* const scale = std::getenv("RICCI_TEST_SCALE");
  const double scaled = static_cast<double>(count) * (scale != nullptr ? std::stod(scale) : 1);
  std::vector<std::uint64_t> all(static_cast<std::size_t>(std::max(scaled, 1.0)));
  std::iota(all.begin(), all.end(), first);
  return all;
}

/// Calls `trial(seed)` for each of `seeds(count)`, up to the first that fails, which it names.
/// Returns the number tried.
template <class Trial>
int try_seeds(std::size_t count, const Trial& trial) {
  int tried = 0;
  for (const std::uint64_t seed : seeds(count)) {
    if (testing::Test::HasFailure()) break;
    SCOPED_TRACE(testing::Message() << "RICCI_TEST_SEED=" << seed);
    EXPECT_NO_THROW(trial(seed));
    ++tried;
  }
  return tried;
}

}  // namespace ricci::test
