#include "heap.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstddef>

namespace ricci::test {
namespace {

std::atomic<std::int64_t> live_blocks = 0;
std::atomic<std::int64_t> live_bytes = 0;
std::atomic<std::int64_t> live_mapped_bytes = 0;

std::atomic<bool> is_short = false;
std::atomic<std::int64_t> first_failing = 0;
std::atomic<std::int64_t> failing_count = 0;
std::atomic<std::int64_t> next_number = 0;
constinit thread_local int respites = 0;

bool must_fail() {
  if (!is_short || respites > 0) return false;
  const std::int64_t past_first = next_number++ - first_failing;
  if (past_first < 0 || past_first >= failing_count) return false;
  errno = ENOMEM;
  return true;
}

/// `sign` is 1 for a block that is taken, and -1 for one that goes back.
void* count_block(void* block, std::int64_t sign) {
  if (block == nullptr) return nullptr;
  live_blocks += sign;
  live_bytes += sign * static_cast<std::int64_t>(malloc_usable_size(block));
  return block;
}

std::int64_t in_whole_pages(std::size_t bytes) {
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  return (static_cast<std::int64_t>(bytes) + page - 1) / page * page;
}

}  // namespace

HeapUse heap_use() { return {live_blocks, live_bytes, live_mapped_bytes}; }

Shortage::Shortage(std::int64_t first, std::int64_t count) {
  first_failing = first;
  failing_count = count;
  next_number = 0;
  is_short = true;
}

Shortage::~Shortage() { is_short = false; }

std::int64_t Shortage::allocations() { return next_number; }

Respite::Respite() { ++respites; }

Respite::~Respite() { --respites; }

// The names that the linker's `--wrap` fixes.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

void* __real_malloc(std::size_t bytes);
void* __real_calloc(std::size_t count, std::size_t bytes);
void* __real_realloc(void* block, std::size_t bytes);
int __real_posix_memalign(void** block, std::size_t alignment, std::size_t bytes);
void __real_free(void* block);
void* __real_mmap(void* hint, std::size_t bytes, int access, int flags, int file, off_t offset);
int __real_munmap(void* start, std::size_t bytes);

void* __wrap_malloc(std::size_t bytes) {
  return must_fail() ? nullptr : count_block(__real_malloc(bytes), 1);
}

void* __wrap_calloc(std::size_t count, std::size_t bytes) {
  return must_fail() ? nullptr : count_block(__real_calloc(count, bytes), 1);
}

void* __wrap_realloc(void* block, std::size_t bytes) {
  return must_fail() ? nullptr : count_block(__real_realloc(count_block(block, -1), bytes), 1);
}

int __wrap_posix_memalign(void** block, std::size_t alignment, std::size_t bytes) {
  const int status = must_fail() ? ENOMEM : __real_posix_memalign(block, alignment, bytes);
  if (status == 0) count_block(*block, 1);
  return status;
}

void __wrap_free(void* block) { __real_free(count_block(block, -1)); }

void* __wrap_mmap(void* hint, std::size_t bytes, int access, int flags, int file, off_t offset) {
  void* start = must_fail() ? MAP_FAILED : __real_mmap(hint, bytes, access, flags, file, offset);
  if (start != MAP_FAILED) live_mapped_bytes += in_whole_pages(bytes);
  return start;
}

int __wrap_munmap(void* start, std::size_t bytes) {
  live_mapped_bytes -= in_whole_pages(bytes);
  return __real_munmap(start, bytes);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace ricci::test
