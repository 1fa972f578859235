#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <limits>
#include <map>
#include <random>
#include <thread>
#include <vector>

#include <ricci/core/context.hpp>

#include "core/block_pool.hpp"
#include "core/memory.hpp"
#include "core/poison.hpp"
#include "support/child.hpp"

namespace ricci {
namespace {

TEST(Allocator, BlocksAreAlignedAndWritable) {
  Allocator& allocator = default_allocator();
  for (const std::size_t bytes : {0, 1, 63, 64, 1000, 131'071, 131'072, 3'000'001}) {
    auto* block = static_cast<char*>(allocator.allocate(bytes));
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(block) % Allocator::alignment, 0U);
    std::memset(block, 1, bytes);
#ifdef __SANITIZE_ADDRESS__
    EXPECT_TRUE(bytes == 131'072 || __asan_address_is_poisoned(block + bytes));
#endif
    allocator.deallocate(block, bytes);
#ifdef __SANITIZE_ADDRESS__
    EXPECT_TRUE(__asan_address_is_poisoned(block));
#endif
  }
}

TEST(Allocator, PooledMemoryCanBeReleased) {
  release_pooled_memory();
  default_allocator().deallocate(default_allocator().allocate(mebibyte), mebibyte);
  EXPECT_EQ(pooled_bytes(), mebibyte);
  release_pooled_memory();
  EXPECT_EQ(pooled_bytes(), 0U);
}

class Pool : public testing::Test {
 protected:
  void TearDown() override { pool.release(0); }

