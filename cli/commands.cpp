#include "commands.hpp"

#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ricci/core/error.hpp>
#include <ricci/io/npy.hpp>
#include <ricci/version.hpp>

#include "progress_bar.hpp"
#include "signals.hpp"
#include "values.hpp"

namespace ricci::cli {
namespace {

std::string format_cache(std::int64_t bytes) {
  constexpr std::int64_t kib = 1024;
  constexpr std::int64_t mib = kib * kib;
  return bytes % mib == 0 ? fmt::format("{} MiB", bytes / mib) : fmt::format("{} KiB", bytes / kib);
}

void print_host() {
  const CpuInfo& cpu = cpu_info();
  std::vector<std::string> isas;
  isas.reserve(cpu.isas.size());
  for (const Isa isa : cpu.isas) {
    isas.push_back(fmt::format("{}{}", name_of(isa), isa == cpu.isa ? " (in use)" : ""));
  }
  fmt::print("version           {}\n", version);
  fmt::print("instruction sets  {}\n", fmt::join(isas, ", "));
  fmt::print("caches            L1 {}, L2 {}, L3 {}\n", format_cache(cpu.l1_bytes),
             format_cache(cpu.l2_bytes), format_cache(cpu.l3_bytes));
  fmt::print("threads           {}\n", num_threads());
}

void print_file(const std::string& path) {
  const NpyHeader header = read_npy_header(path, NpyElements::fixed_size);
  const std::span<const Index> shape = header.shape();
  const bool little = (std::endian::native == std::endian::little) != header.byte_swapped;
  const char* byte_order = little ? "little-endian, " : "big-endian, ";
  fmt::print("{}: {}, shape ({}{}), {} order, {}format {}.0\n", path,
             header.opaque ? std::string_view(header.opaque->name) : name_of(header.layout.dtype),
             fmt::join(shape, ", "), shape.size() == 1 ? "," : "",
             header.fortran_order ? "Fortran" : "C", header.opaque ? "" : byte_order,
             header.version);
}

}  // namespace

void run(const Job& job, const std::string& output) {
  const auto [plan, files, c, opaque] = plan_job(job, read_npy_header);

  defer_stop_signals();
  const Layout& result = plan.result_layout();
  NpyWriter writer =
      opaque ? NpyWriter(output, *opaque, {result.extents.data(), result.extents.size() - 1})
             : NpyWriter(output, result.dtype, result.extents);
  const NpyElements accepted = opaque ? NpyElements::fixed_size : NpyElements::numbers;
  std::vector<NpyReader> readers;
  const auto load = [&readers, accepted](const std::string& path) {
    if (stop_requested()) throw Interrupted();
    return readers.emplace_back(path, accepted).operand();
  };
  std::vector<Operand> inputs;
  inputs.reserve(files.size());
  for (const auto& [path, conjugate] : files) {
    inputs.push_back(load(path));
    inputs.back().conjugate = conjugate;
  }

  ProgressBar progress;
  RunOptions options{.context = Context{.monitor = &progress}};
  if (c) options.c = load(*c).data;
  const std::size_t size = plan.workspace_bytes();
  const auto release = [size](void* block) { default_allocator().deallocate(block, size); };
  const std::unique_ptr<void, decltype(release)> room(default_allocator().allocate(size), release);
  plan.run(writer.output(), inputs, {static_cast<std::byte*>(room.get()), size}, options);
  if (stop_requested()) throw Interrupted();
  writer.commit();
}

void explain(const Job& job) {
  const PlannedJob planned =
      plan_job(job, [&job](const std::string& argument, NpyElements accepted) {
        const std::optional<AxisValues> shape = parse_shape(argument);
        if (!shape) return read_npy_header(argument, accepted);
        return NpyHeader{contiguous_layout(job.options.dtype.value_or(DType::float64), *shape)};
      });
  const std::string text = planned.plan.explain();
  fmt::print("{}{}", text, text.ends_with('\n') ? "" : "\n");
}

void info(const std::vector<std::string>& files) {
  if (files.empty()) print_host();
  for (const std::string& path : files) print_file(path);
}

}  // namespace ricci::cli
