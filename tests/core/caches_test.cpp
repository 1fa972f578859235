#include "cpu/caches.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "support/folder.hpp"

namespace ricci::cpu {
namespace {

class CacheFolder : public testing::Test {
 protected:
  void add(const std::string& level, const std::string& type, const std::string& size,
           const std::string& processors) {
    const std::string index = "index" + std::to_string(count_++);
    std::filesystem::create_directory(folder_ / index);
    folder_.write(index + "/level", level + '\n');
    folder_.write(index + "/type", type + '\n');
    if (!size.empty()) folder_.write(index + "/size", size + '\n');
    folder_.write(index + "/shared_cpu_map", processors + '\n');
  }

  Caches read() const {
    return read_caches(folder_ / ".",
                       {.l1_bytes = 1, .l2_bytes = 2, .l3_bytes = 3, .l3_processors = 4});
  }

 private:
  test::Folder folder_;
  int count_ = 0;
};

TEST_F(CacheFolder, GivesTheDataCachesAndWhoSharesTheLast) {
  add("1", "Data", "48K", "00000001,00000001");
  add("1", "Instruction", "32K", "00000001,00000001");
  add("2", "Unified", "1280K", "00000001,00000001");
  add("3", "Unified", "32768K", "000000ff,0000003f");
  const Caches caches = read();
  EXPECT_EQ(caches.l1_bytes, 48 * 1024);
  EXPECT_EQ(caches.l2_bytes, 1280 * 1024);
  EXPECT_EQ(caches.l3_bytes, 32768 * 1024);
  EXPECT_EQ(caches.l3_processors, 14);
}

TEST_F(CacheFolder, KeepsWhatWasKnownWhereItIsSilent) {
  EXPECT_EQ(read().l1_bytes, 1);
  add("1", "Data", "", "1");
  add("2", "Unified", "1024K", "f");
  const Caches caches = read();
  EXPECT_EQ(caches.l1_bytes, 1);
  EXPECT_EQ(caches.l2_bytes, 1024 * 1024);
  EXPECT_EQ(caches.l3_bytes, 3);
  EXPECT_EQ(caches.l3_processors, 4);
}

}  // namespace
}  // namespace ricci::cpu
