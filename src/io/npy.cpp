#include <ricci/io/npy.hpp>

#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include <ricci/core/error.hpp>
#include <ricci/io/files.hpp>

#include "io/file.hpp"
#include "io/npy_descr.hpp"
#include "io/npy_header.hpp"
#include "io/pending_file.hpp"
#include "io/trying.hpp"

namespace ricci {

NpyHeader read_npy_header(const std::filesystem::path& path, NpyElements accepted) {
  return io::trying_to("read", path,
                       [&] { return io::read_npy_header(io::open_regular_file(path), accepted); });
}

NpyReader::NpyReader(const std::filesystem::path& path, NpyElements accepted) {
  io::trying_to("read", path, [&] {
    const io::Descriptor file = io::open_regular_file(path);
    io::Mapping mapping = io::map_file(file, io::Access::read);
    const NpyHeader header = io::parse_npy_header(io::chars_of(mapping), accepted);
    if (header.byte_swapped) {
      mapping = io::map_file(file, io::Access::private_write);
      const Layout& layout = header.layout;
      io::swap_bytes(io::bytes_of(mapping).subspan(header.data_offset,
                                                   contiguous_bytes(layout.dtype, layout.extents)),
                     layout.dtype);
    }
    const std::shared_ptr<std::byte> shared(std::move(mapping));
    elements_ = {shared, shared.get() + header.data_offset};
    layout_ = header.layout;
  });
}

struct NpyWriter::State {
  State(const std::filesystem::path& target, const Layout& layout, std::string_view header)
      : path(target),
        file(std::make_unique<io::PendingFile>(
            target, header.size() + contiguous_bytes(layout.dtype, layout.extents))),
        output{file->bytes().data() + header.size(), layout} {
    std::memcpy(file->bytes().data(), header.data(), header.size());
  }

  std::filesystem::path path;
  std::unique_ptr<io::PendingFile> file;
  Output output;
};

NpyWriter::NpyWriter(const std::filesystem::path& path, DType dtype, std::span<const Index> extents)
    : state_(io::trying_to("write", path, [&] {
        return std::make_unique<State>(path, contiguous_layout(dtype, extents),
                                       io::format_npy_header(dtype, extents));
      })) {}

NpyWriter::NpyWriter(const std::filesystem::path& path, const NpyOpaqueType& type,
                     std::span<const Index> extents)
    : state_(io::trying_to("write", path, [&] {
        return std::make_unique<State>(path, io::contiguous_opaque_layout(type.bytes, extents),
                                       io::format_npy_header(type, extents));
      })) {}

NpyWriter::NpyWriter(NpyWriter&& other) noexcept = default;
NpyWriter& NpyWriter::operator=(NpyWriter&& other) noexcept = default;
NpyWriter::~NpyWriter() = default;

Output NpyWriter::output() const {
  if (!state_) throw Error("NpyWriter::output: the writer is spent");
  return state_->output;
}

StagedFile NpyWriter::stage() {
  if (!state_) throw Error("NpyWriter: the writer is spent");
  const std::unique_ptr<State> state = std::move(state_);
  return {state->path, std::move(state->file)};
}

void NpyWriter::commit() { stage().commit(); }

void save_npy(const std::filesystem::path& path, const Operand& tensor) {
  save(path, tensor, {.format = FileFormat::npy});
}

}  // namespace ricci
