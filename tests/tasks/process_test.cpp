// Tasks when the process forks or ends.

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <thread>

#include "fixtures.hpp"
#include "support/child.hpp"

namespace ricci::test {
namespace {

TEST_F(Tasks, AForkedChildLosesThemAndRunsItsOwn) {
  const Matrix a(3, 3);
  AnyTensor input(a);
  AnyTensor output(a);
  submit(matmul(a, a), output, {a, a}).wait();
  Gate gate;
  gate.task({.updates = {output}});
  const Task pending = submit(matmul(a, a), output, {input, input});
  gate.await_arrivals();
  const auto in_child = [&] {
    if (!refuses("forked", [&] { pending.wait(); })) return 1;
    if (!refuses("forked", [&] { values_of(output); })) return 2;
    wait_all();
    submit(matmul(a, a, {.alpha = 2}), output, {input, input});
    submit(matmul(a, a), input, {output, a});
    return values_of(input) == product(product(a, a, 2), a).values ? 0 : 3;
  };
  EXPECT_EQ(status_of_child(in_child), 0);
  gate.open();
  EXPECT_EQ(values_of(output), product(a, a).values);
}

void exit_with_tasks_in_flight() {
  static std::atomic<int> stage = 0;
  // This runs after the handler that the first submission makes.
  std::atexit([] { _exit(stage); });
  static AnyTensor x(DType::int8, {1});
  submit({.updates = {x}}, [](const Context& context) {
    stage = 1;
    while (context.monitor->keep_going(0)) std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    stage = 2;
  });
  submit({.updates = {x}}, [](const Context& /*context*/) { stage = 3; });
  while (stage == 0) std::this_thread::yield();
  std::exit(0);
}

TEST(TasksDeathTest, ExitStopsWhatRunsAndStartsNoMore) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_tasks_in_flight(), testing::ExitedWithCode(2), "");
}

}  // namespace
}  // namespace ricci::test
