#include <ricci/io/files.hpp>

#include <algorithm>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include <ricci/core/error.hpp>
#include <ricci/io/npy.hpp>
#include <ricci/runtime/plan.hpp>

#include "core/layout.hpp"
#include "io/formats.hpp"
#include "io/note.hpp"
#include "io/trying.hpp"
#include "sparse/pattern.hpp"

namespace ricci {
namespace {

FileFormat chosen_format(const std::filesystem::path& path, std::optional<FileFormat> format) {
  if (!format) format = file_format_of(path);
  if (format) return *format;
  const std::string extension = io::lower_case(path.extension().native());
  if (extension == ".gz" || extension == ".bz2" || extension == ".xz" || extension == ".zip") {
    throw Error(fmt::format(
        "a {} file is compressed, and Ricci takes only plain .npy, .mtx and .tns", extension));
  }
  throw Error("its name must end in .npy, .mtx or .tns");
}

void check_save(FileFormat format, const Operand& tensor, const SaveOptions& options) {
  if (format != FileFormat::mtx && (options.symmetry != Symmetry::general || options.pattern)) {
    throw Error("only .mtx files have a symmetry or hold a pattern alone");
  }
  if (format != FileFormat::npy) return;
  if (!options.comment.empty()) throw Error("a .npy file has no place for a comment");
  if (tensor.sparse != nullptr) {
    throw Error(
        "the tensor is sparse, and .npy is dense; use .mtx or .tns, or make it dense first");
  }
}

}  // namespace

std::optional<FileFormat> file_format_of(const std::filesystem::path& path) {
  const std::string extension = io::lower_case(path.extension().native());
  if (extension == ".npy") return FileFormat::npy;
  if (extension == ".mtx") return FileFormat::mtx;
  if (extension == ".tns") return FileFormat::tns;
  return std::nullopt;
}

MixedTensor load(const std::filesystem::path& path, const LoadOptions& options) {
  const FileFormat format =
      io::trying_to("read", path, [&] { return chosen_format(path, options.format); });
  // This reader names the path itself.
  const std::optional<NpyReader> npy =
      format == FileFormat::npy ? std::optional(NpyReader(path)) : std::nullopt;
  return io::trying_to("read", path, [&] {
    if (options.shape) sparse::check_extents(*options.shape);
    MixedTensor tensor;
    if (npy) {
      tensor = io::converted(npy->operand(), npy->operand().layout.dtype, options.context);
    } else {
      const io::TextFile file(path);
      sparse::Job job(options.context);
      tensor = format == FileFormat::mtx
                   ? io::read_mtx(file.text(), job)
                   : MixedTensor(io::read_tns(file.text(), options.shape, job));
    }
    if (options.shape && !std::ranges::equal(*options.shape, tensor.extents())) {
      throw Error(fmt::format("it states the shape {}, but {} was asked for",
                              format_tuple(tensor.extents()), format_tuple(*options.shape)));
    }
    return tensor;
  });
}

StagedFile stage(const std::filesystem::path& path, const Operand& tensor,
                 const SaveOptions& options) {
  const FileFormat format = io::trying_to("write", path, [&] {
    const FileFormat chosen = chosen_format(path, options.format);
    check_save(chosen, tensor, options);
    return chosen;
  });
  if (format == FileFormat::npy) {
    const Plan copy("...->...", {&tensor, 1}, nullptr, {.context = options.context});
    NpyWriter writer(path, tensor.layout.dtype, tensor.layout.extents);
    copy.run(writer.output(), {tensor});
    return writer.stage();
  }
  return {path, io::trying_to("write", path, [&] {
            sparse::Job job(options.context);
            auto file = std::make_unique<io::PendingFile>(path, 0);
            (format == FileFormat::mtx ? io::write_mtx : io::write_tns)(*file, tensor, options,
                                                                        job);
            return file;
          })};
}

void save(const std::filesystem::path& path, const Operand& tensor, const SaveOptions& options) {
  stage(path, tensor, options).commit();
}

}  // namespace ricci
