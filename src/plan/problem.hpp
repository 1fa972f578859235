#pragma once

#include <optional>
#include <span>
#include <vector>

#include "plan/order/tree.hpp"
#include "plan/passes.hpp"
#include "plan/sub_range.hpp"

namespace ricci {

struct Folding;

/// One label of a tensor, with its stride in bytes.
struct Mode {
  int label;
  Index stride;
};

/// A tensor as the planner sees it. Each label appears once, the slowest in memory first.
struct Strided {
  DType dtype = DType::float64;
  bool conjugate = false;
  SmallVector<Mode> modes;
  /// As in `Access`.
  bool partial = false;
  Unary unary = Unary::identity;

  bool has(int label) const;
  Labels labels() const;
};

/// A call with its shapes bound and its dtype fixed.
struct Call {
  const Formula& formula;
  const Binding& binding;
  std::span<const Operand> inputs;
  const Layout& output;
  const Passes& passes;
  /// Stands in for `options.may_alias`.
  bool may_alias;
  const Options& options;
  /// Stands in for `options.constants`, checked.
  std::span<const int> constants = {};
  /// What an earlier plan has made of them, if this one is to share it.
  const Folding* folding = nullptr;
  /// The most that the system can spare for the workspace and the constants.
  std::size_t free_bytes = unlimited;
  /// Whether it may have other cuts than those given only if its workspace would not fit.
  bool keeps_cuts = false;
  /// Whether no memory bounds it, because its steps are not to be run as they are.
  bool is_boundless = false;
};

/// Where a run finds an input of a problem.
struct Origin {
  /// Whether it is made of constants.
  bool folded = false;
  /// Which operand of the call, or which fold.
  int number = 0;
  /// Which operand of the run, or the offset in the store of constants.
  Index place = 0;
};

/// A Map that reads the result of the pass before it.
struct Link {
  Reducer reducer;
  DType dtype;
  /// The size of what it reads.
  std::size_t input_bytes;
  Strided output;
};

/// A call with its diagonals, groups and broadcasts dissolved, and no label of extent 1.
struct Problem {
  /// Indexed by label. Borrowed from the binding.
  std::span<const Index> extents;
  std::vector<Strided> inputs;
  /// One for each input, or none if the inputs are the operands.
  std::vector<Origin> origins;
  /// Of the first pass: an intermediate if there are links.
  Strided output;
  std::vector<Link> links;
  /// For the last pass.
  std::optional<Strided> addend;
  // As in `Step`, for the first pass.
  DType dtype = DType::float64;
  Reducer reducer = Reducer::sum;
  std::optional<Join> join;
  Precision precision = Precision::full;
  /// Whether there is nothing to compute: the output is empty, or each element an empty sum.
  bool empty = false;
  /// `D = beta * C` on the elements that the contraction leaves out.
  std::vector<SubStep> fills;
  /// With `may_alias`, `output` is a compact temporary, and this step copies it to the caller's.
  std::optional<Step> copy;
  std::size_t temporary_bytes = 0;

  /// The dtype of intermediates.
  DType partial() const { return partial_dtype(dtype, precision); }
  /// Whether a sum may pass through a tensor and lose no bit.
  bool holds_partial_sums(const Strided& tensor) const {
    return tensor.dtype == partial() && (tensor.partial || tensor.dtype == dtype);
  }
  Origin origin_of(int input) const {
    return origins.empty() ? Origin{false, input, input} : origins[input];
  }
};

/// It borrows the extents of the call's binding. Throws `Error` if a size overflows.
Problem make_problem(const Call& call);

/// Gives a tensor row-major strides, and returns its size. Throws `Error` if that overflows.
std::size_t make_compact(const Problem& problem, Strided& tensor);

/// It borrows the problem's extents.
Network network_of(const Problem& problem);

/// A step, with the problem's label for each of its own.
struct LabelledStep {
  Step step;
  Labels labels;
};

/// The Map of one input or of a join, or else the Contract of two inputs. It reduces every label
/// that the output lacks.
LabelledStep make_step(const Problem& problem, std::span<const Strided* const> inputs,
                       const Strided& output, const Strided* addend = nullptr);

/// The Map between two layouts of one dtype and shape.
Step copy_step(const Layout& from, const Layout& to);

/// The product of a step's extents.
double volume_of(const Step& step);

/// The greatest volume that a back end is given, so that it can count terms in an `Index`.
inline constexpr double max_volume = 0x1p62;

}  // namespace ricci
