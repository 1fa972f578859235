#pragma once

// What a pattern is checked against, and what the check gives.

#include <cstddef>
#include <optional>
#include <span>

#include <ricci/core/formula.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/core/small_vector.hpp>
#include <ricci/notation/fault.hpp>
#include <ricci/notation/pattern.hpp>

namespace ricci::notation {

using Shape = std::span<const Index>;

/// The shapes of a call's tensors, and the sizes that it passes.
struct Shapes {
  std::span<const Shape> inputs = {};
  /// The output and C, if any. Each must have exactly the result's shape.
  // Not pointers: under UBSan, GCC cannot compare a constant's address with null.
  std::optional<Shape> output = std::nullopt;
  std::optional<Shape> addend = std::nullopt;
  std::span<const AxisSize> sizes = {};
  /// Whether all these come from types, in which `dyn` is an extent that is not known yet.
  bool from_types = false;
  /// Whether the result may be sparse, and so have more elements than an `Index` counts.
  bool may_be_sparse = false;
};

/// Whether two extents are known to differ.
constexpr bool differ(Index left, Index right) { return left != right && left >= 0 && right >= 0; }

/// A product of extents, of which some may be `dyn` or `unknown`.
struct Product {
  /// Of the positive factors, up to the one that makes it overflow, which is `excess`.
  Index positive = 1;
  Index excess = 0;
  bool has_zero = false;
  std::size_t dynamic = 0;
  std::size_t unknowns = 0;

  constexpr void multiply(Index extent) {
    Index product = 0;
    if (extent == unknown) {
      ++unknowns;
    } else if (extent == dyn) {
      ++dynamic;
    } else if (extent == 0) {
      has_zero = true;
    } else if (excess == 0 && __builtin_mul_overflow(positive, extent, &product)) {
      excess = extent;
    } else if (excess == 0) {
      positive = product;
    }
  }
  constexpr Index value() const {
    if (has_zero) return 0;
    return dynamic + unknowns > 0 ? dyn : positive;
  }
};

/// One axis of a tensor, once ellipses are expanded.
struct ResolvedAxis {
  Range place = {};
  /// A range of `Resolved::parts`.
  Range parts = {};
  /// The tensor's own. Where it differs from that of its only label, it is a broadcast 1, or `dyn`.
  Index extent = 0;
};

/// A pattern fitted to shapes.
struct Resolved {
  /// One for each label. Those that `...` stands for come among the pattern's own, at `hidden`.
  SmallVector<Index> extents;
  Range hidden;
  /// The labels that the axes are made of, slowest first.
  SmallVector<std::size_t> parts;
  SmallVector<ResolvedAxis> axes;
  /// Ranges of `axes`.
  SmallVector<Range, 2> inputs;
  Range result;
  /// If set, the rest is incomplete.
  Fault fault;

  /// The index in `extents` of one of the pattern's labels, and the reverse.
  constexpr std::size_t from_pattern(std::size_t label) const {
    return label < hidden.begin ? label : label + hidden.size();
  }
  constexpr std::size_t to_pattern(std::size_t label) const {
    return label < hidden.begin ? label : label - hidden.size();
  }

  constexpr std::span<const std::size_t> labels_of(const ResolvedAxis& axis) const {
    return {parts.data() + axis.parts.begin, axis.parts.size()};
  }
  constexpr Product product_of(const ResolvedAxis& axis) const {
    Product product;
    for (std::size_t at = axis.parts.begin; at < axis.parts.end; ++at) {
      product.multiply(extents[parts[at]]);
    }
    return product;
  }
  constexpr AxisValues result_shape() const {
    AxisValues shape;
    for (std::size_t at = result.begin; at < result.end; ++at) shape.push_back(axes[at].extent);
    return shape;
  }
  constexpr bool is_broadcast(const ResolvedAxis& axis) const {
    return axis.extent == 1 && axis.parts.size() == 1 && extents[parts[axis.parts.begin]] != 1;
  }
};

/// For each label, its inline reducer or else `otherwise`.
constexpr SmallVector<Reducer> reducers_of(const Pattern& pattern, const Resolved& resolved,
                                           Reducer otherwise) {
  SmallVector<Reducer> reducers(resolved.extents.size(), otherwise);
  for (const Mention& mention : pattern.mentions) {
    if (!mention.reduced) continue;
    const std::size_t own = resolved.from_pattern(mention.label);
    const Range labels = mention.ellipsis ? resolved.hidden : Range{own, own + 1};
    for (std::size_t label = labels.begin; label < labels.end; ++label) {
      reducers[label] = mention.reducer;
    }
  }
  return reducers;
}

}  // namespace ricci::notation
