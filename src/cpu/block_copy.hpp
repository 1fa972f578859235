#pragma once

#include <optional>
#include <vector>

#include "cpu/kernels/kernels.hpp"

namespace ricci::cpu {

/// One axis of a copy, with its strides in bytes. Default values would be written to all the spare
/// room of each `CopyLoops`, of which a search makes thousands.
struct CopyLoop {
  Index extent;
  Index from;
  Index to;
};

using CopyLoops = SmallVector<CopyLoop, 24>;

/// The kernel that suits a copy between two strided layouts, and the loops that fill each of its
/// three tables. It is cheap to find, so the cost model uses it too.
struct CopyMethod {
  /// With `follow_source` the copy reads in memory order, and otherwise it writes so.
  CopyMethod(CopyLoops loops, Index element_size, bool follow_source, const CopyKernels& kernels);
  /// A transposition from the registers past the cache, if the layouts allow one.
  static std::optional<CopyMethod> streamed(CopyLoops loops, Index element_size,
                                            const CopyKernels& kernels);

  /// The kernel that does the same past the cache, from the same tables. Null if none would gain.
  CopyKernel stream_kernel(const CopyKernels& kernels) const;

  CopyKernel kernel = nullptr;
  Index element_bytes = 0;
  CopyLoops lanes;
  CopyLoops rows;
  CopyLoops outer;
  /// See `CopyCall`.
  Index count = 1;
  Index pitch = 0;
  /// For the shuffle kernel alone.
  Index vector_bytes = 0;
  Index bytes = 0;
  /// With both sides in the level-1 cache.
  double cycles = 0;

 private:
  CopyMethod() = default;
};

/// A copy of a block that fits the cache, with its offsets listed.
class BlockCopy {
 public:
  BlockCopy() = default;
  explicit BlockCopy(const CopyMethod& method);

  explicit operator bool() const { return kernel_ != nullptr; }
  std::size_t footprint() const {
    return ((lanes_.size() + rows_.size() + outer_.size()) * sizeof(Move)) +
           (shuffles_.size() * sizeof(Shuffle));
  }

  /// With a null `kernel` it uses its own. Another must take the same tables.
  void run(const std::byte* from, std::byte* to, Prefetch& prefetch,
           CopyKernel kernel = nullptr) const {
    if (kernel == nullptr) kernel = kernel_;
    kernel({.from = from,
            .to = to,
            .outer = outer_,
            .rows = rows_,
            .lanes = lanes_,
            .element_bytes = element_bytes_,
            .count = count_,
            .pitch = pitch_,
            .shuffles = shuffles_,
            .prefetch = &prefetch});
  }

 private:
  CopyKernel kernel_ = nullptr;
  Index element_bytes_ = 0;
  Index count_ = 1;
  Index pitch_ = 0;
  std::vector<Move> lanes_;
  std::vector<Move> rows_;
  std::vector<Move> outer_;
  std::vector<Shuffle> shuffles_;
};

}  // namespace ricci::cpu
