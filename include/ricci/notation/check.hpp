#pragma once

#include <cstddef>
#include <limits>
#include <span>

#include <ricci/core/operand.hpp>
#include <ricci/core/small_vector.hpp>
#include <ricci/notation/fault.hpp>
#include <ricci/notation/pattern.hpp>

namespace ricci::notation {

using Shape = std::span<const Index>;

/// The shapes of a call's tensors.
struct Shapes {
  std::span<const Shape> inputs = {};
  /// The output and C, or null. Each must have exactly the result's shape.
  const Shape* output = nullptr;
  const Shape* addend = nullptr;
  /// Whether the shapes come from types, in which `dyn` is an extent that is not known yet.
  bool from_types = false;
};

/// One axis of a tensor, once ellipses are expanded.
struct ResolvedAxis {
  Range place = {};
  std::size_t label = 0;
  /// The tensor's own. Where it differs from the label's, it is a broadcast 1, or `dyn`.
  Index extent = 0;
};

/// A pattern fitted to shapes.
struct Resolved {
  /// One for each label of the pattern, then one for each axis that `...` stands for.
  SmallVector<Index> extents;
  SmallVector<ResolvedAxis> axes;
  /// Ranges of `axes`.
  SmallVector<Range, 2> inputs;
  Range result;
  /// If set, the rest is incomplete.
  Fault fault;
};

/// The part of the check that needs no shapes.
constexpr Fault check_operand_count(const Pattern& pattern, std::size_t count) {
  if (pattern.fault) return pattern.fault;
  const std::size_t terms = pattern.inputs.size();
  if (terms == count) return {};
  return {FaultKind::operand_count,
          {.place = count < terms ? pattern.inputs[count].place : Range{},
           .value = static_cast<Index>(terms)},
          {.value = static_cast<Index>(count)}};
}

/// Fills a `Resolved` from a pattern and shapes.
class Checker {
 public:
  constexpr Checker(const Pattern& pattern, const Shapes& shapes, Resolved& resolved)
      : pattern_(&pattern), shapes_(&shapes), resolved_(&resolved) {}

  constexpr Fault run() {
    const std::size_t count = shapes_->inputs.size();
    if (const Fault fault = check_operand_count(*pattern_, count)) return fault;
    for (std::size_t operand = 0; operand < count; ++operand) {
      if (const Fault fault = check_rank(operand)) return fault;
    }
    resolved_->extents.resize(pattern_->labels.size() + ellipsis_rank_, 1);
    for (std::size_t operand = 0; operand < count; ++operand) {
      if (const Fault fault = bind_input(operand)) return fault;
    }
    if (const Fault fault = bind_result()) return fault;
    if (const Fault fault = match_result(shapes_->output, Role::output)) return fault;
    return match_result(shapes_->addend, Role::addend);
  }

 private:
  static constexpr bool fits(const Term& term, std::size_t named_axes, std::size_t rank) {
    return term.has_ellipsis ? named_axes <= rank : named_axes == rank;
  }
  static constexpr bool differ(Index left, Index right) {
    return left != right && left != dyn && right != dyn;
  }

  constexpr Fault check_shape(Shape shape, Site site) const {
    site.value = static_cast<Index>(shape.size());
    if (shape.size() > max_rank) return {FaultKind::rank_limit, site};
    for (const Index extent : shape) {
      site.value = extent;
      if (extent < (shapes_->from_types ? dyn : 0)) return {FaultKind::negative_extent, site};
      ++site.axis;
    }
    return {};
  }

  constexpr Fault check_rank(std::size_t operand) {
    const Term& term = pattern_->inputs[operand];
    const Shape shape = shapes_->inputs[operand];
    if (const Fault fault = check_shape(shape, {term.place, Role::input, operand})) return fault;
    const std::size_t named = term.named_axes();
    if (!fits(term, named, shape.size())) {
      return {fits_as_words() ? FaultKind::rank_of_words : FaultKind::rank,
              {term.place, Role::input, operand, 0, static_cast<Index>(named)},
              {{}, Role::input, operand, 0, static_cast<Index>(shape.size())}};
    }
    if (shape.size() - named > ellipsis_rank_) ellipsis_rank_ = shape.size() - named;
    return {};
  }

  /// Whether every rank would fit if labels that touch were read as one.
  constexpr bool fits_as_words() const {
    for (std::size_t operand = 0; operand < pattern_->inputs.size(); ++operand) {
      const Term& term = pattern_->inputs[operand];
      std::size_t words = term.named_axes();
      for (std::size_t axis = term.axes.begin + 1; axis < term.axes.end; ++axis) {
        const Mention& left = pattern_->first_mention(axis - 1);
        const Mention& right = pattern_->first_mention(axis);
        if (!left.ellipsis && !right.ellipsis && left.place.end == right.place.begin) --words;
      }
      if (!fits(term, words, shapes_->inputs[operand].size())) return false;
    }
    return true;
  }

