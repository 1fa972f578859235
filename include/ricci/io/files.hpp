#pragma once

// Tensors in files: NumPy's .npy, Matrix Market's .mtx and FROSTT's .tns.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <ricci/core/context.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/io/matrix_market.hpp>
#include <ricci/io/staged_file.hpp>
#include <ricci/tensor/mixed_tensor.hpp>

namespace ricci {

/// Each is named for its extension.
enum class FileFormat : std::uint8_t { npy, mtx, tns };

/// The format that a path's extension names, in any letter case.
std::optional<FileFormat> file_format_of(const std::filesystem::path& path);

struct LoadOptions {
  /// Without a value, the extension decides.
  std::optional<FileFormat> format = std::nullopt;
  /// A .tns file has this shape, rather than the least that holds its entries. A file that states
  /// another shape is refused.
  std::optional<std::vector<Index>> shape = std::nullopt;
  Context context = {};
};

struct SaveOptions {
  /// Without a value, the extension decides.
  std::optional<FileFormat> format = std::nullopt;
  /// For .mtx. A matrix that does not have it exactly is refused.
  Symmetry symmetry = Symmetry::general;
  /// For a sparse tensor in .mtx: only the positions of the entries are written.
  bool pattern = false;
  /// For .mtx and .tns: text of any number of lines.
  std::string comment = {};
  Context context = {};
};

/// Dense from .npy and from Matrix Market's `array`. Sparse from `coordinate` and from .tns, with
/// duplicates summed and both triangles of a symmetric matrix. Text gives float64, complex128 or
/// int64, unless `save` noted another dtype. Throws `Error` with the path, the reason and the line.
MixedTensor load(const std::filesystem::path& path, const LoadOptions& options = {});

/// Writes a dense or sparse tensor so that `load` gives back its shape, dtype and values exactly.
/// The file appears whole or not at all. Throws `Error` for a sparse tensor in .npy, and for a rank
/// other than 1 or 2 in .mtx. In .tns, a dense tensor becomes the sparse one of its elements that
/// are not zero.
void save(const std::filesystem::path& path, const Operand& tensor,
          const SaveOptions& options = {});

/// The same, but the file appears only when it is committed.
StagedFile stage(const std::filesystem::path& path, const Operand& tensor,
                 const SaveOptions& options = {});

}  // namespace ricci