  BlockPool pool{16 * mebibyte};
};

TEST_F(Pool, ReusesABlockForASimilarSize) {
  auto* block = static_cast<char*>(pool.allocate(4 * mebibyte));
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(block) % (2 * mebibyte), 0U);
  block[0] = 7;
  pool.deallocate(block, 4 * mebibyte);
  auto* again = static_cast<char*>(pool.allocate((4 * mebibyte) - 100));
  EXPECT_EQ(again[0], 7);
  EXPECT_EQ(pool.pooled_bytes(), 0U);
  pool.deallocate(again, (4 * mebibyte) - 100);
}

TEST_F(Pool, CutsABlockForSmallerSizesAndJoinsItAgain) {
  auto* whole = static_cast<char*>(pool.allocate(12 * mebibyte));
  whole[11 * mebibyte] = 7;
  pool.deallocate(whole, 12 * mebibyte);
  void* first = pool.allocate(3 * mebibyte);
  void* second = pool.allocate(4 * mebibyte);
  EXPECT_EQ(first, whole);
  EXPECT_EQ(second, whole + (3 * mebibyte));
  EXPECT_EQ(pool.pooled_bytes(), 5 * mebibyte);
  pool.deallocate(first, 3 * mebibyte);
  pool.deallocate(second, 4 * mebibyte);
  auto* again = static_cast<char*>(pool.allocate(12 * mebibyte));
  EXPECT_EQ(again[11 * mebibyte], 7);
  pool.deallocate(again, 12 * mebibyte);
}

TEST_F(Pool, LeavesHugePagesToLargeRequests) {
  pool.deallocate(pool.allocate(4 * mebibyte), 4 * mebibyte);
  void* small = pool.allocate(mebibyte);
  EXPECT_EQ(pool.pooled_bytes(), 4 * mebibyte);
  pool.deallocate(small, mebibyte);
}

TEST_F(Pool, EvictsTheOldestPastItsCap) {
  // Blocks on huge pages start on one, so those of odd sizes are never joined.
  for (const std::size_t size : {5, 7, 9, 17}) {
    pool.deallocate(pool.allocate(size * mebibyte), size * mebibyte);
  }
  EXPECT_EQ(pool.pooled_bytes(), (7 + 9) * mebibyte);
  // The rest of a block that is cut stays, and so does the newest.
  pool.release((10 * mebibyte) + 1);
  EXPECT_EQ(pool.pooled_bytes(), 10 * mebibyte);
  void* newest = pool.allocate(9 * mebibyte);
  EXPECT_EQ(pool.pooled_bytes(), mebibyte);
  pool.deallocate(newest, 9 * mebibyte);
}

TEST_F(Pool, KeepsABoundedNumberOfBlocks) {
  constexpr std::size_t size = 128 * kibibyte;
  std::vector<void*> blocks(2 * (BlockPool::max_blocks + 10));
  for (void*& block : blocks) block = pool.allocate(size);
  // Every second one, so that none are joined.
  std::ranges::sort(blocks);
  for (std::size_t i = 0; i < blocks.size(); i += 2) pool.deallocate(blocks[i], size);
  EXPECT_EQ(pool.pooled_bytes(), BlockPool::max_blocks * size);
  for (std::size_t i = 1; i < blocks.size(); i += 2) pool.deallocate(blocks[i], size);
}

TEST_F(Pool, LendsBlocksOfChangingSizesThatNeverOverlap) {
  std::mt19937 random(1);
  std::map<std::byte*, std::size_t> lent;
  for (int round = 0; round < 1000; ++round) {
    if (lent.size() > random() % 12) {
      const auto block = lent.extract(std::next(lent.begin(), std::ssize(lent) * (round % 7) / 7));
      pool.deallocate(block.key(), block.mapped());
      ASSERT_LE(pool.pooled_bytes(), 16 * mebibyte);
      continue;
    }
    const std::size_t bytes = (128 * kibibyte) + (random() % (4 * mebibyte));
    auto* start = static_cast<std::byte*>(pool.allocate(bytes));
    const auto [block, is_new] = lent.emplace(start, bytes);
    ASSERT_TRUE(is_new);
    if (const auto next = std::next(block); next != lent.end()) {
      ASSERT_LE(start + bytes, next->first);
    }
    if (block != lent.begin()) {
      ASSERT_LE(std::prev(block)->first + std::prev(block)->second, start);
    }
    start[bytes - 1] = std::byte{1};
  }
  for (const auto& [start, bytes] : lent) pool.deallocate(start, bytes);
}

TEST_F(Pool, IsEmptiedBeforeItGivesUp) {
  pool.deallocate(pool.allocate(mebibyte), mebibyte);
  EXPECT_THROW(pool.allocate(std::size_t{1} << 60), std::bad_alloc);
  EXPECT_EQ(pool.pooled_bytes(), 0U);
  EXPECT_THROW(pool.allocate(std::numeric_limits<std::size_t>::max()), std::bad_alloc);
}

TEST_F(Pool, NeverLendsABlockTwice) {
  std::atomic<int> clashes = 0;
  const auto borrow = [&](int owner) {
    for (int round = 0; round < 2000; ++round) {
      void* block = pool.allocate(mebibyte);
      volatile int& mark = *static_cast<int*>(block);
      mark = owner;
      if (round % 100 == 0) std::this_thread::yield();
      if (mark != owner) ++clashes;
      pool.deallocate(block, mebibyte);
    }
  };
  {
    std::vector<std::jthread> threads(4);
    for (int i = 0; i < 4; ++i) threads[i] = std::jthread(borrow, i);
  }
  EXPECT_EQ(clashes, 0);
}

TEST(ForkSafeMutex, IsFreeInAChildOfAForkThatFoundItTaken) {
  struct Owner;
  ForkSafeMutex<Owner> mutex;
  std::atomic<bool> taken = false;
  const std::jthread holder([&] {
    const std::scoped_lock lock(mutex);
    taken = true;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  });
  while (!taken) std::this_thread::yield();
  const auto take = [&] {
    const std::scoped_lock lock(mutex);
    return 0;
  };
  EXPECT_EQ(test::status_of_child(take), 0);
}

}  // namespace
}  // namespace ricci
