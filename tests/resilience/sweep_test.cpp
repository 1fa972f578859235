// The sweep finds what it is there to find.

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <memory>
#include <new>

#include "sweep.hpp"

namespace ricci::test {
namespace {

std::string fault_in(const std::function<Values()>& call) {
  return survives_shortages({1}, call).message();
}

TEST(Sweep, FindsALeakedBlock) {
  std::vector<std::unique_ptr<int>> kept;
  kept.reserve(1000);
  const auto call = [&] {
    kept.push_back(std::make_unique<int>());
    Values values{1};
    kept.pop_back();
    return values;
  };
  EXPECT_EQ(fault_in(call), "it leaks");
}

TEST(Sweep, FindsALeakedMapping) {
  const auto call = [] {
    void* page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) throw std::bad_alloc();
    Values values{1};
    munmap(page, 1);
    return values;
  };
  EXPECT_EQ(fault_in(call), "it leaks");
}

TEST(Sweep, FindsAFailureThatIsSwallowed) {
  const auto call = [] {
    const std::unique_ptr<int> block(new (std::nothrow) int);
    return Values{block ? 1.0 : 0.0};
  };
  EXPECT_EQ(fault_in(call), "with one failure at allocation 0, the result is wrong");
}

TEST(Sweep, FindsDamageThatLasts) {
  int calls_under_way = 0;
  const auto call = [&] {
    Values values{static_cast<double>(++calls_under_way)};
    --calls_under_way;
    return values;
  };
  EXPECT_THAT(fault_in(call), testing::EndsWith("the result is wrong"));
}

}  // namespace
}  // namespace ricci::test
