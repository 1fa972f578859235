#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include <ricci/core/context.hpp>

namespace ricci::detail {

/// The threads that run one device's tasks. They start when they are needed, and never end.
///
/// The host's crew is also the executor of every task: a step takes the threads that have no task
/// of their own. So one large task gets all the cores, many small ones get one each, and no mix of
/// them gets more than `num_threads()`.
class Crew final : public Executor {
 public:
  using Queue = std::map<std::uint64_t, std::function<void()>>;
  /// A function with its room in a queue, so that posting it cannot fail.
  using Job = Queue::node_type;

  explicit Crew(Device device) : device_(device) {}

  /// The function throws nothing.
  static Job make_job(std::function<void()> function);
  /// Jobs start in the order of their numbers.
  void post(std::uint64_t number, Job job) noexcept;

  void run(int workers, Work work, void* state) override;

 private:
  struct Region {
    Work work;
    void* state;
    int workers;
    int next = 1;
    std::atomic<int> helpers = 0;
  };

  int limit() const;
  /// Wakes or starts threads for what has been added.
  void summon(int count) noexcept;
  void serve();
  void help(std::unique_lock<std::mutex>& lock);

  const Device device_;
  std::mutex mutex_;
  std::condition_variable wanted_;
  std::condition_variable helped_;
  Queue jobs_;
  /// Those that have room for a helper.
  std::vector<Region*> regions_;
  int threads_ = 0;
  int busy_ = 0;
  std::atomic<std::uint64_t> additions_ = 0;
};

Crew& crew_of(Device device);

}  // namespace ricci::detail
