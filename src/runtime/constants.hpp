#pragma once

#include <span>
#include <vector>

#include "core/block.hpp"
#include "runtime/shared_plan.hpp"

namespace ricci::detail {

/// In ascending order. Throws `Error` for a position that is out of range or repeated.
std::vector<int> checked_constants(std::span<const int> positions, std::size_t operands);

/// The values of a plan's folds, which its copies share.
class Constants {
 public:
  /// Computes them from all the operands. Throws `Error` for a constant without elements.
  Constants(const SharedPlan& plan, std::span<const Operand> inputs, const Context& context);

  const std::byte* data() const { return store_.data(); }

 private:
  /// From Ricci's own allocator, since the plan may outlive the context's.
  Block store_;
};

}  // namespace ricci::detail
