#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

namespace ricci {

namespace io {
class PendingFile;
}

/// A file that is written and flushed to disk, but not yet at its path. Unless it is committed it
/// leaves no trace, so a job with several outputs stages them all, and then commits them all.
/// A file that is replaced passes on its permissions, and a symbolic link is followed.
class [[nodiscard]] StagedFile {
 public:
  /// Throws `Error` if there is no room, or if the path is not writable or not a regular file.
  StagedFile(const std::filesystem::path& path, std::string_view contents);
  /// Flushes what one of Ricci's writers has filled.
  StagedFile(std::filesystem::path path, std::unique_ptr<io::PendingFile> file);
  StagedFile(StagedFile&& other) noexcept;
  StagedFile& operator=(StagedFile&& other) noexcept;
  ~StagedFile();

  /// Puts the file at its path, in one step, or throws `Error`. Either way, this object is spent.
  void commit();

 private:
  std::filesystem::path path_;
  std::unique_ptr<io::PendingFile> file_;
};

}  // namespace ricci
