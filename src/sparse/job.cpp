#include "sparse/job.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <limits>

#include "core/free_memory.hpp"

namespace ricci::sparse {
namespace {

/// A thread is worth starting for work of this many times the cost of starting it.
constexpr double forks_per_worker = 3;
/// Chunks for each thread, so that one that is slowed down can be helped.
constexpr double chunks_per_worker = 16;
/// Work for a chunk, at least in forks, and at most in cycles so that the monitor is heard.
constexpr double least_chunk_forks = 16;
constexpr double most_chunk_cycles = 2e7;

int thread_count(const Context& context) {
  check_thread_count(context.threads);
  return threads_of(context);
}

}  // namespace

Job::Job(const Context& context, const Tuning& tuning, std::size_t memory_limit, Progress* progress)
    : context_(context),
      machine_(tuning, thread_count(context)),
      scale_(machine_.l2_bytes / static_cast<double>(cpu_info().l2_bytes)),
      own_progress_(context.monitor),
      progress_(progress != nullptr ? progress : &own_progress_) {
  set_limit(memory_limit, "memory_limit");
}

Job::Job(const Options& options) : Job(options.context, options.tuning, options.memory_limit) {
  if (!options.alpha.is_one() || !options.beta.is_zero() || options.c) {
    throw Error("this call takes none of the options alpha, beta and c");
  }
  if (options.dtype && static_cast<std::size_t>(*options.dtype) >= dtype_count) {
    throw DTypeError("the option dtype is no valid dtype");
  }
}

Index Job::scaled(Index amount) const {
  if (scale_ >= 1) return amount;
  return std::max<Index>(1, static_cast<Index>(static_cast<double>(amount) * scale_));
}

bool Job::needs_wide(Index largest) const {
  return largest > scaled(std::numeric_limits<std::int32_t>::max());
}

std::size_t Job::room() const {
  return memory_limit_ == unlimited ? unlimited : memory_limit_ - std::min(memory_limit_, taken());
}

void Job::set_limit(std::size_t limit, std::string_view name) {
  memory_limit_ = limit;
  limit_name_ = name;
  if (limit != unlimited && !held_) held_ = std::make_shared<std::atomic<std::size_t>>(0);
}

bool Job::has_room(double bytes) const {
  return bytes + static_cast<double>(taken()) <=
         static_cast<double>(std::min(memory_limit_, physical_memory()));
}

void Job::check_room(double bytes) const {
  if (has_room(bytes)) {
    if (context_.allocator == nullptr) check_free_memory(static_cast<std::size_t>(bytes), "this");
    return;
  }
  throw Error(fmt::format("this needs at least {:.0f} bytes, but {} is {}",
                          bytes + static_cast<double>(taken()),
                          memory_limit_ < physical_memory() ? limit_name_ : "the machine's memory",
                          std::min(memory_limit_, physical_memory())));
}

Storage Job::allocate(Index count, Index element_bytes) {
  check_room(static_cast<double>(count) * static_cast<double>(element_bytes));
  const auto bytes = static_cast<std::size_t>(count * element_bytes);
  // Even an empty array has an address.
  const std::size_t taken = std::max<std::size_t>(bytes, 1);
  Allocator* allocator = context_.allocator != nullptr ? context_.allocator : &default_allocator();
  void* block = allocator->allocate(taken);
  if (held_) *held_ += bytes;
  return {block, [allocator, bytes, taken, held = held_](void* freed) {
            allocator->deallocate(freed, taken);
            if (held) *held -= bytes;
          }};
}

int Job::workers(double cycles) const {
  const double worth = cycles / (forks_per_worker * machine_.fork_cycles);
  return static_cast<int>(std::clamp<double>(worth, 1, machine_.threads));
}

Index Job::chunks(double cycles) const {
  const int team = workers(cycles);
  const double each = cycles / team;
  const double for_balance =
      team == 1 ? 1
                : std::min(each / (least_chunk_forks * machine_.fork_cycles), chunks_per_worker);
  return team * static_cast<Index>(std::max({1.0, for_balance, each / most_chunk_cycles}));
}

void Job::run_erased(Index count, int workers, const void* body,
                     void (*call)(const void*, Index, int)) {
  if (count == 0) return;
  const auto team = static_cast<int>(std::min<Index>(workers, count));
  parallel_for(count, team, machine_.threads, context_, *progress_, [&](ChunkPool::Hand& hand) {
    while (const std::optional<Index> chunk = hand.next()) call(body, *chunk, hand.worker());
  });
  if (progress_->cancelled()) throw Interrupted();
}

}  // namespace ricci::sparse
