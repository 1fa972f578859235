#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <ricci/core/context.hpp>
#include <ricci/core/dtype.hpp>
#include <ricci/core/names.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/core/scalar.hpp>
#include <ricci/core/tuning.hpp>

namespace ricci {

/// How exactly floating-point products and sums are formed.
enum class Precision : std::uint8_t {
  full,      ///< In the compute dtype; in float32 for halves.
  tf32,      ///< float32 factors may be rounded to TF32. The CPU computes as for `full`.
  bfloat16,  ///< float32 factors may be rounded to bfloat16. The CPU computes as for `full`.
  float64,   ///< In double precision, whatever the compute dtype.
};

namespace detail {

inline constexpr std::string_view precision_names[] = {"full", "tf32", "bfloat16", "float64"};

}  // namespace detail

template <>
inline constexpr std::span<const std::string_view> names_of<Precision> = detail::precision_names;

/// The dtype of partial sums and intermediates.
constexpr DType partial_dtype(DType compute, Precision precision) {
  const bool wide = precision == Precision::float64;
  if (kind_of(compute) == Kind::complex) return wide ? DType::complex128 : compute;
  if (kind_of(compute) != Kind::real || compute == DType::float64) return compute;
  return wide ? DType::float64 : DType::float32;
}

/// A contraction order in NumPy's format: each entry lists positions in the shrinking list of
/// operands, which are removed, and whose product is appended.
using Path = std::vector<std::vector<int>>;

/// How the order of a contraction with many operands is found.
enum class Search : std::uint8_t {
  automatic,  ///< With an effort in proportion to what the contraction will cost.
  none,       ///< From left to right.
  greedy,
  optimal,  ///< Exact as far as a bounded amount of work reaches.
};

/// What an order search makes small.
enum class Objective : std::uint8_t {
  time,   ///< Multiply-adds and memory traffic.
  flops,  ///< Multiply-adds.
  size,   ///< The largest intermediate.
};

/// Walks the label on one axis of one operand in pieces of `length` values.
struct Cut {
  int operand = 0;
  int axis = 0;
  Index length = 1;

  friend constexpr bool operator==(const Cut&, const Cut&) = default;
};

/// A search, or a given path.
struct Optimize {
  constexpr Optimize(Search method = Search::automatic) : search(method) {}
  Optimize(Path given) : path(std::move(given)) {}

  friend bool operator==(const Optimize&, const Optimize&) = default;

  Search search = Search::automatic;
  Objective minimize = Objective::time;
  /// Above 0, the search is bounded by this time instead of by counted work.
  double seconds = 0;
  std::uint64_t seed = 0;
  std::optional<Path> path;
  /// Sliced whatever the limits, which may add further cuts.
  std::vector<Cut> cuts;
  /// Slices until there are this many, if the labels allow.
  Index min_slices = 1;
};

/// How a tensor's elements are stored.
enum class Format : std::uint8_t {
  automatic,  ///< For a result: as its operands and its pattern suggest.
  dense,
  sparse,  ///< For a result: whichever of the next three suits it.
  csr,     ///< A matrix compressed by rows.
  csc,     ///< A matrix compressed by columns.
  coo,     ///< Sorted coordinates, at any rank.
};

/// In place of a limit in bytes: none.
inline constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

/// The settings of a call that computes `D = alpha * result + beta * C`.
struct Options {
  Scalar alpha = 1;
  /// With 0, C is never read.
  Scalar beta = 0;
  /// C, of the result's shape. Without it, C is the output's old contents.
  std::optional<Operand> c = std::nullopt;
  Precision precision = Precision::full;
  /// Where the call runs. Without it, where its tensors are.
  std::optional<Device> device = std::nullopt;
  /// Further GPUs, which share the work with `device` if the tensors are on the host.
  std::vector<Device> extra_devices = {};
  Optimize optimize = {};
  /// The most bytes that the call may take beside its operands and, if they are dense, its result.
  /// On a GPU they are bytes of each device's memory, and copies of host tensors count.
  std::size_t memory_limit = unlimited;
  /// The most bytes of workspace.
  std::size_t workspace_limit = unlimited;
  /// Lets `Plan::run` take an output that overlaps an input, at the price of more workspace.
  bool may_alias = false;
  /// The last axis of every tensor holds the words of one element, as `opaque_layout` describes
  /// it, and the call sees only the other axes. Such elements can be moved, but not computed with.
  bool opaque = false;
  /// The compute dtype. Operands and result are cast to and from it, even where that loses
  /// information. Without it, it is the promotion of the operands, C and the output.
  std::optional<DType> dtype = std::nullopt;
  /// The positions of operands whose values a `Plan` takes in when it is made.
  std::vector<int> constants = {};
  /// Of a new result, if an operand is sparse.
  Format format = Format::automatic;
  Context context = {};
  Tuning tuning = {};
};

}  // namespace ricci
