#include "io/file_stores.hpp"

#include <fcntl.h>
#include <sys/uio.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "core/memory.hpp"
#include "io/npy_descr.hpp"
#include "io/npy_header.hpp"
#include "io/trying.hpp"

namespace ricci::io {
namespace {

/// Linux reads no more than its window for one piece of advice, and that may be so small.
constexpr Index advice_bytes = 128 * kibibyte;
/// The disk is set to work after so many bytes, so that little is left to wait for at the end.
constexpr std::size_t write_behind_bytes = 16 * mebibyte;
/// Shorter writes do not count: they had better wait in the cache for their neighbours.
constexpr std::size_t long_write_bytes = 64 * kibibyte;

bool is_in_cache(const Descriptor& file, Index offset) {
  char byte = 0;
  const iovec target{&byte, 1};
  return ::preadv2(file.number(), &target, 1, offset, RWF_NOWAIT) == 1;
}

void read_ahead(const Descriptor& file, Index offset, Index bytes) {
  for (Index done = 0; done < bytes; done += advice_bytes) {
    ::posix_fadvise(file.number(), offset + done, std::min(advice_bytes, bytes - done),
                    POSIX_FADV_WILLNEED);
  }
}

}  // namespace

NpyStore::NpyStore(std::filesystem::path path, NpyElements accepted) : path_(std::move(path)) {
  trying_to("read", path_, [&] {
    file_ = open_regular_file(path_);
    header_ = read_npy_header(file_, accepted);
  });
}

void NpyStore::read(Index offset, std::span<std::byte> bytes) const {
  trying_to("read", path_, [&] { read_at(file_, header_.data_offset + offset, bytes); });
  if (header_.byte_swapped) swap_bytes(bytes, header_.layout.dtype);
}

void NpyStore::write(Index /*offset*/, std::span<const std::byte> /*bytes*/) const {
  throw Error(fmt::format("cannot write '{}': it is an input", path_.native()));
}

bool NpyStore::is_cached(Index offset) const noexcept {
  return is_in_cache(file_, header_.data_offset + offset);
}

void NpyStore::expect(Index offset, Index bytes) const noexcept {
  read_ahead(file_, header_.data_offset + offset, bytes);
}

NewStore::NewStore(std::filesystem::path path, std::string_view header, std::size_t bytes)
    : path_(std::move(path)), start_(std::ssize(header)) {
  trying_to(verb(), path_, [&] {
    file_ = std::make_unique<PendingFile>(path_, header.size() + bytes, PendingFile::Naming::late,
                                          PendingFile::Filling::written);
    write_at(file_->descriptor(), 0, std::as_bytes(std::span(header)));
  });
}

const char* NewStore::verb() const { return start_ > 0 ? "write" : "keep intermediates beside"; }

void NewStore::read(Index offset, std::span<std::byte> bytes) const {
  trying_to(verb(), path_, [&] { read_at(file_->descriptor(), start_ + offset, bytes); });
}

void NewStore::write(Index offset, std::span<const std::byte> bytes) const {
  trying_to(verb(), path_, [&] { write_at(file_->descriptor(), start_ + offset, bytes); });
  if (start_ == 0 || bytes.size() < long_write_bytes) return;
  if (unsent_bytes_.fetch_add(bytes.size()) >= write_behind_bytes) write_behind();
}

void NewStore::write_behind() const {
  const std::scoped_lock lock(mutex_);
  unsent_bytes_ = 0;
  if (sending_.valid() && sending_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
    return;
  try {
    // The flush reports any failure.
    sending_ = std::async(std::launch::async, [file = file_->descriptor().number()] {
      ::sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE);
    });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the flush does it all.
  }
}

bool NewStore::is_cached(Index offset) const noexcept {
  return is_in_cache(file_->descriptor(), start_ + offset);
}

void NewStore::expect(Index offset, Index bytes) const noexcept {
  read_ahead(file_->descriptor(), start_ + offset, bytes);
}

StagedFile NewStore::stage() {
  sending_ = {};
  return {path_, std::move(file_)};
}

}  // namespace ricci::io
