#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace ricci {

/// An instruction set that the CPU kernels are compiled for.
enum class Isa : std::uint8_t { automatic, avx512, avx2, neon, fallback };

/// A way to run a step on the CPU.
enum class Strategy : std::uint8_t {
  automatic,
  tiny,      ///< Scalar loops over offsets listed in the plan.
  blocked,   ///< Register tiles over packed blocks of both operands.
  streamed,  ///< Register tiles that read an operand where it lies.
  batched,   ///< Vectors that run along batch labels.
  dot,       ///< Vectors that run along summed labels.
};

/// A way to run a contraction on a GPU.
enum class GpuStrategy : std::uint8_t {
  automatic,
  gemm,    ///< cuBLAS, on the tensors as they lie or on permuted copies.
  tiled,   ///< Tiles that are gathered into shared memory.
  direct,  ///< Each thread reads its terms where they lie.
};

/// Overrides for the back ends' choices, for tests and experiments. Every setting gives a right
/// result: a step that cannot use a forced strategy chooses its own.
struct Tuning {
  /// Throws `Error` at planning if the host lacks it.
  Isa isa = Isa::automatic;
  Strategy strategy = Strategy::automatic;
  /// Takes the schedule that the cost model ranks this far from the best, wrapping around.
  std::uint16_t runner_up = 0;
  /// Cuts every sum into this many parts where it is long enough; 0 leaves it to the cost model.
  std::uint16_t sum_parts = 0;
  /// Plans as for a CPU with this much level-2 cache, and other caches and thresholds in
  /// proportion, so that small operands are blocked and threaded as large ones are. 0 detects it.
  std::uint32_t cache_bytes = 0;
  GpuStrategy gpu = GpuStrategy::automatic;

  friend constexpr bool operator==(const Tuning&, const Tuning&) = default;
};

/// These two give the name of the enumerator.
std::string_view name_of(Isa isa);
std::string_view name_of(Strategy strategy);

/// What Ricci found out about the host's processor.
struct CpuInfo {
  /// The instruction sets that both the host and this build have, best first.
  std::vector<Isa> isas;
  /// The default: the best one, or that named by the environment variable `RICCI_ISA`.
  Isa isa = Isa::fallback;
  std::int64_t l1_bytes = 0;
  std::int64_t l2_bytes = 0;
  std::int64_t l3_bytes = 0;
};

/// Throws `Error` if `RICCI_ISA` names no instruction set of the host.
const CpuInfo& cpu_info();

}  // namespace ricci
