#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <initializer_list>
#include <iterator>
#include <set>
#include <string>
#include <vector>

#include <ricci/core/tuning.hpp>

namespace ricci::test {
namespace {

/// The instruction sets that the system says the processor has, best first.
std::vector<std::string> isas_of_the_host() {
  std::vector<std::string> names;
#if defined(__x86_64__)
  std::ifstream file("/proc/cpuinfo");
  const std::set<std::string> words{std::istream_iterator<std::string>(file), {}};
  const auto has = [&](std::initializer_list<const char*> flags) {
    return std::ranges::all_of(flags, [&](const char* flag) { return words.contains(flag); });
  };
  if (has({"avx512f", "avx512vl", "avx512dq", "avx512bw"})) names.emplace_back("avx512");
  if (has({"avx2", "fma", "bmi2"})) names.emplace_back("avx2");
#elif defined(__aarch64__)
  names.emplace_back("neon");
#endif
  names.emplace_back("fallback");
  return names;
}

// The other tests try whatever the build has, and so would pass with the fallback alone.
TEST(Isa, TheBuildHasKernelsForAllOfTheHostsAndTakesTheBest) {
  const std::vector<std::string> expected = isas_of_the_host();
  std::vector<std::string> found(cpu_info().isas.size());
  std::ranges::transform(cpu_info().isas, found.begin(), [](Isa isa) { return name_of(isa); });
  EXPECT_EQ(found, expected);
  const char* const forced = std::getenv("RICCI_ISA");
  EXPECT_EQ(name_of(cpu_info().isa), forced != nullptr && *forced != '\0' ? forced : expected[0]);
}

}  // namespace
}  // namespace ricci::test
