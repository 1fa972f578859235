#pragma once

#include <condition_variable>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "core/fork_safe_mutex.hpp"
#include "core/progress.hpp"
#include "runtime/tasks/ledger.hpp"
#include "runtime/tasks/node.hpp"

namespace ricci::detail {

/// The order of the process's tasks and turns. A node starts when the earlier ones that conflict
/// with it are over, but turns do not wait for each other. Nothing of the caller's, neither a
/// monitor nor a destructor, runs under its lock.
///
/// A submission takes all the memory that the graph needs for a task. So a lack of memory cannot
/// keep a task from starting or from ending, nor end the wait of a thread that has no turn.
class Graph {
 public:
  using NodePtr = std::shared_ptr<Node>;
  using Deadline = std::optional<Node::Clock::time_point>;

  /// If it throws, the task will not run.
  void submit(const NodePtr& task, std::span<const Task> after);

  /// Returns when the turn may start. If it throws, the turn has ended.
  void begin_turn(const NodePtr& turn, Monitor* monitor);
  void end_turn(Node& turn) noexcept;

  /// Returns whether the task is over. Throws `Interrupted`, and `Error` if it never would be.
  bool wait(Node& task, Progress& progress, Deadline deadline = {});
  /// The error of a task that is over. What it has borrowed is the caller's again.
  std::exception_ptr collect(Node& task);
  /// Nothing of a task that is over changes any more.
  bool is_over(const Node& task);
  /// The newest task below a number that is not over, or has failed and has not been collected.
  /// Null if there is none.
  NodePtr open_task(std::uint64_t below = std::numeric_limits<std::uint64_t>::max());

 private:
  using Mutex = ForkSafeMutex<Graph>;
  using Lock = std::unique_lock<Mutex>;

  Lock lock();
  void recover_from_fork();
  void wind_down();

  /// Puts a task behind all that it must follow. If it throws, only edges lead to the task.
  void enter(const NodePtr& task, std::span<const Task> after);
  void execute(const NodePtr& task);
  /// Ends a node, lets go of the lock, and starts the tasks that have waited only for that.
  void conclude(Node& node, Lock& lock);

  template <class Done>
  bool block(Lock& lock, const Node& node, Progress& progress, Deadline deadline, Done done);
  bool waits_for_this_thread(const Node& node) const;

  Mutex mutex_;
  int generation_ = 1;
  /// On the heap, since a forked child needs a new one.
  std::condition_variable_any* changed_ = new std::condition_variable_any;
  Ledger ledger_;
  std::uint64_t count_ = 0;
  std::map<std::uint64_t, NodePtr> open_;
  std::vector<NodePtr> turns_;
  /// The threads with turns that wait with no deadline, and for what.
  std::vector<std::pair<std::thread::id, const Node*>> waits_;
  /// The tasks that have been given to a crew and are not over.
  int started_ = 0;
};

Graph& graph();

}  // namespace ricci::detail
