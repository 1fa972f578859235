#pragma once

#include <vector>

#include "notation/binding.hpp"
#include "plan/sub_range.hpp"

namespace ricci {

/// Maps with an empty sum, which set `D = beta * C` on the elements that a contraction leaves out:
/// all of them if it is empty, and those off the diagonal if the output repeats a label. No element
/// is written twice, so none is rounded twice. Without `c`, C is the output's old contents.
std::vector<SubStep> fill_steps(const Binding& binding, const Layout& output, const Operand* c,
                                DType dtype, Precision precision);

}  // namespace ricci
