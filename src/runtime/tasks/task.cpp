#include <ricci/runtime/task.hpp>

#include <algorithm>
#include <cmath>

#include <ricci/core/error.hpp>

#include "runtime/tasks/graph.hpp"

namespace ricci {
namespace {

using detail::graph;
using detail::Node;

/// Longer than any process runs, and short enough for the clock.
constexpr double longest_wait = 1e9;

/// From `newest` back to the oldest. It makes no list, since a caller whose wait failed for a lack
/// of memory would free what the tasks have borrowed.
template <class Visit>
void for_each_open_task(std::shared_ptr<Node> newest, Visit visit) {
  for (; newest; newest = graph().open_task(newest->number)) visit(*newest);
}

}  // namespace

Device Task::device() const { return Node::of(*this)->device; }

TaskStatus Task::status() const {
  const Node& node = *Node::of(*this);
  if (!graph().is_over(node)) return node.stage;
  return node.error ? TaskStatus::failed : TaskStatus::completed;
}

double Task::progress() const { return Node::of(*this)->progress; }

void Task::wait(Monitor* monitor) const { wait_all(std::span(this, 1), monitor); }

bool Task::wait_for(double seconds, Monitor* monitor) const {
  if (std::isnan(seconds)) throw Error("Task: the time to wait is not a number");
  if (seconds < longest_wait) {
    const std::chrono::duration<double> span(std::max(seconds, 0.0));
    const auto deadline = Node::Clock::now() + duration_cast<Node::Clock::duration>(span);
    Progress progress(monitor);
    if (!graph().wait(*Node::of(*this), progress, deadline)) return false;
  }
  wait(monitor);
  return true;
}

std::exception_ptr Task::error() const { return poll() ? Node::of(*this)->error : nullptr; }

void Task::cancel() const { Node::of(*this)->cancelled = true; }

TaskTimes Task::times() const { return poll() ? Node::of(*this)->times : TaskTimes(); }

void wait_all(std::span<const Task> tasks, Monitor* monitor) {
  for (const Task& task : tasks) Node::of(task);
  Progress progress(monitor);
  // The newest first, so that a wait that could never end is refused before any other begins.
  for (std::size_t i = tasks.size(); i-- > 0;) graph().wait(*Node::of(tasks[i]), progress);
  std::exception_ptr first;
  for (const Task& task : tasks) {
    const std::exception_ptr error = graph().collect(*Node::of(task));
    if (!first) first = error;
  }
  if (first) std::rethrow_exception(first);
}

void wait_all(Monitor* monitor) {
  const std::shared_ptr<Node> newest = graph().open_task();
  Progress progress(monitor);
  for_each_open_task(newest, [&](Node& task) { graph().wait(task, progress); });
  std::exception_ptr first;
  for_each_open_task(newest, [&](Node& task) {
    if (const std::exception_ptr error = graph().collect(task)) first = error;
  });
  if (first) std::rethrow_exception(first);
}

void cancel_all() {
  for_each_open_task(graph().open_task(), [](Node& task) { task.cancelled = true; });
}

}  // namespace ricci
