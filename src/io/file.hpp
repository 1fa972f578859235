#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace ricci::io {

// Errors in this layer give only the reason. The public functions add the path.

/// Throws `Error` with the system's words for an `errno` value.
[[noreturn]] void throw_system_error(int code);

/// An open file, closed on destruction.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  bool is_open() const { return number_ >= 0; }
  int number() const { return number_; }

 private:
  int number_;
};

enum class Access : std::uint8_t {
  read,
  private_write,  ///< Written pages become copies, and the file stays as it is.
  shared_write,
};

struct Unmap {
  std::size_t size = 0;

  void operator()(std::byte* start) const;
};

using Mapping = std::unique_ptr<std::byte, Unmap>;

inline std::span<std::byte> bytes_of(const Mapping& mapping) {
  return {mapping.get(), mapping.get_deleter().size};
}

inline std::string_view chars_of(const Mapping& mapping) {
  return {reinterpret_cast<const char*>(mapping.get()), mapping.get_deleter().size};
}

/// Opens a regular file for reading, and refuses anything else without waiting on it.
Descriptor open_regular_file(const std::filesystem::path& path);

std::size_t file_size(const Descriptor& file);

/// Maps a file, or at most its first so many bytes, and refuses an empty one.
Mapping map_file(const Descriptor& file, Access access, std::size_t most_bytes = SIZE_MAX);

/// These two move all the bytes, or throw.
void read_at(const Descriptor& file, std::uint64_t offset, std::span<std::byte> bytes);
void write_at(const Descriptor& file, std::uint64_t offset, std::span<const std::byte> bytes);

}  // namespace ricci::io
