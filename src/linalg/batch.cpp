#include "linalg/batch.hpp"

#include <omp.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <mutex>
#include <thread>

#include <ricci/core/error.hpp>
#include <ricci/core/operators.hpp>

#include "core/fork_safe_mutex.hpp"
#include "core/memory.hpp"
#include "core/rounding.hpp"
#include "core/threads.hpp"

namespace ricci::decompositions {
namespace {

// Work is counted as rows * columns * rank.

/// What a call costs however small its matrix.
constexpr Index call_work = 200;
/// Enough to pay for waking a thread.
constexpr Index chunk_work = 10'000;
/// From here on, LAPACK's own threads gain more than their barriers cost.
constexpr Index threaded_work = Index{1} << 25;
/// OpenBLAS has buffers for a fixed number of callers, and ends the process when they run out.
constexpr int max_callers = 32;

/// Sets the threads of a LAPACK that is built on OpenMP, for the calling thread and one scope.
/// OpenBLAS would wait for ever for a thread that it counted on and was not granted.
class LapackThreads {
 public:
  explicit LapackThreads(int count) {
    omp_set_dynamic(0);
    omp_set_num_threads(omp_get_max_active_levels() > 0 ? std::min(count, omp_get_thread_limit())
                                                        : 1);
  }
  LapackThreads(const LapackThreads&) = delete;
  LapackThreads& operator=(const LapackThreads&) = delete;
  ~LapackThreads() {
    omp_set_num_threads(count_);
    omp_set_dynamic(dynamic_);
  }

 private:
  int count_ = omp_get_max_threads();
  int dynamic_ = omp_get_dynamic();
};

/// OpenBLAS keeps its thread count in a global, so such calls take turns. Inside a parallel region
/// it would use one thread, and round otherwise, so there the call is made from a new thread.
void run_threaded(int threads, const MatrixJob& job, Index matrix, const detail::LapackCall& call) {
  ForkSafeMutex<LapackThreads> mutex;
  const std::scoped_lock lock(mutex);
  const auto run = [&] {
    const LapackThreads team(threads);
    job(matrix, call);
  };
  if (omp_get_level() == 0) return run();
  std::thread(run).join();
}

detail::LapackCall sized_call(const BatchShape& shape) {
  return {.m = static_cast<int>(shape.rows), .n = static_cast<int>(shape.columns)};
}

}  // namespace

Index query_work(detail::LapackRoutine routine, const BatchShape& shape) {
  std::array<float, 2> single = {};
  std::array<double, 2> twice = {};
  int integer = 0;
  const bool is_single = real_dtype(shape.dtype) == DType::float32;
  detail::LapackCall call = sized_call(shape);
  call.work = is_single ? static_cast<void*>(single.data()) : twice.data();
  call.a = call.values = call.u = call.vh = call.real_work = call.work;
  call.integer_work = &integer;
  routine(call);
  // A float may hold less than the count that it was given, which the routine would then refuse.
  constexpr double margin = 1 + double{std::numeric_limits<float>::epsilon()};
  const double count = is_single ? std::floor(single[0] * margin) : twice[0];
  return static_cast<Index>(std::clamp<double>(count, 1, std::numeric_limits<int>::max()));
}

void for_each_matrix(const BatchShape& shape, const WorkCounts& counts, const Context& context,
                     const MatrixJob& job) {
  const int threads = threads_of(context);
  const Index work = call_work + (shape.rows * shape.columns * shape.full_rank);
  const bool threaded = work >= threaded_work && 2 * shape.count <= threads;
  const Index per_chunk = std::max<Index>(1, chunk_work / work);
  const Index chunks = divide_up(shape.count, per_chunk);
  const int workers =
      threaded ? 1 : static_cast<int>(std::min<Index>(chunks, std::min(threads, max_callers)));

  // Every worker's arrays are aligned alike, since LAPACK's rounding may depend on that.
  const auto bytes = [](Index count, Index size) {
    return round_up(count * size, Allocator::alignment);
  };
  const std::size_t real_at = bytes(counts.work, size_of(shape.dtype));
  const std::size_t integer_at = real_at + bytes(counts.real, size_of(real_dtype(shape.dtype)));
  const std::size_t worker_bytes = integer_at + bytes(counts.integer, sizeof(int));
  // LAPACK keeps matrices in here too, so it needs a spare column as `Matrices` do.
  const std::size_t spare = bytes(std::min(shape.rows, counts.work), size_of(shape.dtype));
  const Block workspace(context, (workers * worker_bytes) + spare);
  const auto call_of = [&](int worker) {
    std::byte* own = workspace.data() + (worker * worker_bytes);
    detail::LapackCall call = sized_call(shape);
    call.work = own;
    call.work_count = static_cast<int>(counts.work);
    call.real_work = own + real_at;
    call.integer_work = reinterpret_cast<int*>(own + integer_at);
    return call;
  };

  Progress progress(context.monitor);
  parallel_for(chunks, workers, threads, context, progress, [&](ChunkPool::Hand& hand) {
    const detail::LapackCall call = call_of(hand.worker());
    const LapackThreads alone(1);
    while (const std::optional<Index> chunk = hand.next()) {
      const Index end = std::min(shape.count, (*chunk + 1) * per_chunk);
      for (Index matrix = *chunk * per_chunk; matrix < end; ++matrix) {
        threaded ? run_threaded(threads, job, matrix, call) : job(matrix, call);
      }
    }
  });
  if (progress.cancelled()) throw Interrupted();
}

}  // namespace ricci::decompositions
