#pragma once

#include <optional>
#include <span>
#include <vector>

#include "plan/passes.hpp"
#include "plan/sub_range.hpp"

namespace ricci {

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
  /// What the result adds to the memory that the call takes.
  std::size_t result_bytes;
  const Options& options;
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
};

Problem make_problem(const Call& call);

/// A step, with the problem's label for each of its own.
struct LabelledStep {
  Step step;
  Labels labels;
};

/// The Map of one input or of a join, or else the Contract of two inputs. It reduces every label
/// that the output lacks.
LabelledStep make_step(const Problem& problem, std::span<const Strided* const> inputs,
                       const Strided& output, const Strided* addend = nullptr);

/// The product of a step's extents.
double volume_of(const Step& step);

/// The greatest volume that a back end is given, so that it can count terms in an `Index`.
inline constexpr double max_volume = 0x1p62;

}  // namespace ricci
