#include <ricci/io/staged_file.hpp>

#include <utility>

#include <ricci/core/error.hpp>

#include "io/pending_file.hpp"
#include "io/trying.hpp"

namespace ricci {

StagedFile::StagedFile(const std::filesystem::path& path, std::string_view contents) : path_(path) {
  io::trying_to("write", path, [&] {
    file_ = std::make_unique<io::PendingFile>(path, 0);
    file_->append(contents);
    file_->flush();
  });
}

StagedFile::StagedFile(std::filesystem::path path, std::unique_ptr<io::PendingFile> file)
    : path_(std::move(path)), file_(std::move(file)) {
  io::trying_to("write", path_, [&] { file_->flush(); });
}

StagedFile::StagedFile(StagedFile&& other) noexcept = default;
StagedFile& StagedFile::operator=(StagedFile&& other) noexcept = default;
StagedFile::~StagedFile() = default;

void StagedFile::commit() {
  if (!file_) throw Error("StagedFile::commit: the file is spent");
  const std::unique_ptr<io::PendingFile> file = std::move(file_);
  io::trying_to("write", path_, [&] { file->commit(); });
}

}  // namespace ricci
