#pragma once

// Output files are staged, and committed once all of a job's are whole.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <ricci/core/options.hpp>
#include <ricci/io/files.hpp>
#include <ricci/io/npy.hpp>
#include <ricci/tensor/any_tensor.hpp>

#include "file_names.hpp"

namespace ricci::cli {

/// Where a tensor is saved.
struct Destination {
  std::string path;
  /// `automatic`, `dense` or `sparse`.
  Format format = Format::automatic;
  Symmetry symmetry = Symmetry::general;
  /// Whether only the places of the entries are written.
  bool pattern = false;

  FileFormat file_format() const { return format_of(path); }
  /// What to ask of a plan. Throws `UsageError` for a choice that the file's format cannot keep.
  Format result_format() const;
};

/// Refuses, before any work is done, outputs that are given twice or cannot be written.
void check_outputs(std::span<const std::string> tensors, std::span<const std::string> others = {});

/// Throws `UsageError` if `output` is among `inputs`, which are of another kind.
void check_spares(const std::string& output, std::span<const std::string> inputs);

/// Room for a dense result: in its .npy file, or else in memory.
class DenseResult {
 public:
  /// Throws `Error` if there is no room.
  DenseResult(Destination destination, const Layout& layout);

  Output output();
  StagedFile stage();

 private:
  Destination destination_;
  std::optional<NpyWriter> file_;
  AnyTensor memory_;
};

/// For a tensor that is in memory. A sparse one needs a file of text.
StagedFile stage_tensor(const Destination& destination, const Operand& tensor);
StagedFile stage_text(const std::string& path, std::string_view text);

/// Puts the files in place, unless a stop signal has arrived.
void commit_all(std::span<StagedFile> files);

}  // namespace ricci::cli
