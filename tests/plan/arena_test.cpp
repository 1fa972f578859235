#include "plan/arena.hpp"

#include <gtest/gtest.h>

#include <random>

namespace ricci {
namespace {

TEST(Arena, BuffersAliveTogetherShareNoByte) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<Buffer> buffers(1 + (random() % 20));
    for (Buffer& buffer : buffers) {
      buffer.bytes = 1 + (random() % 1000);
      buffer.first = random() % 12;
      buffer.last = buffer.first + (random() % 5);
    }
    const auto [offsets, bytes] = pack_arena(buffers);
    for (std::size_t a = 0; a < buffers.size(); ++a) {
      ASSERT_EQ(offsets[a] % 64, 0U);
      ASSERT_LE(offsets[a] + buffers[a].bytes, bytes);
      for (std::size_t b = 0; b < a; ++b) {
        if (buffers[a].last < buffers[b].first || buffers[b].last < buffers[a].first) continue;
        ASSERT_TRUE(offsets[a] + buffers[a].bytes <= offsets[b] ||
                    offsets[b] + buffers[b].bytes <= offsets[a]);
      }
    }
  }
}

TEST(Arena, AGrowingChainTakesItsLastTwoLinks) {
  std::vector<Buffer> chain(100);
  for (std::size_t i = 0; i < chain.size(); ++i) chain[i] = {64 * (i + 1), i, i + 1};
  EXPECT_EQ(pack_arena(chain).bytes, 64U * (99 + 100));
}

}  // namespace
}  // namespace ricci
