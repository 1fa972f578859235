#pragma once

#include "runtime/signature.hpp"
#include "sparse/steps/factor.hpp"

namespace ricci::detail {

/// A run whose dense steps are cached `Plan`s, with the job's memory and progress.
class PlannedRun final : public mixed::Run {
 public:
  /// It borrows the signature, whose settings the dense steps keep.
  PlannedRun(const Signature& signature, sparse::Job& job, DType dtype,
             std::span<const Index> extents)
      : Run(job, dtype, extents), signature_(signature) {}

  void dense(std::span<const mixed::Elements> inputs, const mixed::Target& target,
             const Path& path) override;

 private:
  Layout layout_of(const mixed::Elements& elements) const;

  const Signature& signature_;
};

}  // namespace ricci::detail
