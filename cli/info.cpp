#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ricci/core/error.hpp>
#include <ricci/io/files.hpp>
#include <ricci/io/npy.hpp>
#include <ricci/runtime/devices.hpp>
#include <ricci/version.hpp>

#include "commands.hpp"
#include "core/layout.hpp"
#include "core/units.hpp"
#include "file_names.hpp"
#include "input.hpp"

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
  for (const Device device : devices()) {
    const auto [same, model, total, free] = device_info(device);
    fmt::print("{:<18}{}, {} of memory, {} free\n", fmt::format("device {}", name_of(device)),
               model, format_bytes(static_cast<double>(total)),
               format_bytes(static_cast<double>(free)));
  }
  try {
    device_info(Device::cuda());
  } catch (const Error& absence) {
    fmt::print("no GPU            {}\n", absence.what());
  }
}

/// As NumPy prints it, with a comma after a single extent.
std::string format_shape(std::span<const Index> shape) {
  return shape.size() == 1 ? fmt::format("({},)", shape[0]) : format_tuple(shape);
}

void print_text_file(const std::string& path) {
  const Input file(path);
  const Operand tensor = file.operand();
  std::string storage = "dense";
  if (tensor.sparse != nullptr) {
    const Index entries = tensor.sparse->entries();
    storage = fmt::format("sparse with {} {}", entries, entries == 1 ? "entry" : "entries");
  }
  std::string format = "FROSTT";
  if (file_format_of(path) == FileFormat::mtx) {
    const MatrixMarketHeader header = read_matrix_market_header(path);
    format = fmt::format("Matrix Market {} {} {}", header.coordinate ? "coordinate" : "array",
                         name_of(header.field), name_of(header.symmetry));
  }
  fmt::print("{}: {}, shape {}, {}, {}\n", path, name_of(tensor.layout.dtype),
             format_shape(file.shape()), storage, format);
}

void print_npy_file(const std::string& path) {
  const NpyHeader header = read_npy_header(path, NpyElements::fixed_size);
  const bool little = (std::endian::native == std::endian::little) != header.byte_swapped;
  const char* byte_order = little ? "little-endian, " : "big-endian, ";
  fmt::print("{}: {}, shape {}, {} order, {}format {}.0\n", path,
             header.opaque ? std::string_view(header.opaque->name) : name_of(header.layout.dtype),
             format_shape(header.shape()), header.fortran_order ? "Fortran" : "C",
             header.opaque ? "" : byte_order, header.version);
}

}  // namespace

void info(const std::vector<std::string>& files) {
  if (files.empty()) print_host();
  for (const std::string& path : files) {
    if (format_of(path) == FileFormat::npy) {
      print_npy_file(path);
    } else {
      print_text_file(path);
    }
  }
}

}  // namespace ricci::cli
