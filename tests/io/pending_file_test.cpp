#include "io/pending_file.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <string>

#include <gmock/gmock.h>

#include "support/folder.hpp"
#include "support/refusal.hpp"

namespace ricci::test {
namespace {

namespace fs = std::filesystem;
using Naming = io::PendingFile::Naming;
using testing::ElementsAre;

class PendingFile : public testing::TestWithParam<Naming> {
 protected:
  void write(std::string_view name, std::string_view bytes) const {
    io::PendingFile file(folder / name, bytes.size(), GetParam());
    std::memcpy(file.bytes().data(), bytes.data(), bytes.size());
    file.commit();
  }
  auto writing(const std::string& name) const {
    return [this, name] { write(name, "new"); };
  }
  fs::perms mode_of(std::string_view name) const { return fs::status(folder / name).permissions(); }

  Folder folder;
};

INSTANTIATE_TEST_SUITE_P(Naming, PendingFile, testing::Values(Naming::late, Naming::early));

TEST_P(PendingFile, KeepsTheOldFileUntilCommit) {
  folder.write("a", "old");
  {
    const io::PendingFile abandoned(folder / "a", 5, GetParam());
    abandoned.bytes()[0] = std::byte{'x'};
    EXPECT_EQ(folder.read("a"), "old");
  }
  EXPECT_EQ(folder.read("a"), "old");
  EXPECT_THAT(folder.names(), ElementsAre("a"));
  write("a", "newer");
  EXPECT_EQ(folder.read("a"), "newer");
  EXPECT_THAT(folder.names(), ElementsAre("a"));
}

TEST_P(PendingFile, AFailedCommitLeavesNothing) {
  {
    io::PendingFile file(folder / "a", 5, GetParam());
    fs::create_directory(folder / "a");
    EXPECT_THAT([&] { file.commit(); }, refuses("directory"));
  }
  EXPECT_THAT(folder.names(), ElementsAre("a"));
}

TEST_P(PendingFile, HasNoHoles) {
  constexpr std::size_t size = 1 << 20;
  io::PendingFile(folder / "a", size, GetParam()).commit();
  struct stat status = {};
  ASSERT_EQ(::stat((folder / "a").c_str(), &status), 0);
  EXPECT_GE(static_cast<std::size_t>(status.st_blocks) * 512, size);
}

TEST_P(PendingFile, TakesTheOldModeOrTheUmask) {
  fs::permissions(folder.write("old", "old"), fs::perms{0606});
  const mode_t previous = ::umask(0027);
  write("old", "new");
  write("fresh", "new");
  ::umask(previous);
  EXPECT_EQ(mode_of("old"), fs::perms{0606});
  EXPECT_EQ(mode_of("fresh"), fs::perms{0640});
}

TEST_P(PendingFile, FollowsLinksEvenToNothing) {
  fs::create_directory(folder / "inner");
  fs::create_symlink("inner/second", folder / "first");
  fs::create_symlink("../target", folder / "inner/second");
  for (const char* bytes : {"made", "replaced"}) {
    write("first", bytes);
    EXPECT_EQ(folder.read("target"), bytes);
    EXPECT_TRUE(fs::is_symlink(folder / "first") && fs::is_symlink(folder / "inner/second"));
  }
}

TEST_P(PendingFile, TakesTheLongestName) {
  const std::string name(255, 'n');
  write(name, "new");
  EXPECT_EQ(folder.read(name), "new");
  EXPECT_THAT(writing(name + 'n'), refuses("too long"));
}

TEST_P(PendingFile, ReplacesOnlyRegularFiles) {
  fs::create_directory(folder / "directory");
  ASSERT_EQ(::mkfifo((folder / "fifo").c_str(), 0600), 0);
  fs::create_symlink("fifo", folder / "link");
  fs::create_symlink("loop", folder / "loop");
  EXPECT_THAT(writing("directory"), refuses("it is a directory"));
  EXPECT_THAT(writing("fifo"), refuses("a pipe or a device"));
  EXPECT_THAT(writing("link"), refuses("a pipe or a device"));
  EXPECT_THAT(writing("loop"), refuses("symbolic links"));
  EXPECT_THAT(writing("absent/a"), refuses("No such file"));
  EXPECT_THAT(writing("absent/"), refuses("No such file"));
  EXPECT_TRUE(fs::is_fifo(folder / "fifo"));
  EXPECT_THAT(folder.names(), ElementsAre("directory", "fifo", "link", "loop"));
}

TEST_P(PendingFile, RefusesAWriteProtectedFile) {
  fs::permissions(folder.write("a", "old"), fs::perms{0444});
  fs::permissions(folder / ".", fs::perms::all);
  // Root may write anything, so it acts as an ordinary user for a moment.
  constexpr uid_t nobody = 65534;
  const uid_t user = ::geteuid();
  ASSERT_EQ(::seteuid(user == 0 ? nobody : user), 0);
  EXPECT_THAT(writing("a"), refuses("Permission denied"));
  ASSERT_EQ(::seteuid(user), 0);
  EXPECT_EQ(folder.read("a"), "old");
}

TEST_P(PendingFile, RefusesASizePastTheProcessLimit) {
  folder.write("a", "old");
  rlimit previous = {};
  ASSERT_EQ(::getrlimit(RLIMIT_FSIZE, &previous), 0);
  const rlimit small = {1 << 20, previous.rlim_max};
  ASSERT_EQ(::setrlimit(RLIMIT_FSIZE, &small), 0);
  EXPECT_THAT([&] { write("a", std::string(2 << 20, 'x')); }, refuses("at most 1048576"));
  ASSERT_EQ(::setrlimit(RLIMIT_FSIZE, &previous), 0);
  EXPECT_EQ(folder.read("a"), "old");
  EXPECT_THAT(folder.names(), ElementsAre("a"));
}

TEST(DiskRoom, LeavesOutTheReservedBlocks) {
  struct statvfs disk = {};
  EXPECT_NO_THROW(io::check_disk_room(disk, 1));
  disk.f_bsize = 1 << 20;
  disk.f_frsize = 4096;
  disk.f_blocks = 100;
  disk.f_bfree = 50;
  disk.f_bavail = 10;
  EXPECT_NO_THROW(io::check_disk_room(disk, 40960));
  EXPECT_THAT([&] { io::check_disk_room(disk, 40961); },
              refuses("needs 40961 bytes, but the disk has only 40960 free"));
}

}  // namespace
}  // namespace ricci::test
