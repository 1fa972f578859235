#include "packing.hpp"

#include <cstddef>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ricci/runtime/plan.hpp>

#include "input.hpp"
#include "output.hpp"
#include "progress_bar.hpp"
#include "values.hpp"

namespace ricci::cli {

void pack_files(const std::string& pattern, const std::vector<std::string>& files,
                const std::string& output) {
  check_outputs({&output, 1});
  std::vector<Input> readers;
  std::vector<Operand> inputs;
  inputs.reserve(files.size());
  for (const std::string& file : files) {
    inputs.push_back(readers.emplace_back(file).map().dense_operand("pack"));
  }
  const erased::Packing packing = erased::pack_layout(pattern, inputs);

  DenseResult result({output}, packing.layout);
  {
    ProgressBar progress("running");
    erased::pack_into({.context = {.monitor = &progress}}, pattern, result.output(), inputs);
  }
  StagedFile staged = result.stage();
  commit_all({&staged, 1});

  std::vector<std::string> shapes;
  shapes.reserve(files.size());
  for (const std::vector<Index>& shape : packing.shapes) {
    shapes.push_back(shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "x")));
  }
  fmt::print("{}\n", fmt::join(shapes, ","));
}

void unpack_file(const std::string& pattern, const std::string& file, const PackedShapes& shapes,
                 const std::vector<std::string>& outputs) {
  if (outputs.size() != shapes.size()) {
    throw UsageError(fmt::format("unpack needs a -o FILE for each shape: {} in all, not {}",
                                 shapes.size(), outputs.size()));
  }
  check_outputs(outputs);
  Input reader(file);
  const Operand packed = reader.map().dense_operand("unpack");
  const std::vector<erased::Part> parts = erased::unpack(pattern, packed.layout, shapes);

  std::vector<DenseResult> results;
  results.reserve(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    results.emplace_back(Destination{outputs[i]}, parts[i].layout);
  }
  std::vector<StagedFile> staged;
  staged.reserve(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Operand part{static_cast<const std::byte*>(packed.data) + parts[i].byte_offset,
                       parts[i].layout};
    ProgressBar progress("running");
    const Plan copy("...->...", {&part, 1}, nullptr, {.context = {.monitor = &progress}});
    copy.run(results[i].output(), {part});
    staged.push_back(results[i].stage());
  }
  commit_all(staged);
}

void print_sizes(const std::string& pattern, const std::string& file) {
  const Input input(file, {}, NpyElements::fixed_size);
  std::vector<std::string> sizes;
  for (const AxisSize& size : erased::parse_shape(pattern, input.shape())) {
    sizes.push_back(fmt::format("{}={}", size.name, size.extent));
  }
  fmt::print("{}\n", fmt::join(sizes, ","));
}

}  // namespace ricci::cli
