#include <cstddef>

#include <ricci/core/error.hpp>
#include <ricci/notation/assignment.hpp>
#include <ricci/verbs/erased.hpp>

namespace ricci::erased {

void apply_assignment(std::string_view pattern, std::span<Operand> factors, Options& options) {
  if (!options.beta.is_zero() || options.c) {
    throw Error("contract: an assignment takes no beta or C, since its '=' or '+=' sets them");
  }
  const notation::Assignment assignment = notation::read_assignment(pattern);
  // Planning refuses a pattern with another number of factors.
  for (std::size_t i = 0; i < factors.size() && i < assignment.conjugated.size(); ++i) {
    const bool complex = kind_of(factors[i].layout.dtype) == Kind::complex;
    if (complex && assignment.conjugated[i]) factors[i].conjugate = !factors[i].conjugate;
  }
  options.beta = assignment.accumulates ? 1 : 0;
}

}  // namespace ricci::erased
