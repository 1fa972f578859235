#pragma once

#include <span>
#include <vector>

#include "runtime/signature.hpp"

namespace ricci::detail {

/// The formula that a plan was made for. It borrows the signature.
class PlannedFormula {
 public:
  /// A signature has no scales. Without `scales` they are 1.
  explicit PlannedFormula(const Signature& planned, std::span<const Scalar> scales = {}) {
    const Operators& operators = planned.operators;
    sizes_.reserve(planned.sizes.size());
    for (const auto& [name, extent] : planned.sizes) sizes_.push_back({name, extent});
    for (std::size_t i = 0; i < operators.transforms; ++i) {
      transforms_.push_back({operators.unaries[i], scales.empty() ? Scalar(1) : scales[i]});
    }
    formula_ = {.pattern = planned.pattern,
                .verb = operators.verb,
                .sizes = sizes_,
                .reducer = operators.reducer,
                .transforms = transforms_,
                .join = operators.join};
  }
  PlannedFormula(const PlannedFormula&) = delete;
  PlannedFormula& operator=(const PlannedFormula&) = delete;

  /// It borrows from this object.
  const Formula& get() const { return formula_; }

 private:
  std::vector<AxisSize> sizes_;
  SmallVector<Transform, max_map_operands> transforms_;
  Formula formula_;
};

}  // namespace ricci::detail
