#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include <ricci/runtime/task.hpp>

#include "runtime/residency/handle_uses.hpp"
#include "runtime/tasks/crew.hpp"

namespace ricci::detail {

/// The addresses from `begin` up to `end`, which a node touches. One address space holds the memory
/// of the host and of every GPU.
struct Claim {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  /// Whether its result depends on what is there.
  bool reads = false;
  bool writes = false;
  bool exclusive = false;
  /// Whether it is no handle's, so that only the graph can remember a failed write.
  bool borrowed = false;

  bool conflicts_with(const Claim& other) const {
    return (exclusive || other.exclusive) && begin < other.end && other.begin < end;
  }
};

/// Those of whole handles.
std::vector<Claim> claims_of(const HandleUses& uses);

/// What a task owns until it has run.
struct Payload {
  std::function<void(const Context&)> function;
  HandleUses handles;
  Context context;
  /// The end of the caller's work on borrowed device memory.
  device::Queued entry;
  double flops = 0;
  double bytes_moved = 0;
};

/// A task, or a `Turn`. What is not atomic belongs to the graph's lock, unless a comment says more.
struct Node final : Monitor {
  using Clock = std::chrono::steady_clock;

  struct Edge {
    std::shared_ptr<Node> later;
    bool passes_error;
  };

  static const std::shared_ptr<Node>& of(const Task& task);

  /// The task that this thread is running, or null.
  static Node* current();

  /// Runs the task on this thread, and returns its error or null.
  std::exception_ptr run(std::exception_ptr inherited);
  /// Lets go of the payload's handles. A failure stays with those that were to be written.
  static void release(Payload& payload, const std::exception_ptr& failure);

  bool keep_going(double done) noexcept override;
  void reach(TaskStatus next) {
    if (next > stage.load()) stage = next;
  }

  // These do not change once it is in the graph.

  Device device;
  bool is_task = false;
  /// Then it measures `times.compute`, which is otherwise what the transfers leave.
  bool runs_one_plan = false;
  /// That of a turn.
  std::thread::id thread;
  std::vector<Claim> claims;
  std::uint64_t number = 0;
  Clock::time_point submitted;

  /// The earlier nodes that it waits for.
  int blockers = 0;
  std::vector<Edge> edges;
  bool over = false;
  /// Before it is over, the error that it has inherited.
  std::exception_ptr error;
  std::shared_ptr<const void> keep_alive;
  /// What runs it, for the thread that finds it free of blockers to post.
  Crew::Job job;
  /// Only the thread that runs the task changes these two, until it is over.
  std::unique_ptr<Payload> payload;
  TaskTimes times;

  std::atomic<TaskStatus> stage = TaskStatus::scheduled;
  std::atomic<double> progress = 0;
  std::atomic<bool> cancelled = false;
};

inline double seconds_since(Node::Clock::time_point start) {
  return std::chrono::duration<double>(Node::Clock::now() - start).count();
}

}  // namespace ricci::detail
