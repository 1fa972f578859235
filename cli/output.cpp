#include "output.hpp"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include <fmt/format.h>

#include <ricci/core/error.hpp>
#include <ricci/sparse/algebra.hpp>

#include "core/free_memory.hpp"
#include "core/layout.hpp"
#include "progress_bar.hpp"
#include "signals.hpp"
#include "values.hpp"

namespace ricci::cli {
namespace {

std::filesystem::path target_of(const std::string& path) {
  std::error_code unknown;
  std::filesystem::path target =
      std::filesystem::weakly_canonical("." / std::filesystem::path(path), unknown);
  return unknown ? std::filesystem::path(path) : target;
}

void check_extension(const std::string& path) {
  const std::filesystem::path stem = std::filesystem::path(path).stem();
  if (file_format_of(path) || format_of(stem) == FileFormat::npy) return;
  throw UsageError(fmt::format(
      "'{}' would be a .npy file: only a name that ends in .mtx or .tns is written as text", path));
}

}  // namespace

Format Destination::result_format() const {
  const FileFormat file = file_format();
  if (file != FileFormat::mtx && (pattern || symmetry != Symmetry::general)) {
    throw UsageError("--symmetry and --pattern are for a .mtx output");
  }
  if (file == FileFormat::npy && format == Format::sparse) {
    throw UsageError("a .npy file is dense: for --format sparse, write .mtx or .tns");
  }
  if (format == Format::dense && (file == FileFormat::tns || pattern)) {
    throw UsageError(fmt::format("{} is sparse, and excludes --format dense",
                                 pattern ? "--pattern" : "a .tns file"));
  }
  if (file == FileFormat::npy) return Format::dense;
  return pattern ? Format::sparse : format;
}

void check_outputs(std::span<const std::string> tensors, std::span<const std::string> others) {
  for (const std::string& path : tensors) check_extension(path);
  std::vector<std::string> paths(tensors.begin(), tensors.end());
  paths.insert(paths.end(), others.begin(), others.end());
  std::set<std::filesystem::path> targets;
  for (const std::string& path : paths) {
    if (!targets.insert(target_of(path)).second) {
      throw UsageError(fmt::format("'{}' would be written twice", path));
    }
  }
  for (const std::string& path : paths) const StagedFile trial(path, "\n");
}

void check_spares(const std::string& output, std::span<const std::string> inputs) {
  std::error_code unlike;
  for (const std::string& input : inputs) {
    if (std::filesystem::equivalent(output, input, unlike)) {
      throw UsageError(fmt::format("writing '{}' would destroy an input", output));
    }
  }
}

DenseResult::DenseResult(Destination destination, const Layout& layout)
    : destination_(std::move(destination)) {
  const std::string& path = destination_.path;
  const std::span<const Index> shape = layout.extents;
  if (destination_.file_format() == FileFormat::npy) {
    defer_stop_signals();
    file_ = NpyWriter(path, layout.dtype, shape);
    return;
  }
  if (destination_.file_format() == FileFormat::mtx && (shape.empty() || shape.size() > 2)) {
    throw Error(
        fmt::format("cannot write '{}': .mtx holds a matrix or a vector, but the result "
                    "has shape {}; .npy and .tns take any rank",
                    path, format_tuple(shape)));
  }
  check_free_memory(contiguous_bytes(layout.dtype, shape),
                    fmt::format("cannot write '{}': the dense result", path));
  memory_ = AnyTensor(uninitialized, layout.dtype, shape);
}

Output DenseResult::output() { return file_ ? file_->output() : memory_; }

StagedFile DenseResult::stage() {
  if (stop_requested()) throw Interrupted();
  return file_ ? file_->stage() : stage_tensor(destination_, memory_);
}

StagedFile stage_tensor(const Destination& destination, const Operand& tensor) {
  ProgressBar progress("writing");
  const Context context{.monitor = &progress};
  if (tensor.sparse == nullptr && destination.result_format() == Format::sparse) {
    return stage_tensor(destination, sparse::from_dense(tensor, {.context = context}));
  }
  defer_stop_signals();
  return stage(destination.path, tensor,
               {.format = destination.file_format(),
                .symmetry = destination.symmetry,
                .pattern = destination.pattern,
                .context = context});
}

StagedFile stage_text(const std::string& path, std::string_view text) {
  defer_stop_signals();
  return {path, text};
}

void commit_all(std::span<StagedFile> files) {
  if (stop_requested()) throw Interrupted();
  for (StagedFile& file : files) file.commit();
}

}  // namespace ricci::cli
