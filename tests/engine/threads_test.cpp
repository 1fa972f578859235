#include <gmock/gmock.h>
#include <omp.h>

#include <cstddef>
#include <cstdint>
#include <future>
#include <map>
#include <thread>
#include <vector>

#include <ricci/core/error.hpp>

#include "device/registry.hpp"
#include "device/resources.hpp"
#include "support/child.hpp"
#include "support/executors.hpp"
#include "support/impatient.hpp"
#include "verify.hpp"

namespace ricci::test {
namespace {

/// A call of several steps that runs on three threads.
Case threaded_case() {
  Case call = plain_case(problem_of({"ij", "jk", "k"}, "ki", {{'i', 90}, {'j', 80}, {'k', 110}}),
                         DType::float64);
  call.options.tuning.cache_bytes = 4096;
  call.options.context.threads = 3;
  return call;
}

/// Copies of `threaded_case()`, each with its own values, for callers on several threads.
class Callers {
 public:
  static constexpr int count = 4;

  Callers() {
    Random random(9);
    for (int i = 0; i < count; ++i) {
      calls_.push_back(threaded_case());
      fill(calls_.back(), Numbers::whole, random);
      oracles_.emplace_back(calls_.back());
    }
  }

  const Case& call(int caller) const { return calls_[static_cast<std::size_t>(caller)]; }

  void run(int caller, const Plan& plan) const {
    fill_elements(call(caller).output, nan_byte);
    call(caller).run(plan);
    EXPECT_TRUE(oracles_[static_cast<std::size_t>(caller)].accepts(call(caller).output));
  }

  template <class Work>
  static void on_threads(Work work) {
    std::vector<std::thread> threads;
    threads.reserve(count);
    for (int caller = 0; caller < count; ++caller) threads.emplace_back(work, caller);
    for (std::thread& thread : threads) thread.join();
  }

 private:
  std::vector<Case> calls_;
  std::vector<Oracle> oracles_;
};

TEST_IF(on_cpu(), Threads, TheContextsExecutorGetsTheWork) {
  SerialExecutor executor(SerialExecutor::Order::reverse);
  Case call = threaded_case();
  call.options.context.executor = &executor;
  EXPECT_TRUE(computes(call));
  EXPECT_EQ(executor.most_workers(), 3);
}

TEST(Threads, ManyRunOnePlan) {
  const Callers callers;
  const Plan plan = callers.call(0).plan();
  Callers::on_threads([&](int caller) {
    for (int round = 0; round < 20; ++round) callers.run(caller, plan);
  });
}

TEST(Threads, ManyPlanAtOnce) {
  const Callers callers;
  Callers::on_threads([&](int caller) {
    Case call = callers.call(caller);
    for (std::uint16_t round = 0; round < 20; ++round) {
      if (round % 7 == caller) clear_plan_cache();
      call.options.tuning.runner_up = round;
      callers.run(caller, call.plan());
    }
  });
}

// Copies go in and out through each thread's own stream, which alone is waited for. So a step that
// strays into another stream races with them.
TEST_IF(!on_cpu(), Threads, EachQueuesInItsOwnStream) {
  const std::vector<Tuning> tunings = forced_tunings();
  for_each_seed(40, [&](Random& random) {
    std::vector<Case> calls(12);
    for (Case& call : calls) {
      call = random_case(random);
      force(call.options.tuning, tunings[random.below(tunings.size())]);
    }
    std::vector<std::future<testing::AssertionResult>> results(calls.size());
    for (std::size_t i = 0; i < calls.size(); ++i) {
      results[i] = std::async(std::launch::async, [&call = calls[i]] {
        const device::OwnStream stream(device::driver_of(target_device()));
        call.options.context.stream = stream.get();
        call.options.context.executor = nullptr;
        const Oracle oracle(call);
        const Plan plan = call.plan();
        call.run(plan);
        return oracle.accepts(call.output) << call.describe() << plan.explain();
      });
    }
    for (auto& future : results) {
      testing::AssertionResult result = future.get();
      if (!result) return result;
    }
    return testing::AssertionSuccess();
  });
}

TEST_IF(on_cpu(), Threads, InsideACallersOpenMPRegion) {
  const Callers callers;
  const int levels = omp_get_max_active_levels();
  for (const int allowed : {1, 2}) {
    omp_set_max_active_levels(allowed);
#pragma omp parallel for num_threads(Callers::count)
    for (int caller = 0; caller < Callers::count; ++caller) {
      callers.run(caller, callers.call(caller).plan());
    }
    // The rest of the team never joins this call.
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) callers.run(0, callers.call(0).plan());
  }
  omp_set_max_active_levels(levels);
}

TEST_IF(on_cpu(), Threads, BeforeInAndAfterAForkedChild) {
  ASSERT_TRUE(computes(threaded_case()));
  EXPECT_EQ(status_of_child([] { return computes(threaded_case()) ? 0 : 1; }), 0);
  EXPECT_TRUE(computes(threaded_case()));
}

// Sliding windows make each of these last a minute or more in little memory.
TEST_IF(on_cpu(), Threads, AMonitorStopsALongRun) {
  const std::map<char, Index> extents{{'i', 96}, {'j', 80}, {'x', 9000}, {'y', 9001}, {'z', 9002}};
  for (const Problem& problem :
       {problem_of({"xyi", "xyj"}, "ij", extents), problem_of({"xyz", "xyz"}, "", extents),
        problem_of({"xyz"}, "z", extents)}) {
    for (const int threads : {1, 2}) {
      Case call;
      call.problem = problem;
      for (const Term& term : problem.inputs) {
        call.inputs.push_back(reserve(strided(DType::float64, problem.shape_of(term), {3, 2, 1})));
      }
      call.output = allocate_output(row_major(DType::float64, problem.shape_of(problem.output)));
      Impatient monitor(2);
      call.options.context = {.monitor = &monitor, .threads = threads};
      EXPECT_THROW(call.run(call.plan()), Interrupted) << call.describe();
      ASSERT_EQ(monitor.heard().size(), 2U);
      EXPECT_GE(monitor.heard()[1], monitor.heard()[0]);
    }
  }
  EXPECT_TRUE(computes(threaded_case()));
}

// Each shape leaves another side short: none, the result, all but the batch, and the sum.
TEST_IF(on_cpu(), Threads, ShareLargeStepsAmong64Cores) {
  for (const Problem& problem :
       {problem_of({"ik", "kj"}, "ij", {{'i', 1500}, {'j', 1700}, {'k', 1300}}),
        problem_of({"ik", "kj"}, "ij", {{'i', 24}, {'j', 30}, {'k', 900001}}),
        problem_of({"k", "k"}, "", {{'k', 40000003}}),
        problem_of({"bik", "bkj"}, "bij", {{'b', 700001}, {'i', 3}, {'j', 4}, {'k', 5}}),
        problem_of({"akc", "kb"}, "cba", {{'a', 1100}, {'b', 7}, {'c', 1300}, {'k', 9}})}) {
    Case call;
    call.problem = problem;
    for (const Term& input : problem.inputs) {
      call.inputs.push_back(reserve(row_major(DType::float64, problem.shape_of(input))));
    }
    call.output = reserve(row_major(DType::float64, problem.shape_of(problem.output)));
    call.options.context.threads = 64;
    const std::string explanation = call.plan().explain();
    EXPECT_THAT(explanation, testing::ContainsRegex(", (5[6-9]|6[0-4]) threads"));
  }
}

}  // namespace
}  // namespace ricci::test
