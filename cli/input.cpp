#include "input.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <fmt/format.h>

#include <ricci/core/error.hpp>
#include <ricci/io/files.hpp>
#include <ricci/runtime/sparse_plan.hpp>

#include "file_names.hpp"
#include "progress_bar.hpp"

namespace ricci::cli {
namespace {

bool is_for(const FileShape& shape, const std::string& file) {
  if (shape.file.empty()) return file_format_of(file) == FileFormat::tns;
  std::error_code unlike;
  return file_format_of(file) == FileFormat::tns &&
         (shape.file == file || std::filesystem::equivalent(shape.file, file, unlike));
}

MixedTensor load_text(const std::string& path, const FileShapes& shapes) {
  ProgressBar progress("reading");
  LoadOptions options{.context = {.monitor = &progress}};
  for (const FileShape& shape : shapes) {
    if (!is_for(shape, path)) continue;
    if (options.shape) throw UsageError(fmt::format("--shape is given twice for '{}'", path));
    options.shape = shape.extents;
  }
  return load(path, options);
}

NpyHeader describe_npy(const std::string& path, NpyElements accepted) {
  try {
    return read_npy_header(path, accepted);
  } catch (const Error& error) {
    std::error_code unknown;
    if (file_format_of(path) || !std::filesystem::is_regular_file(path, unknown)) throw;
    throw Error(fmt::format("{}\nOnly a file whose name ends in .mtx or .tns is read as text.",
                            error.what()));
  }
}

}  // namespace

Input::Input(std::string path, const FileShapes& shapes, NpyElements accepted)
    : path_(std::move(path)) {
  if (format_of(path_) == FileFormat::npy) {
    header_ = describe_npy(path_, accepted);
    return;
  }
  loaded_ = std::make_shared<const MixedTensor>(load_text(path_, shapes));
  header_.layout = Operand(*loaded_).layout;
}

Operand Input::operand() const {
  if (mapped_) return mapped_->operand();
  Operand operand = loaded_ ? Operand(*loaded_) : Operand();
  operand.layout = header_.layout;
  return operand;
}

Operand Input::dense_operand(std::string_view command) const {
  if (!loaded_ || !loaded_->is_sparse()) return operand();
  throw Error(fmt::format(
      "{} takes no sparse operand, but '{}' is one.\n'ricci convert' makes it dense. 'ricci "
      "einsum' permutes and sums it as it is, and with --beta and --c adds another.",
      command, path_));
}

std::size_t Input::copied_bytes() const {
  const Layout& layout = header_.layout;
  return header_.byte_swapped ? contiguous_bytes(layout.dtype, layout.extents) : 0;
}

Input& Input::map() {
  if (!loaded_ && !mapped_) {
    mapped_.emplace(path_, header_.opaque ? NpyElements::fixed_size : NpyElements::numbers);
  }
  return *this;
}

void Input::take_as_vector() {
  Layout& layout = header_.layout;
  if (file_format_of(path_) != FileFormat::mtx || layout.extents.size() != 2) return;
  const std::size_t axis = layout.extents[1] == 1 ? 0 : 1;
  if (layout.extents[1 - axis] != 1) return;
  if (loaded_->is_sparse()) {
    const Operand matrix[] = {operand()};
    const SparsePlan plan({axis == 0 ? "ij->i" : "ij->j"}, matrix, nullptr,
                          {.format = Format::sparse});
    loaded_ = std::make_shared<const MixedTensor>(plan.run(matrix));
  }
  layout = {layout.dtype, {layout.extents[axis]}, {layout.byte_strides[axis]}};
}

void check_shapes_apply(const FileShapes& shapes, std::span<const std::string> files) {
  for (const FileShape& shape : shapes) {
    const auto has_it = [&shape](const std::string& file) { return is_for(shape, file); };
    if (std::ranges::any_of(files, has_it)) continue;
    throw UsageError(shape.file.empty()
                         ? "--shape is for .tns files, and there is none"
                         : fmt::format("--shape names '{}', which is no .tns file among the inputs",
                                       shape.file));
  }
}

}  // namespace ricci::cli