  /// Appends the axes of a term whose `...` stands for the last `hidden` of the ellipsis's labels.
  constexpr Range expand(const Term& term, std::size_t hidden) {
    const std::size_t begin = resolved_->axes.size();
    for (std::size_t axis = term.axes.begin; axis < term.axes.end; ++axis) {
      const Mention& mention = pattern_->first_mention(axis);
      if (!mention.ellipsis) {
        resolved_->axes.push_back({mention.place, mention.label});
        continue;
      }
      const std::size_t labels = resolved_->extents.size();
      for (std::size_t label = labels - hidden; label < labels; ++label) {
        resolved_->axes.push_back({mention.place, label});
      }
    }
    return {begin, resolved_->axes.size()};
  }

  constexpr Site input_site(std::size_t operand, std::size_t axis) const {
    const ResolvedAxis& found = resolved_->axes[resolved_->inputs[operand].begin + axis];
    return {found.place, Role::input, operand, axis, found.extent};
  }

  /// The axis that gave a label its extent.
  constexpr Site source_of(std::size_t label) const {
    std::size_t at = 0;
    const ResolvedAxis* axes = resolved_->axes.data();
    while (axes[at].label != label || axes[at].extent != resolved_->extents[label]) ++at;
    std::size_t operand = 0;
    while (resolved_->inputs[operand].end <= at) ++operand;
    return input_site(operand, at - resolved_->inputs[operand].begin);
  }

  /// A 1 yields to any extent of another operand, and `dyn` to any known one but 1.
  /// As in NumPy, nothing is broadcast along a diagonal.
  constexpr Fault bind_input(std::size_t operand) {
    const Term& term = pattern_->inputs[operand];
    const Shape shape = shapes_->inputs[operand];
    const Range range = expand(term, shape.size() - term.named_axes());
    resolved_->inputs.push_back(range);
    ResolvedAxis* axes = resolved_->axes.data() + range.begin;
    std::size_t axis = 0;
    for (const Index extent : shape) {
      const std::size_t label = axes[axis].label;
      axes[axis].extent = extent;
      for (std::size_t other = 0; other < axis; ++other) {
        if (axes[other].label == label && differ(axes[other].extent, extent)) {
          return {FaultKind::diagonal, input_site(operand, other), input_site(operand, axis)};
        }
      }
      Index& common = resolved_->extents[label];
      if (extent != 1 && (common == 1 || common == dyn)) common = extent;
      if (extent != 1 && differ(common, extent)) {
        return {FaultKind::extent, source_of(label), input_site(operand, axis)};
      }
      ++axis;
    }
    return {};
  }

  constexpr Fault bind_result() {
    const Range range = expand(pattern_->output, ellipsis_rank_);
    resolved_->result = range;
    const Site site{pattern_->output.place, Role::result, 0, 0, static_cast<Index>(range.size())};
    if (range.size() > max_rank) return {FaultKind::rank_limit, site};
    Index size = 1;
    for (std::size_t at = range.begin; at < range.end; ++at) {
      ResolvedAxis& axis = resolved_->axes[at];
      axis.extent = resolved_->extents[axis.label];
    }
    for (std::size_t at = range.begin; at < range.end; ++at) {
      // An empty axis does not excuse the others, whose product is still a stride.
      const Index extent = resolved_->axes[at].extent;
      if (extent <= 0) continue;
      if (size > std::numeric_limits<Index>::max() / extent) {
        return {FaultKind::result_size, {site.place, Role::result, 0, 0, size}, {.value = extent}};
      }
      size *= extent;
    }
    return {};
  }

  constexpr Fault match_result(const Shape* shape, Role role) const {
    if (shape == nullptr) return {};
    const Range place = pattern_->output.place;
    if (const Fault fault = check_shape(*shape, {place, role})) return fault;
    const Range result = resolved_->result;
    if (shape->size() != result.size()) {
      return {FaultKind::result_rank,
              {place, Role::result, 0, 0, static_cast<Index>(result.size())},
              {{}, role, 0, 0, static_cast<Index>(shape->size())}};
    }
    for (std::size_t axis = 0; axis < result.size(); ++axis) {
      const ResolvedAxis& wanted = resolved_->axes[result.begin + axis];
      if (differ(wanted.extent, (*shape)[axis])) {
        return {FaultKind::result_extent,
                {wanted.place, Role::result, 0, axis, wanted.extent},
                {{}, role, 0, axis, (*shape)[axis]}};
      }
    }
    return {};
  }

  const Pattern* pattern_;
  const Shapes* shapes_;
  Resolved* resolved_;
  std::size_t ellipsis_rank_ = 0;
};

/// Fits a pattern to shapes, in linear time. A fault of the pattern is passed on.
constexpr Resolved check(const Pattern& pattern, const Shapes& shapes) {
  Resolved resolved;
  resolved.fault = Checker(pattern, shapes, resolved).run();
  return resolved;
}

}  // namespace ricci::notation
