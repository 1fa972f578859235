#include "runtime/tasks/graph.hpp"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <set>

#include <ricci/core/error.hpp>

#include "device/lease.hpp"
#include "device/per_process.hpp"
#include "device/statistics.hpp"
#include "runtime/tasks/crew.hpp"

namespace ricci::detail {
namespace {

constexpr std::chrono::milliseconds monitor_period{20};

void add_edge(Node& earlier, const Graph::NodePtr& later, bool passes_error) {
  if (earlier.over) {
    if (passes_error && !later->error) later->error = earlier.error;
  } else if (!earlier.edges.empty() && earlier.edges.back().later == later) {
    earlier.edges.back().passes_error |= passes_error;
  } else {
    earlier.edges.push_back({later, passes_error});
    ++later->blockers;
  }
}

bool in_conflict(const Node& left, const Node& right) {
  return std::ranges::any_of(left.claims, [&](const Claim& claim) {
    return std::ranges::any_of(right.claims,
                               [&](const Claim& other) { return claim.conflicts_with(other); });
  });
}

/// After a failure these stay in the ledger, for later readers to find, until it is collected.
bool outlasts_failure(const Claim& claim) { return claim.borrowed && claim.writes; }

void start(Node& task) { crew_of(task.device).post(task.number, std::move(task.job)); }

}  // namespace

Graph& graph() {
  static auto* const instance = new Graph;
  return *instance;
}

/// Made at load time, so that no `fork` can catch another thread halfway through making it.
[[maybe_unused]] const Graph& graph_made_at_load = graph();

Graph::Lock Graph::lock() {
  Lock lock(mutex_);
  if (generation_ != process_generation()) recover_from_fork();
  return lock;
}

/// The threads that were to run the tasks are gone, and what the tasks own may be in any state. It
/// is left as it is, but for the handles, which are the child's to use.
void Graph::recover_from_fork() {
  struct Remains {
    std::vector<NodePtr> tasks;
    std::condition_variable_any* changed = nullptr;
  };
  generation_ = process_generation();
  auto& remains = per_process<Remains>();
  remains.changed = std::exchange(changed_, new std::condition_variable_any);
  const auto error =
      std::make_exception_ptr(Error("the task was not over when this process was forked"));
  for (const auto& [number, task] : std::exchange(open_, {})) {
    remains.tasks.push_back(task);
    if (task->over) continue;
    task->over = true;
    task->error = error;
    task->edges.clear();
    if (task->payload) Node::release(*task->payload, error);
  }
  std::erase_if(turns_, [](const NodePtr& turn) { return turn->thread != forking_thread(); });
  for (const NodePtr& turn : turns_) turn->edges.clear();
  ledger_ = {};
  waits_.clear();
  started_ = 0;
}

/// A task must not run on while the libraries and the objects that it uses are destroyed.
void Graph::wind_down() {
  cancel_all();
  Lock held = lock();
  changed_->wait(held, [&] { return started_ <= (Node::current() != nullptr ? 1 : 0); });
}

void Graph::submit(const NodePtr& task, std::span<const Task> after) {
  // Handlers run in the reverse order of their making, and CUDA's may be made after the first task.
  static std::atomic<bool> winds_down[2];
  if (!winds_down[task->device.is_cpu() ? 0 : 1].exchange(true)) {
    std::atexit([] { graph().wind_down(); });
  }
  for (const Task& earlier : after) Node::of(earlier);
  crew_of(task->device);  // The first call allocates.
  Crew::Job job = Crew::make_job([this, task] { execute(task); });
  device::count_submission(task->device);

  Lock held = lock();
  try {
    enter(task, after);
  } catch (...) {
    // The edges that `enter` has added now lead to what looks like a turn that has ended.
    open_.erase(task->number);
    task->is_task = false;
    task->over = true;
    held.unlock();
    task->payload = nullptr;
    task->keep_alive = nullptr;
    device::count_failure(task->device);
    throw;
  }
  task->job = std::move(job);
  for (const auto& [storage, use] : task->payload->handles) {
    storage->add_task();
    if (use.rehomes()) storage->set_home(task->device);
  }
  if (task->blockers > 0) return;
  ++started_;
  held.unlock();
  start(*task);
}

void Graph::enter(const NodePtr& task, std::span<const Task> after) {
  task->number = ++count_;
  task->submitted = Node::Clock::now();
  open_.emplace_hint(open_.end(), task->number, task);
  for (const Task& earlier : after) add_edge(*Node::of(earlier), task, true);
  for (const NodePtr& turn : turns_) {
    if (in_conflict(*turn, *task)) add_edge(*turn, task, false);
  }
  for (const Claim& claim : task->claims) {
    ledger_.for_each_conflict(claim,
                              [&](Node& earlier, bool wrote) { add_edge(earlier, task, wrote); });
  }
  ledger_.add(*task);
}

void Graph::execute(const NodePtr& task) {
  // With no blocker left, nobody else touches the error.
  std::exception_ptr error = task->run(task->error);

  // What it owns goes first, so that whoever sees it over finds that gone.
  Lock held = lock();
  std::unique_ptr<Payload> payload = std::move(task->payload);
  std::shared_ptr<const void> keep_alive;
  if (!error || std::ranges::none_of(task->claims, outlasts_failure)) {
    keep_alive = std::move(task->keep_alive);
  }
  held.unlock();
  Node::release(*payload, error);
  if (error) {
    device::count_failure(task->device);
  } else {
    device::count_completion(task->device, payload->flops, payload->bytes_moved, task->times.total);
    task->progress = 1;
  }
  payload = nullptr;
  keep_alive = nullptr;

  held.lock();
  for (const Claim& claim : task->claims) {
    if (!error || !outlasts_failure(claim)) ledger_.remove(claim, *task);
  }
  if (!error) open_.erase(task->number);
  task->error = std::move(error);
  --started_;
  conclude(*task, held);
}

void Graph::conclude(Node& node, Lock& lock) {
  node.over = true;
  std::vector<Node::Edge> edges = std::exchange(node.edges, {});
  for (auto& [later, passes_error] : edges) {
    if (passes_error && !later->error) later->error = node.error;
    if (--later->blockers == 0 && later->is_task) {
      ++started_;
    } else {
      later = nullptr;
    }
  }
  changed_->notify_all();
  lock.unlock();
  for (const Node::Edge& edge : edges) {
    if (edge.later) start(*edge.later);
  }
}

/// Follows what cannot go on before this thread does: what comes after its turns, and after the
/// turns of every thread that waits for any of that.
bool Graph::waits_for_this_thread(const Node& node) const {
  std::set<const Node*> stuck;
  std::vector<const Node*> fresh;
  const auto add_turns_of = [&](std::thread::id thread) {
    for (const NodePtr& turn : turns_) {
      if (turn->thread != thread || turn.get() == &node) continue;
      if (stuck.insert(turn.get()).second) fresh.push_back(turn.get());
    }
  };
  add_turns_of(std::this_thread::get_id());
  while (!fresh.empty()) {
    const Node* const next = fresh.back();
    fresh.pop_back();
    if (next == &node) return true;
    for (const auto& [thread, awaited] : waits_) {
      if (awaited == next) add_turns_of(thread);
    }
    for (const Node::Edge& edge : next->edges) {
      const Node* const later = edge.later.get();
      if (!later->over && stuck.insert(later).second) fresh.push_back(later);
    }
  }
  return false;
}

template <class Done>
bool Graph::block(Lock& lock, const Node& node, Progress& progress, Deadline deadline, Done done) {
  if (done()) return true;
  const std::pair own(std::this_thread::get_id(), &node);
  if (!deadline) {
    if (Node::current() != nullptr) {
      throw Error(
          "a task cannot wait for another; declare the tensors that it uses, or use `after`");
    }
    if (waits_for_this_thread(node)) {
      throw Error(
          "this would wait for ever for a task that cannot start while this thread holds a guard "
          "on one of its tensors; let go of the guard first");
    }
  }
  const device::Lease::Pause pause;
  if (!deadline && std::ranges::count(turns_, own.first, &Node::thread) > 0) waits_.push_back(own);
  lock.unlock();
  for (bool late = false; !late && !progress.cancelled();) {
    const auto tick = Node::Clock::now() + monitor_period;
    late = deadline && *deadline <= tick;
    const std::scoped_lock again(mutex_);
    if (!deadline && !progress.is_watched()) changed_->wait(mutex_, done);
    if (changed_->wait_until(mutex_, late ? *deadline : tick, done)) break;
    mutex_.unlock();
    progress.report(0);
    mutex_.lock();
  }
  lock.lock();
  std::erase(waits_, own);
  if (progress.cancelled()) throw Interrupted();
  return done();
}

void Graph::begin_turn(const NodePtr& turn, Monitor* monitor) {
  Lock held = lock();
  turn->thread = std::this_thread::get_id();
  turns_.push_back(turn);
  try {
    for (const Claim& claim : turn->claims) {
      ledger_.for_each_conflict(claim,
                                [&](Node& earlier, bool) { add_edge(earlier, turn, false); });
    }
    Progress progress(monitor);
    block(held, *turn, progress, {}, [&] { return turn->blockers == 0; });
  } catch (...) {
    held.unlock();
    end_turn(*turn);
    throw;
  }
}

void Graph::end_turn(Node& turn) noexcept {
  Lock held = lock();
  std::erase_if(turns_, [&](const NodePtr& other) { return other.get() == &turn; });
  turn.over = true;
  if (!turn.edges.empty()) conclude(turn, held);
}

bool Graph::wait(Node& task, Progress& progress, Deadline deadline) {
  Lock held = lock();
  return block(held, task, progress, deadline, [&] { return task.over; });
}

std::exception_ptr Graph::collect(Node& task) {
  std::shared_ptr<const void> keep_alive;
  const Lock held = lock();
  if (open_.erase(task.number) > 0) {
    for (const Claim& claim : task.claims) ledger_.remove(claim, task);
    keep_alive = std::move(task.keep_alive);
  }
  return task.error;
}

bool Graph::is_over(const Node& task) {
  const Lock held = lock();
  return task.over;
}

Graph::NodePtr Graph::open_task(std::uint64_t below) {
  const Lock held = lock();
  const auto next = open_.lower_bound(below);
  return next != open_.begin() ? std::prev(next)->second : nullptr;
}

}  // namespace ricci::detail
