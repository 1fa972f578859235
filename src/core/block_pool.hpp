#pragma once

#include <array>
#include <cstddef>

#include "core/fork_safe_mutex.hpp"

namespace ricci {

/// Large blocks mapped from the system and kept for reuse, because the first touch of a page costs
/// more than most work on it. Kept blocks are cut and joined, so that they serve changing sizes
/// too. It is thread-safe, and its owner calls `release(0)` before it ends.
class BlockPool {
 public:
  /// The most blocks kept, so that a search of them is quick.
  static constexpr std::size_t max_blocks = 64;

  /// Keeps at most `cap_bytes` of freed blocks.
  explicit BlockPool(std::size_t cap_bytes) : cap_bytes_(cap_bytes) {}

  /// A block that starts on a page. Throws `std::bad_alloc` if even an empty pool leaves no room.
  void* allocate(std::size_t bytes);
  void deallocate(void* block, std::size_t bytes) noexcept;
  /// Unmaps the oldest memory until at most `keep_bytes` remain.
  void release(std::size_t keep_bytes) noexcept;
  std::size_t pooled_bytes() const;

 private:
  struct Block {
    std::byte* address = nullptr;
    std::size_t bytes = 0;
    /// Such blocks serve only large requests, and the others only small ones.
    bool has_huge_pages = false;
  };

  void* reuse(std::size_t bytes);
  // For these three the lock must be held.
  /// The first bytes of a kept block, which leave the pool.
  Block take(std::size_t position, std::size_t bytes);
  /// The block with the kept ones on either side of it, which leave the pool.
  Block join_neighbours(Block block);
  Block remove(std::size_t position);

  std::size_t cap_bytes_;
  mutable ForkSafeMutex<BlockPool> mutex_;
  /// Oldest first.
  std::array<Block, max_blocks> blocks_;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace ricci
