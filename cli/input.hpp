#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <ricci/io/npy.hpp>
#include <ricci/tensor/mixed_tensor.hpp>

#include "values.hpp"

namespace ricci::cli {

/// An operand from a file. Text is read at once, and a .npy file is only described until `map`.
/// Copies share the elements.
class Input {
 public:
  explicit Input(std::string path, const FileShapes& shapes = {},
                 NpyElements accepted = NpyElements::numbers);
  /// An operand that has only a layout.
  explicit Input(const Layout& layout) : header_{layout} {}

  /// It borrows from this input, and has no data if that is a .npy file and not mapped.
  Operand operand() const;
  /// The same, but throws `Error` for a sparse file, which `command` does not take.
  Operand dense_operand(std::string_view command) const;

  /// Nothing for a file of text, and empty for an operand that has only a layout.
  std::optional<std::string> npy_path() const {
    return loaded_ ? std::nullopt : std::optional(path_);
  }

  std::span<const Index> shape() const { return header_.shape(); }
  const std::optional<NpyOpaqueType>& opaque() const { return header_.opaque; }
  /// What `map` takes in memory.
  std::size_t copied_bytes() const;

  Input& map();

  /// Takes a Matrix Market file of one column or one row for a vector, since that is how most
  /// programs save one. Any other input stays as it is.
  void take_as_vector();

 private:
  std::string path_;
  NpyHeader header_;
  std::optional<NpyReader> mapped_;
  std::shared_ptr<const MixedTensor> loaded_;
};

/// Throws `UsageError` unless each shape is for one of these files.
void check_shapes_apply(const FileShapes& shapes, std::span<const std::string> files);

}  // namespace ricci::cli
