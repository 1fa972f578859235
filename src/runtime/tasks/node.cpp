#include "runtime/tasks/node.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include <ricci/core/error.hpp>

#include "device/spare_stream.hpp"
#include "runtime/tasks/crew.hpp"

namespace ricci::detail {
namespace {

constinit thread_local Node* running = nullptr;

/// Its handles' values decide now, since a function need not touch all that it declares.
void check_handles(const HandleUses& handles) {
  for (const auto& [storage, use] : handles) {
    if (use.needs_values()) storage->throw_failure();
  }
  for (const auto& [storage, use] : handles) {
    if (!use.needs_values()) storage->set_failure(nullptr);
  }
}

/// `Interrupted`, or `std::bad_alloc` if there is no room for its message.
std::exception_ptr interruption() {
  try {
    throw Interrupted();
  } catch (...) {
    return std::current_exception();
  }
}

/// Returns when the function's work is done, in its stream too.
void call(Node& node, const Payload& payload) {
  check_handles(payload.handles);
  if (payload.entry.mark) payload.entry.mark->synchronize();
  Context context = payload.context;
  context.monitor = &node;
  context.stream = nullptr;
  if (context.executor == nullptr) context.executor = &crew_of(Device::cpu());
  if (node.device.is_cpu()) return payload.function(context);

  const device::SpareStream stream(node.device);
  context.stream = stream.get();
  try {
    payload.function(context);
  } catch (...) {
    try {
      stream.synchronize();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first error says more.
    }
    throw;
  }
  stream.synchronize();
}

}  // namespace

std::vector<Claim> claims_of(const HandleUses& uses) {
  std::vector<Claim> claims;
  for (const auto& [storage, use] : uses) {
    const std::byte* const own = storage->address();
    for (const std::byte* const address : {own, storage->wrapped_address()}) {
      if (address == nullptr || storage->bytes() == 0) continue;
      const auto begin = reinterpret_cast<std::uintptr_t>(address);
      claims.push_back({.begin = begin,
                        .end = begin + storage->bytes(),
                        .reads = use.needs_values(),
                        .writes = use.writes,
                        .exclusive = use.is_exclusive()});
    }
  }
  return claims;
}

const std::shared_ptr<Node>& Node::of(const Task& task) {
  if (task.is_null()) throw Error("Task: the handle is null, or has been moved from");
  return task.node_;
}

Node* Node::current() { return running; }

bool Node::keep_going(double done) noexcept {
  if (done > progress.load(std::memory_order_relaxed)) progress = std::min(done, 1.0);
  return !cancelled;
}

std::exception_ptr Node::run(std::exception_ptr inherited) {
  const Clock::time_point start = Clock::now();
  times.queued = std::chrono::duration<double>(start - submitted).count();
  if (inherited) return inherited;
  if (cancelled) return interruption();
  reach(TaskStatus::started);
  Node* const outer = std::exchange(running, this);
  std::exception_ptr thrown;
  try {
    call(*this, *payload);
  } catch (...) {
    thrown = std::current_exception();
  }
  running = outer;
  times.total = seconds_since(start);
  if (!runs_one_plan)
    times.compute = std::max(0.0, times.total - times.transfer_in - times.transfer_out);
  times.matmul = std::min(times.matmul, times.compute);
  return thrown;
}

void Node::release(Payload& payload, const std::exception_ptr& failure) {
  for (const auto& [storage, use] : payload.handles) {
    if (failure && use.writes) storage->set_failure(failure);
    storage->remove_task();
  }
}

}  // namespace ricci::detail
