#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <ricci/io/npy.hpp>
#include <ricci/runtime/plan.hpp>

namespace ricci::tiling {
class StoredPlan;
class Store;
}  // namespace ricci::tiling

namespace ricci::io {

/// A dense input: in a .npy file, of which `operand` gives only the layout, or else in the host's
/// memory. The path is empty if the call is only explained.
struct FileOperand {
  Operand operand;
  std::optional<std::filesystem::path> path;
};

struct FileCall {
  std::vector<FileOperand> inputs;
  /// The file of `Options::c`. It counts only if there is a C.
  std::optional<std::filesystem::path> c = std::nullopt;
  /// The result's layout, which is row-major, or null for the dtype that the call gives.
  const Layout* output = nullptr;
  bool result_in_file = true;
  /// Goes with `Options::opaque`.
  std::optional<NpyOpaqueType> opaque = std::nullopt;
  /// The part of the memory limit that is taken already. The call leaves it alone if it can.
  std::size_t taken_bytes = 0;
};

/// A dense call on files, whose pages count against its memory limit. Files that are small beside
/// that and beside the free memory are mapped. Larger ones, and all for a GPU, go through the
/// tiler.
class FilePlan {
 public:
  /// Opens no file. It borrows the operands that are in memory.
  FilePlan(const Formula& formula, FileCall call, const Options& options);

  const Layout& result_layout() const;
  const Path& path() const;
  bool is_tiled() const { return !mapped_; }
  /// Whether it is tiled or sliced.
  bool is_cut() const { return is_tiled() || !mapped_->cuts().empty(); }
  std::string explain() const;

  /// For a result in a file.
  StagedFile stage(const std::filesystem::path& path, const Context& context) const;
  /// For one in borrowed memory of the host. Intermediates that do not fit are kept in the folder
  /// of `beside`.
  void run(const Output& output, const std::filesystem::path& beside, const Context& context) const;

 private:
  using Readers = std::map<std::filesystem::path, NpyReader>;

  NpyElements accepted() const {
    return call_.opaque ? NpyElements::fixed_size : NpyElements::numbers;
  }
  void plan(const Formula& formula, std::span<const Operand> inputs, Options options);
  Operand map(const FileOperand& file, Readers& readers) const;
  void run_tiled(const Output* output, const tiling::Store* store,
                 const std::filesystem::path& beside, const Context& context) const;

  FileCall call_;
  std::size_t inputs_;
  /// The inputs, and then C if there is one.
  std::vector<FileOperand> files_;
  /// Whether the tiler reads each of them piece by piece.
  std::vector<bool> streamed_;
  std::optional<Plan> mapped_;
  std::shared_ptr<tiling::StoredPlan> tiled_;
};

}  // namespace ricci::io
