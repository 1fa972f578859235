#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <string_view>
#include <thread>

#include <ricci/core/context.hpp>

namespace ricci::test {

/// Grants any number of workers without a thread, by running them one after another.
class SerialExecutor final : public Executor {
 public:
  enum class Order : std::uint8_t { forward, reverse, first_only };

  explicit SerialExecutor(Order order) : order_(order) {}

  void run(int workers, Work work, void* state) override {
    most_workers_ = std::max(most_workers_, workers);
    const int granted = order_ == Order::first_only ? 1 : workers;
    for (int i = 0; i < granted; ++i) work(state, order_ == Order::reverse ? granted - 1 - i : i);
  }

  /// The most workers that were ever asked for at once.
  int most_workers() const { return most_workers_; }

 private:
  Order order_;
  int most_workers_ = 0;
};

/// Runs all chunks on the caller, after a pause that makes a report to the monitor fall due.
class SlowExecutor final : public Executor {
 public:
  void run(int /*workers*/, Work work, void* state) override {
    std::this_thread::sleep_for(std::chrono::milliseconds(45));
    work(state, 0);
    ++loops_;
  }

  /// The parallel loops that have ended.
  int loops() const { return loops_; }

 private:
  int loops_ = 0;
};

inline SerialExecutor forward_executor(SerialExecutor::Order::forward);
inline SerialExecutor reverse_executor(SerialExecutor::Order::reverse);
inline SerialExecutor first_only_executor(SerialExecutor::Order::first_only);

inline std::string_view executor_name(const Executor* executor) {
  if (executor == &forward_executor) return "forward";
  if (executor == &reverse_executor) return "reverse";
  if (executor == &first_only_executor) return "first only";
  return executor == nullptr ? "default" : "the test's own";
}

}  // namespace ricci::test
