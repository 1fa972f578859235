#pragma once

// Tasks run while their caller goes on. One that writes a tensor comes after all earlier tasks that
// touch it, and one that reads it after all that write it. Others may overlap.

#include <cstdint>
#include <exception>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <ricci/core/context.hpp>
#include <ricci/core/device.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/core/scalar.hpp>

namespace ricci {

class AnyTensor;
class Plan;
class SparsePlan;

namespace detail {
struct Node;
}  // namespace detail

/// A task's status only grows, and may skip stages.
enum class TaskStatus : std::uint8_t {
  scheduled,     ///< It waits for earlier tasks, or for a thread.
  started,       ///< It takes memory, and brings its operands to its device.
  input_ready,   ///< It computes.
  output_ready,  ///< It takes the output to where that belongs.
  completed,
  failed,
};

/// In seconds. Transfers may overlap the computation, so the parts can add up to more than `total`.
struct TaskTimes {
  /// From submission to the start.
  double queued = 0;
  /// From the start to the end.
  double total = 0;
  double compute = 0;
  /// The part of `compute` in Contract steps.
  double matmul = 0;
  double transfer_in = 0;
  double transfer_out = 0;
};

/// A shared handle to submitted work, for any thread. The work goes on if every handle is dropped.
class Task {
 public:
  /// A null handle. All but `is_null` throw `Error` on it.
  Task() = default;
  explicit Task(std::shared_ptr<detail::Node> node) : node_(std::move(node)) {}

  bool is_null() const { return node_ == nullptr; }
  /// Where it runs.
  Device device() const;
  /// How far it has come. It never waits.
  TaskStatus status() const;
  /// Whether it has completed or failed. It never waits, and throws no error of the task.
  bool poll() const { return status() >= TaskStatus::completed; }
  /// An estimate that grows from 0 to 1.
  double progress() const;

  /// Returns once the task is over, and throws its error, as every later wait does too. If the
  /// monitor ends the wait, it throws `Interrupted` and the task goes on. It throws `Error`, rather
  /// than hang, if the task cannot start before this thread lets go of a guard.
  void wait(Monitor* monitor = nullptr) const;
  /// The same, but returns false once so many seconds have passed.
  bool wait_for(double seconds, Monitor* monitor = nullptr) const;
  /// Null unless it has failed. This does not count as a wait.
  std::exception_ptr error() const;

  /// Asks it to fail with `Interrupted` as soon as it can. It may still complete.
  void cancel() const;

  /// All are 0 until it is over.
  TaskTimes times() const;

 private:
  friend detail::Node;

  std::shared_ptr<detail::Node> node_;
};

/// What a submission may add to its work.
struct TaskOptions {
  /// For a `Plan`. Without a value, the factors that it was made with.
  std::optional<Scalar> alpha = std::nullopt;
  std::optional<Scalar> beta = std::nullopt;
  /// The task keeps it for as long as it borrows anything, and lets go of it on any thread.
  std::shared_ptr<const void> keep_alive = nullptr;
  /// Tasks that it comes after, and whose errors it shares, whatever tensors they touch.
  std::vector<Task> after = {};
};

/// Runs a plan on its device. Throws at once what `Plan::run` would refuse before it starts.
///
/// The task keeps the plan and every `AnyTensor` alive. It borrows any other tensor, and the
/// allocator and the executor of the plan's context, until it has been waited for. On borrowed
/// device memory it comes after the work that is in the context's stream by now. The context's
/// monitor is not used.
Task submit(const Plan& plan, const Output& output, std::span<const Operand> inputs,
            const TaskOptions& options = {});
inline Task submit(const Plan& plan, const Output& output, std::initializer_list<Operand> inputs,
                   const TaskOptions& options = {}) {
  return submit(plan, output, std::span(inputs.begin(), inputs.size()), options);
}

/// The same for a dense result. The task keeps sparse operands alive too.
Task submit(const SparsePlan& plan, const Output& output, std::span<const Operand> inputs,
            const TaskOptions& options = {});
inline Task submit(const SparsePlan& plan, const Output& output,
                   std::initializer_list<Operand> inputs, const TaskOptions& options = {}) {
  return submit(plan, output, std::span(inputs.begin(), inputs.size()), options);
}

/// The same for a sparse result, which the task assigns to `result`. It borrows that object.
Task submit(const SparsePlan& plan, SparseTensor& result, std::span<const Operand> inputs,
            const TaskOptions& options = {});
inline Task submit(const SparsePlan& plan, SparseTensor& result,
                   std::initializer_list<Operand> inputs, const TaskOptions& options = {}) {
  return submit(plan, result, std::span(inputs.begin(), inputs.size()), options);
}

/// `AnyTensor::place` as a task.
Task submit_placement(const AnyTensor& tensor, Device device, Copies copies = Copies::keep,
                      const TaskOptions& options = {});

/// What a function of the caller's touches.
struct Work {
  Device device = {};
  std::vector<Operand> reads = {};
  /// It writes every element of these, and reads none that it has not written.
  std::vector<Output> writes = {};
  /// It reads and writes these.
  std::vector<Output> updates = {};
  /// Its stream, allocator and executor serve as a plan's do.
  Context context = {};
  /// For the statistics.
  double flops = 0;
  double bytes_moved = 0;
};

/// Runs a function as a task. The function passes the context that it is given to the calls that it
/// makes, or uses a `Hold`. What it throws is the task's error. It cannot wait for another task,
/// and so gets `Error` from a handle that it has not declared and that another task is using.
Task submit(const Work& work, std::function<void(const Context&)> function,
            const TaskOptions& options = {});

/// Waits until all of these are over, and then throws the first one's error, if any failed.
void wait_all(std::span<const Task> tasks, Monitor* monitor = nullptr);
inline void wait_all(std::initializer_list<Task> tasks, Monitor* monitor = nullptr) {
  wait_all(std::span(tasks.begin(), tasks.size()), monitor);
}

/// The same for every task that any thread has submitted, and that nobody has waited for.
void wait_all(Monitor* monitor = nullptr);

/// Cancels every task that is not over. The process does so, and waits, when it exits.
void cancel_all();

}  // namespace ricci
