#pragma once

#include <cstddef>

#include <ricci/core/device.hpp>

namespace ricci {

/// A source of host memory for results and workspaces.
class Allocator {
 public:
  /// Every block starts on a cache line.
  static constexpr std::size_t alignment = 64;

  virtual ~Allocator() = default;
  /// Throws `std::bad_alloc` when there is no room.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void deallocate(void* block, std::size_t bytes) noexcept = 0;
};

/// Ricci's own allocator, which is thread-safe. It keeps freed blocks of 128 KiB and more for
/// reuse, up to 1 GiB or an eighth of the machine's memory, whichever is less.
Allocator& default_allocator();

/// The bytes that `default_allocator()` keeps for reuse.
std::size_t pooled_bytes();

/// Gives pooled blocks back to the system, oldest first, until at most `keep_bytes` remain.
void release_pooled_memory(std::size_t keep_bytes = 0);

/// A source of threads.
class Executor {
 public:
  using Work = void (*)(void* state, int worker) noexcept;

  virtual ~Executor() = default;
  /// Calls `work(state, 0)` on the calling thread, and `work(state, w)` at most once for each other
  /// `w < workers` on any thread, then waits for them. Worker 0 can finish the job alone.
  virtual void run(int workers, Work work, void* state) = 0;
};

/// Watches a long run, from the calling thread, some tens of times a second.
class Monitor {
 public:
  virtual ~Monitor() = default;
  /// `done` grows from 0 to 1. Returning false ends the run with `Interrupted`.
  virtual bool keep_going(double done) noexcept = 0;
};

/// The surroundings of one run. It borrows what it points to, and null means Ricci's default.
struct Context {
  /// On a GPU, the `cudaStream_t` that the work is queued in. The CPU has none.
  void* stream = nullptr;
  Allocator* allocator = nullptr;
  Executor* executor = nullptr;
  Monitor* monitor = nullptr;
  /// The thread count to plan for; 0 means `num_threads()`.
  int threads = 0;
};

/// Sets the thread count of later plans, for the whole process. 0 restores the default, which
/// follows `OMP_NUM_THREADS` and the CPU affinity. Throws `Error` for a count out of range.
void set_num_threads(int count);
/// The thread count of a plan whose context names none.
int num_threads();
/// The thread count of a plan that is made in this context.
inline int threads_of(const Context& context) {
  return context.threads != 0 ? context.threads : num_threads();
}

}  // namespace ricci
