#pragma once

#include <memory>

#include "cpu/nest.hpp"
#include "plan/backend.hpp"

namespace ricci::cpu {

/// A sum cut into parts, as two nests. The plan fixes the parts, so the bits do not depend on which
/// threads run them.
struct SplitSum {
  SplitSum(const Nest& nest, Index part_count);

  Index parts;
  /// Writes one dense result, in the lanes' dtype, for each part.
  Nest partial;
  Index part_stride;
  /// A Map that adds those up into D.
  Nest combine;
};

std::unique_ptr<const PreparedStep> prepare_split_sum(const SplitSum& split,
                                                      std::unique_ptr<const PreparedStep> partial,
                                                      std::unique_ptr<const PreparedStep> combine);

}  // namespace ricci::cpu
