#pragma once

#include <ricci/core/dtype.hpp>

#include "cpu/kernels/kernels.hpp"

namespace ricci::cpu {

/// Whether a cast between the two keeps every bit.
bool same_bits(DType a, DType b);

/// A cast of contiguous elements. It is defined for every bit pattern: integers wrap, a real number
/// past the 64-bit integers or NaN gives the lowest of them, and an imaginary part is dropped.
class Conversion {
 public:
  Conversion(DType from, DType via, DType to, bool conjugate, const CopyKernels& kernels);

  /// Whether the bits stay as they are, so that a copy does the job.
  bool is_identity() const { return stages_ == 0; }
  Index from_bytes() const { return size_of(from_); }
  Index to_bytes() const { return size_of(to_); }

  /// Not for an identity.
  void run(const std::byte* from, std::byte* to, Index count) const;

 private:
  DType from_;
  DType to_;
  std::array<ConvertKernel, 3> kernels_{};
  std::size_t stages_ = 0;
};

}  // namespace ricci::cpu
