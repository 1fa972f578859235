#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <ricci/core/operand.hpp>
#include <ricci/core/operator_kinds.hpp>
#include <ricci/core/options.hpp>

namespace ricci {

/// How a step reads or writes one tensor.
struct Access {
  DType dtype = DType::float64;
  bool conjugate = false;
  /// In bytes, one for each label of the step; 0 where the tensor lacks the label.
  SmallVector<Index> strides;
  /// An intermediate, whose values keep the precision of partial sums.
  bool partial = false;
  /// For an input of a Map that has a join. It takes a real number as real and a complex one as
  /// complex, whatever the compute dtype, if it is `abs` or that dtype is complex.
  Unary unary = Unary::identity;

  friend bool operator==(const Access&, const Access&) = default;
};

enum class StepKind : std::uint8_t {
  contract,  ///< `D = alpha * sum(A * B) + beta * C`
  map,       ///< `D = alpha * reduce(A) + beta * C`, where A may be a join of several inputs
};

/// One loop nest over labels, free of addresses and of the values of alpha and beta.
/// The output has every label that is not summed, and overlaps neither itself nor an input.
/// A sum over a label of extent 0 reads no input and gives `D = beta * C`. Other reducers give what
/// `Reduction` does before its first element; `min` and `max` always have one.
struct Step {
  StepKind kind = StepKind::map;
  /// The compute dtype. Inputs, C and the result are cast through it unless they are `partial`, and
  /// the arithmetic is in `partial_dtype(dtype, precision)`.
  DType dtype = DType::float64;
  Precision precision = Precision::full;
  SmallVector<Index> extents;
  /// Whether the reducer takes the label away.
  SmallVector<bool> summed;
  /// For a Map. `any`, `all` and the norms take elements in their own dtype, and need a compute
  /// dtype that is not complex.
  Reducer reducer = Reducer::sum;
  /// For a Map of `scale * unary(input)` for each input. Without it there is one, as it is.
  std::optional<Join> join = std::nullopt;
  std::vector<Access> inputs;
  Access output;
  /// C. Without it, C is the output's old contents.
  std::optional<Access> addend;

  friend bool operator==(const Step&, const Step&) = default;
};

/// What one run of a step works on. Each address is that of the element at index zero.
struct StepData {
  std::span<const std::byte* const> inputs;
  std::byte* output = nullptr;
  /// Null unless the step has an addend.
  const std::byte* addend = nullptr;
  Scalar alpha = 1;
  Scalar beta = 0;
  /// One for each input, if the step has a join.
  const Scalar* scales = nullptr;
  /// `PreparedStep::scratch_bytes()` bytes that start on a cache line.
  std::byte* scratch = nullptr;
};

}  // namespace ricci
