#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include <ricci/core/operand.hpp>
#include <ricci/io/staged_file.hpp>

namespace ricci {

/// An element type of a fixed size that is none of Ricci's dtypes: strings, untyped bytes, dates,
/// times, long doubles, or records without objects. `Options::opaque` moves such elements.
struct NpyOpaqueType {
  /// The header's Python literal as it stands, with its quotes or brackets.
  std::string descr;
  /// Whether `descr` is in UTF-8, as in format version 3, and not in Latin-1.
  bool utf8 = false;
  Index bytes = 0;
  /// For people to read.
  std::string name;
};

/// The element types that a caller can take. Pickled objects are always refused.
enum class NpyElements : std::uint8_t {
  numbers,     ///< Ricci's dtypes.
  fixed_size,  ///< Those, and any `NpyOpaqueType`.
};

/// What a .npy file says about its array.
struct NpyHeader {
  /// Fortran order shows in the strides. With `opaque`, it is an `opaque_layout`.
  Layout layout;
  bool fortran_order = false;
  /// Whether the file's byte order is not the host's. Opaque elements never count as swapped.
  bool byte_swapped = false;
  /// The format version: 1, 2 or 3.
  int version = 1;
  /// Where the elements start in the file.
  Index data_offset = 0;
  std::optional<NpyOpaqueType> opaque = std::nullopt;

  /// The array's extents, without the axis along which an opaque element lies.
  std::span<const Index> shape() const {
    return {layout.extents.data(), layout.extents.size() - (opaque ? 1 : 0)};
  }
};

/// Describes a .npy file without reading its elements. Throws `Error`, with the path and the
/// reason, unless the file is whole and holds elements that are `accepted`.
NpyHeader read_npy_header(const std::filesystem::path& path,
                          NpyElements accepted = NpyElements::numbers);

/// A .npy file mapped into memory. Only a byte-swapped file is copied. Copies of a reader share the
/// mapping. The file may be renamed over or removed meanwhile, but must not be shortened.
class NpyReader {
 public:
  /// Throws as `read_npy_header` does.
  explicit NpyReader(const std::filesystem::path& path,
                     NpyElements accepted = NpyElements::numbers);

  /// The array, with numbers in the host's byte order and opaque elements as they are stored. It
  /// borrows from this reader.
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
  /// The same for a type that a header gave. `output` is then an `opaque_layout` of these extents.
  NpyWriter(const std::filesystem::path& path, const NpyOpaqueType& type,
            std::span<const Index> extents);
  NpyWriter(NpyWriter&& other) noexcept;
  NpyWriter& operator=(NpyWriter&& other) noexcept;
  ~NpyWriter();

  /// The elements, all zero at first. They are valid until `commit`.
  Output output() const;

  /// Flushes the file to disk and puts it at its path. Throws `Error` if either fails. Either way,
  /// the writer is spent.
  void commit();
  /// Only flushes it, for a later commit. This too spends the writer.
  StagedFile stage();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

/// Writes a tensor of any strides through an `NpyWriter`.
void save_npy(const std::filesystem::path& path, const Operand& tensor);

}  // namespace ricci
