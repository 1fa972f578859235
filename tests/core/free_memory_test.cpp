#include "core/free_memory.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "support/folder.hpp"

namespace ricci {
namespace {

/// A made-up /proc and /sys.
class AvailableMemory : public testing::Test {
 protected:
  void SetUp() override { write("/proc/meminfo", "MemFree: 7 kB\nMemAvailable:   9000 kB\n"); }

  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path(root + name).parent_path());
    std::ofstream(root + name) << text;
  }

  test::Folder folder;
  std::string root = folder / "root";
};

TEST_F(AvailableMemory, IsTheMachinesWithoutGroups) {
  EXPECT_EQ(available_memory(root), 9000 * kibibyte);
  EXPECT_EQ(available_memory(root + "/nothing"), physical_memory());
}

TEST_F(AvailableMemory, IsTheLeastThatAGroupOfVersion2Leaves) {
  write("/proc/self/cgroup", "0::/jobs/job 1\n");
  write("/sys/fs/cgroup/jobs/job 1/memory.max", "max\n");
  write("/sys/fs/cgroup/jobs/memory.max", "5000\n");
  write("/sys/fs/cgroup/jobs/memory.current", "4000\n");
  write("/sys/fs/cgroup/jobs/memory.stat", "anon 3000\ninactive_file 300\nactive_file 20\n");
  EXPECT_EQ(available_memory(root), 1320U);
  write("/sys/fs/cgroup/jobs/job 1/memory.max", "700\n");
  write("/sys/fs/cgroup/jobs/job 1/memory.current", "800\n");
  EXPECT_EQ(available_memory(root), 0U);
}

TEST_F(AvailableMemory, FindsAContainersGroupOfVersion1AtTheMount) {
  write("/proc/self/cgroup", "5:cpu,cpuacct:/a\n4:memory:/docker/a\n0::/\n");
  write("/sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
  write("/sys/fs/cgroup/memory/memory.usage_in_bytes", "4000\n");
  write("/sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 300\n");
  EXPECT_EQ(available_memory(root), 1300U);
}

}  // namespace
}  // namespace ricci
