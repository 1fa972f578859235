#include <ricci/io/files.hpp>

#include <algorithm>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include <ricci/core/error.hpp>
#include <ricci/io/npy.hpp>
#include <ricci/runtime/hold.hpp>
#include <ricci/runtime/plan.hpp>

#include "core/layout.hpp"
#include "io/casts.hpp"
#include "io/formats.hpp"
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

void check_stated_shape(std::span<const Index> stated, const LoadOptions& options) {
  if (!options.shape || std::ranges::equal(*options.shape, stated)) return;
  throw Error(fmt::format("it states the shape {}, but {} was asked for", format_tuple(stated),
                          format_tuple(*options.shape)));
}

/// To NumPy any byte but 0 is true, while in C++ it is undefined to read a `bool` above 1.
void make_bools_valid(AnyTensor& tensor) {
  const Output output = tensor.with(Copies::temporary);
  const std::span bytes(static_cast<std::uint8_t*>(output.data),
                        contiguous_bytes(DType::boolean, tensor.extents()));
  for (std::uint8_t& byte : bytes) byte = byte != 0 ? 1 : 0;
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
  return io::trying_to("read", path, [&]() -> MixedTensor {
    if (npy) {
      const Operand elements = npy->operand();
      check_stated_shape(elements.layout.extents, options);
      AnyTensor tensor = io::converted(elements, elements.layout.dtype, options.context);
      if (tensor.dtype() == DType::boolean) make_bools_valid(tensor);
      return tensor;
    }
    const io::TextFile file(path);
    sparse::Job job(options.context);
    if (format == FileFormat::mtx) {
      const io::MtxPreamble preamble = io::read_mtx_preamble(file.text());
      check_stated_shape(preamble.header.extents, options);
      return io::read_mtx(preamble, job);
    }
    if (options.shape) sparse::check_extents(*options.shape);
    const SparseTensor tensor = io::read_tns(file.text(), options.shape, job);
    check_stated_shape(tensor.extents(), options);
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
            const OnHost held(tensor, options.context);
            auto file = std::make_unique<io::PendingFile>(path, 0);
            (format == FileFormat::mtx ? io::write_mtx : io::write_tns)(*file, held.operand(),
                                                                        options, job);
            return file;
          })};
}

void save(const std::filesystem::path& path, const Operand& tensor, const SaveOptions& options) {
  stage(path, tensor, options).commit();
}

}  // namespace ricci
