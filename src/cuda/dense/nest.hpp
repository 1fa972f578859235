#pragma once

#include <array>

#include "core/rounding.hpp"
#include "cuda/kernels/element_rules.hpp"
#include "plan/step.hpp"

namespace ricci::cuda {

/// One value for each loop of a nest, such as the extents of a box.
using PerLoop = SmallVector<Index, 16>;
/// Indices of loops, innermost first.
using Order = SmallVector<int, 16>;

/// A count as the cost model takes it.
constexpr double real(Index count) { return static_cast<double>(count); }

/// A loop's part in a product.
enum class Group : std::uint8_t {
  rows,     ///< Kept, and not in Y.
  columns,  ///< Kept, and in Y but not in X.
  batch,
  summed,
};

struct Loop {
  Group group() const {
    if (summed) return Group::summed;
    if (stride[Y] == 0) return Group::rows;
    return stride[X] == 0 ? Group::columns : Group::batch;
  }

  Index extent = 1;
  /// In bytes.
  std::array<Index, role_count> stride{};
  bool summed = false;
};

/// A step, or one pass of it, in the form that the strategies work on. Every extent is at least 2,
/// and no two loops could be one.
struct Nest {
  Nest() = default;
  /// The step's output is not empty.
  explicit Nest(const Step& step);

  /// Restores the form after loops have changed.
  void merge_loops();

  /// The loops along which a tensor moves, by the size of its strides.
  Order order_of(Role role) const;
  /// All loops: those of `first` in its order, then those of `second`, then the rest.
  Order order_of(Role first, Role second) const;
  /// Those of an order that are in a group.
  Order only(Group group, const Order& order) const;
  /// The product of a group's extents.
  double extent_of(Group group) const;
  /// Of the distinct elements of a tensor.
  double bytes(Role role) const;
  double volume() const;

  Index element_bytes(Role role) const { return rules.ports[role].bytes; }
  /// Of a number as the kernels hold it, which for integers is in 64 bits.
  Index lane_bytes() const { return kind_of(rules.lane) < Kind::real ? 8 : size_of(rules.lane); }
  bool is_map() const { return rules.inputs == 1 && extent_of(Group::summed) == 1 && !is_empty; }
  /// A floating-point `sum(X * Y)`, with no unary or scale.
  bool is_product() const;
  /// Whether all strides of a tensor are multiples of its element's size.
  bool has_whole_strides(Role role) const;
  /// Whether a tensor's elements are lanes as they lie.
  bool is_native(Role role) const;
  /// Whether the offsets of D serve for C.
  bool has_c_like_d() const;

  /// The same product with X and Y exchanged.
  Nest swapped() const;

  SmallVector<Loop, 16> loops;
  Rules rules;
  Precision precision = Precision::full;
  /// Whether the inputs have scales.
  bool is_scaled = false;
  /// Whether C is another tensor than D.
  bool has_addend = false;
  /// Whether the fold has no terms.
  bool is_empty = false;
  bool is_swapped = false;
};

/// The port of elements that need no narrowing.
Port plain_port(DType dtype, DType lane);

/// A Map that moves X to D as it is, with no loops yet.
Nest copy_nest(DType lane);

/// A nest whose result goes to scratch, as lanes.
struct Detour {
  /// It takes no alpha, beta or C.
  Nest first;
  /// From there to D. It joins the parts of a sum.
  Nest second;
  /// Of one part.
  Index bytes;
};

/// The first so many elements of a scratch tensor take the room of so many.
struct RowPadding {
  Index elements = 1;
  Index room = 1;
};

/// The scratch is in an order of the kept loops, and dense but for the padding.
Detour detour_of(const Nest& nest, const Order& order, Index parts, RowPadding padding = {});

}  // namespace ricci::cuda
