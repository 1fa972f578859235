#include "cpu/machine.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include <ricci/core/error.hpp>

#include "cpu/caches.hpp"
#include "cpu/rates.hpp"

namespace ricci {
namespace {

bool host_has(Isa isa) {
#if defined(__x86_64__)
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi2");
  if (isa == Isa::avx2) return avx2;
  if (isa == Isa::avx512) {
    return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  }
#elif defined(__aarch64__)
  if (isa == Isa::neon) return true;
#endif
  return isa == Isa::fallback;
}

[[noreturn]] void refuse_isa(std::string_view source, std::string_view name, const CpuInfo& info) {
  std::vector<std::string_view> names;
  names.reserve(info.isas.size());
  for (const Isa isa : info.isas) names.push_back(name_of(isa));
  throw Error(fmt::format("{} asks for the instruction set '{}', but this machine has {}", source,
                          name, fmt::join(names, ", ")));
}

CpuInfo detect_cpu() {
  const cpu::Caches& caches = cpu::host_caches();
  CpuInfo info{.isas = {},
               .l1_bytes = caches.l1_bytes,
               .l2_bytes = caches.l2_bytes,
               .l3_bytes = caches.l3_bytes};
  for (const Isa isa : {Isa::avx512, Isa::avx2, Isa::neon, Isa::fallback}) {
    if (host_has(isa) && cpu::is_compiled(isa)) info.isas.push_back(isa);
  }
  info.isa = info.isas.front();
  const char* wanted = std::getenv("RICCI_ISA");  // NOLINT(concurrency-mt-unsafe)
  if (wanted != nullptr && *wanted != '\0') {
    const auto found =
        std::ranges::find_if(info.isas, [&](Isa isa) { return name_of(isa) == wanted; });
    if (found == info.isas.end()) refuse_isa("RICCI_ISA", wanted, info);
    info.isa = *found;
  }
  return info;
}

Isa resolve(Isa isa) {
  const CpuInfo& info = cpu_info();
  if (isa == Isa::automatic) return info.isa;
  if (std::ranges::count(info.isas, isa) == 0) refuse_isa("the tuning", name_of(isa), info);
  return isa;
}

}  // namespace

std::string_view name_of(Isa isa) {
  constexpr std::string_view names[] = {"automatic", "avx512", "avx2", "neon", "fallback"};
  return names[static_cast<std::size_t>(isa)];
}

std::string_view name_of(Strategy strategy) {
  constexpr std::string_view names[] = {"automatic", "tiny",    "blocked",
                                        "streamed",  "batched", "dot"};
  return names[static_cast<std::size_t>(strategy)];
}

const CpuInfo& cpu_info() {
  static const CpuInfo info = detect_cpu();
  return info;
}

namespace cpu {

Machine::Machine(const Tuning& overrides, int thread_count)
    : tuning(overrides),
      isa(resolve(overrides.isa)),
      copies(&copy_kernels(isa)),
      threads(thread_count) {
  const CpuInfo& info = cpu_info();
  const auto l2 = static_cast<double>(info.l2_bytes);
  const double scale = tuning.cache_bytes == 0 ? 1 : tuning.cache_bytes / l2;
  l1_bytes = scale * static_cast<double>(info.l1_bytes);
  l2_bytes = scale * l2;
  // Each group of processors has a level 3 of its own.
  const double groups = std::ceil(static_cast<double>(threads) / host_caches().l3_processors);
  l3_bytes = scale * std::min(rate::l3_share * groups * static_cast<double>(info.l3_bytes),
                              l2 * ((rate::l3_over_l2 * groups) + (2 * threads)));
  fork_cycles = scale * rate::fork * std::log2(1.0 + threads);
  block_cycles = scale * rate::block;
}

bool Machine::streams(double result_bytes, double all_bytes) const {
  return (isa == Isa::avx512 || isa == Isa::avx2) && result_bytes > l2_bytes * threads &&
         all_bytes > rate::streaming_share * l3_bytes;
}

const TileKernels& Machine::tiles(DType lane) const {
  if (kind_of(lane) == Kind::complex) return complex_tiles(isa, size_of(lane) == 16);
  const bool wide = size_of(lane) == 8;
  return kind_of(lane) == Kind::real ? real_tiles(isa, wide) : integer_tiles(isa, wide);
}

}  // namespace cpu
}  // namespace ricci
