#include "io/file_plan.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/block.hpp"
#include "core/free_memory.hpp"
#include "io/file_stores.hpp"
#include "io/npy_header.hpp"
#include "io/trying.hpp"
#include "runtime/tiling/stored_plan.hpp"

namespace ricci::io {
namespace {

namespace fs = std::filesystem;

/// Files of no more than this in all are lost among the process's other pages.
constexpr std::size_t uncounted_bytes = mebibyte;
/// A call keeps this much of its limit, however much is taken already.
constexpr std::size_t least_room = 4 * mebibyte;
/// Beside tiles, the smallest files are mapped within one part in this many of the limit. So a
/// network's thousands need no descriptors.
constexpr std::size_t small_files_share = 8;
constexpr std::size_t small_file_bytes = 256 * kibibyte;

std::size_t bytes_in(const Layout& layout) {
  return contiguous_bytes(layout.dtype, layout.extents);
}

void check_unchanged(const FileOperand& file, const Layout& now) {
  const Layout& planned = file.operand.layout;
  if (now.dtype == planned.dtype && now.extents == planned.extents &&
      now.byte_strides == planned.byte_strides)
    return;
  throw Error(fmt::format("cannot read '{}': it was replaced while in use", file.path->native()));
}

}  // namespace

FilePlan::FilePlan(const Formula& formula, FileCall call, const Options& options)
    : call_(std::move(call)),
      inputs_(call_.inputs.size()),
      files_(std::exchange(call_.inputs, {})) {
  std::vector<Operand> inputs;
  inputs.reserve(files_.size());
  for (const FileOperand& file : files_) inputs.push_back(file.operand);
  if (options.c) files_.push_back({*options.c, call_.c});
  tiled_ = std::make_shared<tiling::StoredPlan>(formula, inputs, call_.output, options);

  const std::size_t limit = options.memory_limit;
  if (limit != unlimited && limit > least_room && options.device.value_or(Device()).is_cpu()) {
    Options frugal = options;
    frugal.memory_limit = std::max(least_room, limit - std::min(limit, call_.taken_bytes));
    try {
      plan(formula, inputs, std::move(frugal));
      return;
    } catch (const Interrupted&) {
      throw;
    } catch (const Error&) {
      if (call_.taken_bytes == 0) throw;
    }
  }
  plan(formula, inputs, options);
}

void FilePlan::plan(const Formula& formula, std::span<const Operand> inputs, Options options) {
  std::set<fs::path> seen;
  std::size_t bytes = call_.result_in_file ? bytes_in(result_layout()) : 0;
  for (const auto& [operand, path] : files_) {
    if (!path || !(path->empty() || seen.insert(*path).second)) continue;
    bytes = std::min<std::size_t>(bytes + bytes_in(operand.layout), max_span);
  }
  if (bytes <= uncounted_bytes) bytes = 0;
  const std::size_t limit = options.memory_limit;
  const bool on_cpu = options.device.value_or(Device()).is_cpu();
  if (on_cpu && bytes <= limit / 2 && !lack_of_memory(bytes + (bytes / 4))) {
    if (limit != unlimited) options.memory_limit -= bytes;
    options.constants.clear();
    try {
      mapped_ = Plan(formula, inputs, call_.output, options).with_context({});
      return;
    } catch (const Interrupted&) {
      throw;
    } catch (const Error&) {
      // Only the intermediates of a chain of reducers are not sliced, and can yet be tiled.
      if (bytes == 0 || is_contraction(formula.verb)) throw;
    }
  }

  std::size_t mapped_bytes = 0;
  streamed_.clear();
  for (const auto& [operand, path] : files_) {
    const std::size_t size = bytes_in(operand.layout);
    const bool is_small =
        size <= small_file_bytes && mapped_bytes + size <= limit / small_files_share;
    streamed_.push_back(path && !is_small);
    if (path && is_small) mapped_bytes += size;
  }
  std::vector<bool> in_store = {call_.result_in_file, options.c && streamed_.back(), false};
  in_store.insert(in_store.end(), streamed_.begin(), streamed_.begin() + std::ssize(inputs));
  tiled_->fit(in_store, on_cpu && limit != unlimited ? limit - mapped_bytes : limit,
              options.context);
}

const Layout& FilePlan::result_layout() const { return tiled_->result_layout(); }

const Path& FilePlan::path() const { return mapped_ ? mapped_->path() : tiled_->path(); }

std::string FilePlan::explain() const { return mapped_ ? mapped_->explain() : tiled_->explain(); }

Operand FilePlan::map(const FileOperand& file, Readers& readers) const {
  if (!file.path) return file.operand;
  Operand operand = readers.try_emplace(*file.path, *file.path, accepted()).first->second.operand();
  check_unchanged(file, operand.layout);
  operand.conjugate = file.operand.conjugate;
  return operand;
}

void FilePlan::run_tiled(const Output* output, const tiling::Store* store, const fs::path& beside,
                         const Context& context) const {
  using tiling::Site;
  Readers readers;
  std::map<fs::path, NpyStore> stores;
  const auto site_of = [&](std::size_t number) {
    const FileOperand& file = files_[number];
    if (!streamed_[number]) {
      return Site{.data = static_cast<std::byte*>(const_cast<void*>(map(file, readers).data))};
    }
    const NpyStore& opened = stores.try_emplace(*file.path, *file.path, accepted()).first->second;
    check_unchanged(file, opened.layout());
    return Site{.home = {.in_store = true}, .store = &opened};
  };
  const Site result = output != nullptr ? Site{.data = static_cast<std::byte*>(output->data)}
                                        : Site{.home = {.in_store = true}, .store = store};
  tiling::Values values{.sites = {result, inputs_ < files_.size() ? site_of(inputs_) : Site(), {}}};
  for (std::size_t i = 0; i < inputs_; ++i) values.sites.push_back(site_of(i));
  values.make_store = [&](std::size_t bytes) {
    return std::make_unique<NewStore>(beside, "", bytes);
  };
  tiled_->run(std::move(values), context);
}

void FilePlan::run(const Output& output, const fs::path& beside, const Context& context) const {
  if (!mapped_) return run_tiled(&output, nullptr, beside, context);
  Readers readers;
  std::vector<Operand> inputs(inputs_);
  for (std::size_t i = 0; i < inputs_; ++i) inputs[i] = map(files_[i], readers);
  const void* const c = inputs_ < files_.size() ? map(files_.back(), readers).data : nullptr;
  check_free_memory(mapped_->workspace_bytes(), "the plan's workspace");
  const Block workspace(context, mapped_->workspace_bytes());
  mapped_->run(output, inputs, {workspace.data(), mapped_->workspace_bytes()},
               {.c = c, .context = context});
}

StagedFile FilePlan::stage(const fs::path& path, const Context& context) const {
  const Layout& layout = result_layout();
  const std::optional<NpyOpaqueType>& opaque = call_.opaque;
  const std::span<const Index> shape(layout.extents.data(),
                                     layout.extents.size() - (opaque ? 1 : 0));
  const auto check_monitor = [&] {
    if (context.monitor != nullptr && !context.monitor->keep_going(1)) throw Interrupted();
  };
  if (mapped_) {
    NpyWriter writer =
        opaque ? NpyWriter(path, *opaque, shape) : NpyWriter(path, layout.dtype, shape);
    run(writer.output(), path, context);
    check_monitor();
    return writer.stage();
  }
  const std::string header = trying_to("write", path, [&] {
    return opaque ? format_npy_header(*opaque, shape) : format_npy_header(layout.dtype, shape);
  });
  NewStore store(path, header, bytes_in(layout));
  run_tiled(nullptr, &store, path, context);
  check_monitor();
  return store.stage();
}

}  // namespace ricci::io
