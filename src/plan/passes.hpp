#pragma once

#include <vector>

#include <ricci/core/formula.hpp>
#include <ricci/core/options.hpp>

#include "notation/binding.hpp"

namespace ricci {

using Labels = SmallVector<int>;

/// One trip over the data. The first reads the operands, and each later one the result before it.
struct Pass {
  Reducer reducer = Reducer::sum;
  Labels reduced = {};
  /// As in `Step`.
  DType dtype = DType::float64;
};

struct Passes {
  /// Never empty. Nearly every call has one; each change of reducer takes another.
  std::vector<Pass> list;
  /// The compute dtype.
  DType dtype = DType::float64;
};

/// The labels that the output lacks, in the order in which they are reduced.
Labels dropped_labels(const Binding& binding);

/// Whether the output has a label, of an extent above 1, that no input has.
bool has_repeats(const Binding& binding);

/// `options.dtype`, or else the promotion of these dtypes, C and the output, which may be null.
/// Throws `DTypeError` if the output is of a lower kind than that.
DType compute_dtype(SmallVector<DType, 16> dtypes, const Layout* output, const Options& options);

/// Throws `DTypeError` for an operator that does not take its dtype, and `Error` for the minimum or
/// maximum of nothing.
Passes find_passes(const Formula& formula, const Binding& binding, std::span<const Operand> inputs,
                   const Layout* output, const Options& options);

}  // namespace ricci
