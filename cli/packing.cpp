#include "packing.hpp"

#include <cstddef>
#include <filesystem>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ricci/core/error.hpp>
#include <ricci/io/npy.hpp>
#include <ricci/runtime/plan.hpp>

#include "progress_bar.hpp"
#include "signals.hpp"
#include "values.hpp"

namespace ricci::cli {
namespace {

void check_outputs(const std::vector<std::string>& outputs, std::size_t shapes) {
  if (outputs.size() != shapes) {
    throw UsageError(fmt::format("unpack needs a -o FILE for each shape: {} in all, not {}", shapes,
                                 outputs.size()));
  }
  std::set<std::filesystem::path> targets;
  for (const std::string& output : outputs) {
    if (!targets.insert(std::filesystem::weakly_canonical("." / std::filesystem::path(output)))
             .second) {
      throw UsageError(fmt::format("unpack would write '{}' twice", output));
    }
  }
}

}  // namespace

void pack_files(const std::string& pattern, const std::vector<std::string>& files,
                const std::string& output) {
  std::vector<NpyReader> readers;
  std::vector<Operand> inputs;
  inputs.reserve(files.size());
  for (const std::string& file : files) inputs.push_back(readers.emplace_back(file).operand());
  const erased::Packing packing = erased::pack_layout(pattern, inputs);

  defer_stop_signals();
  NpyWriter writer(output, packing.layout.dtype, packing.layout.extents);
  {
    ProgressBar progress;
    erased::pack_into({.context = {.monitor = &progress}}, pattern, writer.output(), inputs);
  }
  if (stop_requested()) throw Interrupted();
  writer.commit();

  std::vector<std::string> shapes;
  shapes.reserve(files.size());
  for (const std::vector<Index>& shape : packing.shapes) {
    shapes.push_back(shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "x")));
  }
  fmt::print("{}\n", fmt::join(shapes, ","));
}

void unpack_file(const std::string& pattern, const std::string& file, const PackedShapes& shapes,
                 const std::vector<std::string>& outputs) {
  check_outputs(outputs, shapes.size());
  const NpyReader reader(file);
  const Operand packed = reader.operand();
  const std::vector<erased::Part> parts = erased::unpack(pattern, packed.layout, shapes);

  defer_stop_signals();
  std::vector<NpyWriter> writers;
  writers.reserve(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    writers.emplace_back(outputs[i], packed.layout.dtype, parts[i].layout.extents);
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Operand part{static_cast<const std::byte*>(packed.data) + parts[i].byte_offset,
                       parts[i].layout};
    ProgressBar progress;
    const Plan copy("...->...", {&part, 1}, nullptr, {.context = {.monitor = &progress}});
    copy.run(writers[i].output(), {part});
    if (stop_requested()) throw Interrupted();
  }
  for (NpyWriter& writer : writers) writer.commit();
}

void print_sizes(const std::string& pattern, const std::string& file) {
  const NpyHeader header = read_npy_header(file, NpyElements::fixed_size);
  std::vector<std::string> sizes;
  for (const AxisSize& size : erased::parse_shape(pattern, header.shape())) {
    sizes.push_back(fmt::format("{}={}", size.name, size.extent));
  }
  fmt::print("{}\n", fmt::join(sizes, ","));
}

}  // namespace ricci::cli
