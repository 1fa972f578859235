#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include <ricci/core/operand.hpp>

namespace ricci {

/// What a .npy file says about its array.
struct NpyHeader {
  /// Fortran order shows in the strides.
  Layout layout;
  bool fortran_order = false;
  /// Whether the file's byte order is not the host's.
  bool byte_swapped = false;
  /// The format version: 1, 2 or 3.
  int version = 1;
  /// Where the elements start in the file.
  Index data_offset = 0;
};

/// Describes a .npy file without reading its elements. Throws `Error`, with the path and the
/// reason, unless the file is whole and holds one of Ricci's dtypes.
NpyHeader read_npy_header(const std::filesystem::path& path);

/// A .npy file mapped into memory. Only a byte-swapped file is copied. Copies of a reader share the
/// mapping. The file may be renamed over or removed meanwhile, but must not be shortened.
class NpyReader {
 public:
  /// Throws as `read_npy_header` does.
  explicit NpyReader(const std::filesystem::path& path);

  /// The array, in the host's byte order. It borrows from this reader.
  Operand operand() const { return {elements_.get(), layout_}; }

 private:
  std::shared_ptr<const void> elements_;
  Layout layout_;
};

/// A row-major .npy file that is filled in place, and appears whole or not at all: whatever is at
/// the path stays as it is until `commit`. A file that is replaced passes on its permissions, and
/// a symbolic link is followed.
class NpyWriter {
 public:
  /// Reserves the file's disk space. Throws `Error` if there is no room, if the path is not
  /// writable or is not a regular file, and `DTypeError` for bfloat16, which .npy cannot name.
  NpyWriter(const std::filesystem::path& path, DType dtype, std::span<const Index> extents);
  NpyWriter(NpyWriter&& other) noexcept;
  NpyWriter& operator=(NpyWriter&& other) noexcept;
  ~NpyWriter();

  /// The elements, all zero at first. They are valid until `commit`.
  Output output() const;

  /// Flushes the file to disk and puts it at its path. Throws `Error` if either fails. Either way,
  /// the writer is spent.
  void commit();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

/// Writes a tensor of any strides through an `NpyWriter`.
void save_npy(const std::filesystem::path& path, const Operand& tensor);

}  // namespace ricci
