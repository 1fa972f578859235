#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <new>

#include <ricci/core/context.hpp>

#include "core/block_pool.hpp"
#include "core/memory.hpp"
#include "core/poison.hpp"

namespace ricci {
namespace {

/// From this size on, malloc may give freed memory back to the system, to be faulted in again.
constexpr std::size_t large_block = 128 * kibibyte;
constexpr std::size_t max_pooled_bytes = 1024 * mebibyte;
/// The pool takes at most one part in this many of the machine's memory.
constexpr std::size_t pool_share = 8;

class DefaultAllocator final : public Allocator {
 public:
  void* allocate(std::size_t bytes) override {
    if (bytes >= large_block) return pool_.allocate(bytes);
    try {
      return allocate_small(bytes);
    } catch (const std::bad_alloc&) {
      pool_.release(0);
      return allocate_small(bytes);
    }
  }

  void deallocate(void* block, std::size_t bytes) noexcept override {
    if (block == nullptr) return;
    if (bytes >= large_block) {
      pool_.deallocate(block, bytes);
      return;
    }
    auto* aligned = static_cast<std::byte*>(block);
    unpoison(aligned - 1, 1);
    std::byte* start = aligned - std::to_integer<std::size_t>(aligned[-1]);
    unpoison(start, bytes + alignment);
    ::operator delete(start);
  }

  BlockPool& pool() { return pool_; }

 private:
  /// Aligned `new` bypasses malloc's per-thread cache. So this pads a plain block, and notes the
  /// length of the padding in its last byte.
  static void* allocate_small(std::size_t bytes) {
    auto* start = static_cast<std::byte*>(::operator new(bytes + alignment));
    std::byte* aligned = align_up(start + 1, alignment);
    aligned[-1] = static_cast<std::byte>(aligned - start);
    poison(start, bytes + alignment);
    unpoison(aligned, bytes);
    return aligned;
  }

  BlockPool pool_{std::min(max_pooled_bytes, physical_memory() / pool_share)};
};

/// Never destroyed, since static tensors and other threads may free blocks during exit.
DefaultAllocator& instance() {
  static auto* const allocator = new DefaultAllocator;
  return *allocator;
}

/// Made at load time, so that no `fork` can catch another thread halfway through making it.
[[maybe_unused]] const DefaultAllocator& made_at_load = instance();

}  // namespace

std::size_t physical_memory() {
  static const std::size_t bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) *
                                   static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return bytes;
}

Allocator& default_allocator() { return instance(); }

std::size_t pooled_bytes() { return instance().pool().pooled_bytes(); }

void release_pooled_memory(std::size_t keep_bytes) { instance().pool().release(keep_bytes); }

}  // namespace ricci
