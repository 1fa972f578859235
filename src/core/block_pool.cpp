#include "core/block_pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <mutex>
#include <new>
#include <utility>

#include "core/memory.hpp"
#include "core/poison.hpp"
#include "core/rounding.hpp"

namespace ricci {
namespace {

constexpr std::size_t huge_page = 2 * mebibyte;
/// A multiple of every system's page size.
constexpr std::size_t granule = 64 * kibibyte;
/// Similar requests share a block size, at the price of at most one part in this many.
constexpr std::size_t sizes_per_doubling = 16;

std::size_t block_size(std::size_t bytes) {
  return round_up(bytes, std::max(granule, std::bit_floor(bytes) / sizes_per_doubling));
}

/// Null if the system has no room. No huge page reaches past `used`, where it would be resident for
/// nothing.
void* map(std::size_t bytes, [[maybe_unused]] std::size_t used) {
  const std::size_t slack = bytes >= huge_page ? huge_page : 0;
  void* mapping =
      mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  if (slack == 0) return mapping;

  auto* start = static_cast<std::byte*>(mapping);
  std::byte* block = align_up(start, huge_page);
  const auto head = static_cast<std::size_t>(block - start);
  if (head > 0) munmap(start, head);
  munmap(block + bytes, slack - head);
#ifdef MADV_HUGEPAGE
  // Advice only: small pages serve if it is refused.
  madvise(block, used / huge_page * huge_page, MADV_HUGEPAGE);
#endif
  return block;
}

void unmap(void* block, std::size_t bytes) {
  unpoison(block, bytes);
  munmap(block, bytes);
}

}  // namespace

void* BlockPool::allocate(std::size_t bytes) {
  if (bytes > std::numeric_limits<std::size_t>::max() / 2) throw std::bad_alloc();
  const std::size_t size = block_size(bytes);
  void* block = reuse(size);
  if (block == nullptr) block = map(size, bytes);
  if (block == nullptr) {
    release(0);
    block = map(size, bytes);
  }
  if (block == nullptr) throw std::bad_alloc();
  unpoison(block, bytes);
  poison(static_cast<std::byte*>(block) + bytes, size - bytes);
  return block;
}

void BlockPool::deallocate(void* block, std::size_t bytes) noexcept {
  const std::size_t size = block_size(bytes);
  if (size > cap_bytes_) {
    unmap(block, size);
    return;
  }
  poison(block, size);
  Block evicted;
  {
    const std::scoped_lock lock(mutex_);
    const Block joined = join_neighbours({static_cast<std::byte*>(block), size, size >= huge_page});
    if (count_ == max_blocks) evicted = remove(0);
    blocks_[count_++] = joined;
    bytes_ += joined.bytes;
  }
  if (evicted.address != nullptr) unmap(evicted.address, evicted.bytes);
  release(cap_bytes_);
}

void BlockPool::release(std::size_t keep_bytes) noexcept {
  while (true) {
    std::unique_lock lock(mutex_);
    if (bytes_ <= keep_bytes) return;
    const Block excess =
        take(0, std::min(blocks_[0].bytes, round_up(bytes_ - keep_bytes, granule)));
    lock.unlock();
    unmap(excess.address, excess.bytes);
  }
}

std::size_t BlockPool::pooled_bytes() const {
  const std::scoped_lock lock(mutex_);
  return bytes_;
}

void* BlockPool::reuse(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  std::size_t best = count_;
  for (std::size_t position = 0; position < count_; ++position) {
    const Block& block = blocks_[position];
    if (block.bytes < bytes || block.has_huge_pages != (bytes >= huge_page)) continue;
    // Of the smallest that fit, the newest is the likeliest to be in cache.
    if (best == count_ || block.bytes <= blocks_[best].bytes) best = position;
  }
  return best == count_ ? nullptr : take(best, bytes).address;
}

BlockPool::Block BlockPool::take(std::size_t position, std::size_t bytes) {
  Block& block = blocks_[position];
  if (block.bytes == bytes) return remove(position);
  block.bytes -= bytes;
  bytes_ -= bytes;
  return {std::exchange(block.address, block.address + bytes), bytes, block.has_huge_pages};
}

BlockPool::Block BlockPool::join_neighbours(Block block) {
  for (std::size_t position = count_; position-- > 0;) {
    const Block& other = blocks_[position];
    const bool before = other.address + other.bytes == block.address;
    const bool after = block.address + block.bytes == other.address;
    if ((!before && !after) || other.has_huge_pages != block.has_huge_pages) continue;
    if (before) block.address = other.address;
    block.bytes += remove(position).bytes;
  }
  return block;
}

BlockPool::Block BlockPool::remove(std::size_t position) {
  const Block block = blocks_[position];
  std::shift_left(blocks_.begin() + position, blocks_.begin() + count_, 1);
  --count_;
  bytes_ -= block.bytes;
  return block;
}

}  // namespace ricci
