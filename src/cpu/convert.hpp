#pragma once

#include <ricci/core/dtype.hpp>

#include "cpu/kernels/kernels.hpp"

namespace ricci::cpu {

/// A cast of contiguous elements. It is defined for every bit pattern: integers wrap, a real number
/// past the 64-bit integers or NaN gives the lowest of them, and an imaginary part is dropped.
class Conversion {
 public:
  /// Where `compute` is an integer or bool, values are narrowed to it on their way.
  Conversion(DType from, DType compute, DType to, bool conjugate, const CopyKernels& kernels);

  /// Whether the bits stay as they are, so that a copy does the job.
  bool is_identity() const { return first_ == nullptr; }
  Index from_bytes() const { return size_of(from_); }
  Index to_bytes() const { return size_of(to_); }

  /// Not for an identity.
  void run(const std::byte* from, std::byte* to, Index count) const;

 private:
  DType from_;
  DType to_;
  ConvertKernel first_ = nullptr;
  ConvertKernel second_ = nullptr;
};

}  // namespace ricci::cpu
