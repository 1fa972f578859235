#pragma once

#include <vector>

#include "runtime/planned_formula.hpp"
#include "runtime/shared_plan.hpp"

namespace ricci::tiling {

/// The call that a plan was made for, bound once more, since a plan keeps only its steps.
class Restated {
 public:
  explicit Restated(const detail::SharedPlan& plan);
  Restated(const Restated&) = delete;
  Restated& operator=(const Restated&) = delete;

  /// With all operands, constants included. It borrows from this object.
  Problem problem(bool may_alias) const;

 private:
  const detail::SharedPlan& plan_;
  detail::PlannedFormula formula_;
  std::vector<Operand> inputs_;
  Options options_;
  Binding binding_;
  Passes passes_;
};

}  // namespace ricci::tiling
