// Many threads at once in the plan cache, the pool and the graph of tasks.

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <latch>
#include <thread>
#include <vector>

#include <ricci/ricci.hpp>

#include "runtime/array.hpp"
#include "runtime/plan_cache.hpp"
#include "support/random.hpp"

namespace ricci::test {
namespace {

constexpr int thread_count = 12;
constexpr int rounds = 120;

std::vector<double> elements_of(const AnyTensor& tensor) {
  const HostAccess<const double> guard = tensor.read<double>();
  return {guard.begin(), guard.end()};
}

/// Two matrices, and the oracle's product.
struct Sample {
  Sample(Index rows, Index inner, Index columns)
      : a({rows, inner}),
        b({inner, columns}),
        product(loop_nest({"ij", "jk", "ik"}, {a, b}, Array({rows, columns}))) {}

  void check(const Options& options = {}) const {
    EXPECT_EQ(elements_of(einsum(options, "ij,jk->ik", Operand(a), Operand(b))), product);
  }

  Array a;
  Array b;
  std::vector<double> product;
};

class Crowd : public testing::Test {
 protected:
  /// In each round, each thread makes a plan that is new, and then does one of the other things.
  void run(bool clears) {
    std::latch start(thread_count);
    std::vector<std::jthread> threads(thread_count);
    for (int i = 0; i < thread_count; ++i) {
      threads[i] = std::jthread([&, i] {
        Random random(i);
        start.arrive_and_wait();
        for (int round = 0; round < rounds; ++round) {
          small_.check({.memory_limit = (std::size_t{1} << 30U) + (round * thread_count) + i});
          act(random, round, clears);
        }
      });
    }
    threads.clear();
    wait_all();
    EXPECT_EQ(multiple_in(total_), additions_);
  }

 private:
  void act(Random& random, int round, bool clears) {
    switch (random.below(clears ? 8 : 7)) {
      // Several threads miss the same plan at about the same time.
      case 0: return Sample(2 + (round / 4), 3, 2).check();
      case 1: return small_.check();
      case 2: return pooled_[random.below(pooled_.size())].check({.context = {.threads = 1}});
      case 3: return release_pooled_memory(random.below(2) * pooled_bytes() / 2);
      case 4:
      case 5: return add_to_total();
      case 6: return look_at_total();
      default: return clear_plan_cache();
    }
  }

  /// The task's steps are shared with the crew's other threads.
  void add_to_total() {
    const Options options{.beta = 1, .context = {.threads = 3}, .tuning = {.cache_bytes = 2048}};
    const std::vector<Operand> inputs{shared_.a, shared_.b};
    submit(plan_for_output("ij,jk->ik", inputs, total_, options), total_, inputs);
    ++additions_;
  }

  /// A task and a guard each see whole additions only, and the later one no fewer.
  void look_at_total() const {
    AnyTensor copy(DType::float64, total_.extents());
    submit(plan("ik->ik", total_), copy, {total_});
    const int by_task = multiple_in(copy);
    EXPECT_LE(by_task, multiple_in(total_));
  }

  /// How many times a tensor holds the shared product.
  int multiple_in(const AnyTensor& tensor) const {
    const std::vector<double> found = elements_of(tensor);
    std::vector<double> expected = shared_.product;
    const auto largest = std::ranges::max_element(expected);
    const double multiple = found[largest - expected.begin()] / *largest;
    for (double& value : expected) value *= multiple;
    EXPECT_EQ(found, expected);
    return static_cast<int>(multiple);
  }

  const Sample small_{3, 4, 5};
  const Sample shared_{23, 19, 29};
  /// Their results are large enough for the pool, in blocks of two sizes.
  const std::vector<Sample> pooled_{{131, 1, 127}, {127, 1, 137}, {151, 1, 173}};
  AnyTensor total_{DType::float64, {23, 29}};
  std::atomic<int> additions_ = 0;
};

TEST_F(Crowd, WhilePlansAreEvicted) {
  static_assert(thread_count * rounds > 1024);
  run(false);
  EXPECT_EQ(detail::plan_cache().size().plans, 1024U);
}

TEST_F(Crowd, WhileTheCacheIsCleared) { run(true); }

}  // namespace
}  // namespace ricci::test
