#pragma once

#include <algorithm>
#include <cstddef>
#include <new>

#include <ricci/core/context.hpp>

namespace ricci::test {

/// The default allocator, for one thread, with an account of what passes through it.
struct MeteredAllocator final : Allocator {
  void* allocate(std::size_t bytes) override {
    if (++calls == failing_call) throw std::bad_alloc();
    void* const block = default_allocator().allocate(bytes);
    ++blocks;
    peak = std::max(peak, held += bytes);
    return block;
  }
  void deallocate(void* block, std::size_t bytes) noexcept override {
    --blocks;
    held -= bytes;
    default_allocator().deallocate(block, bytes);
  }

  /// Calls count from 1, so with 0 none fails.
  int failing_call = 0;
  int calls = 0;
  /// Those that are out, their bytes, and the most bytes that have been out at once.
  int blocks = 0;
  std::size_t held = 0;
  std::size_t peak = 0;
};

}  // namespace ricci::test
