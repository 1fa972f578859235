#include "notation/message.hpp"

#include <cstddef>
#include <vector>

#include <fmt/format.h>

#include "core/layout.hpp"
#include "notation/excerpt.hpp"

namespace ricci::notation {
namespace {

std::string counted(Index count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string name_of(const Site& site) {
  switch (site.role) {
    case Role::input: return fmt::format("operand {}", site.operand + 1);
    case Role::result: return "the result";
    case Role::output: return "the output";
    case Role::addend: break;
  }
  return "C";
}

/// Puts a fault into words.
class Wording {
 public:
  Wording(const Pattern& pattern, const Shapes& shapes, const Resolved& resolved)
      : pattern_(&pattern), shapes_(&shapes), resolved_(&resolved) {}

  std::string sentence() const {
    const auto& [kind, first, second] = resolved_->fault;
    switch (kind) {
      case FaultKind::none: break;
      case FaultKind::malformed_utf8: return "the pattern is not valid UTF-8";
      case FaultKind::bad_character:
        return fmt::format(
            "'{}' is no label: a label is an ASCII letter or a character beyond ASCII",
            spelling(first));
      case FaultKind::broken_ellipsis: return "'.' is not part of an ellipsis, '...'";
      case FaultKind::broken_arrow:
        return fmt::format("'{}' is not part of an arrow, '->'", spelling(first));
      case FaultKind::second_ellipsis:
        return fmt::format("the term of {} has a second '...'", name_of(first));
      case FaultKind::second_arrow: return "the pattern has a second '->'";
      case FaultKind::second_output: return "a comma follows '->', but there is only one result";
      case FaultKind::long_term:
        return fmt::format("the term of {} names more axes than the rank limit of {}",
                           name_of(first), max_rank);
      case FaultKind::unknown_label:
        return fmt::format("axis '{}' of the result is in no operand", spelling(first));
      case FaultKind::operand_count:
        return fmt::format("the pattern has {}, but the call has {}",
                           counted(first.value, "input term", "input terms"),
                           counted(second.value, "operand", "operands"));
      case FaultKind::rank_limit:
        return fmt::format("{} has rank {}, but the limit is {}", name_of(first), first.value,
                           max_rank);
      case FaultKind::negative_extent:
        return fmt::format("axis {} of {}, has the negative extent {}", first.axis, tensor(first),
                           first.value);
      case FaultKind::rank:
      case FaultKind::rank_of_words:
        return fmt::format("{}, has rank {}, but its term names {}{}", tensor(first), second.value,
                           pattern_->inputs[first.operand].has_ellipsis ? "at least " : "",
                           counted(first.value, "axis", "axes"));
      case FaultKind::diagonal:
        return fmt::format("the diagonal '{}' has extent {} on axis {} but {} on axis {} of {}",
                           spelling(first), first.value, first.axis, second.value, second.axis,
                           tensor(first));
      case FaultKind::extent:
      case FaultKind::result_extent:
        if (spelling(first) == "...") {
          return fmt::format("'...' has extent {} on axis {} of {}, but {} on axis {} of {}",
                             first.value, first.axis, tensor(first), second.value, second.axis,
                             tensor(second));
        }
        return fmt::format("axis '{}' has extent {} in {}, but {} in {}", spelling(first),
                           first.value, tensor(first), second.value, tensor(second));
      case FaultKind::result_size:
        return fmt::format("{}, is too large: its size overflows 64 bits", tensor(first));
      case FaultKind::result_rank:
        return fmt::format("{}, has rank {}, but {}, has rank {}", tensor(first), first.value,
                           tensor(second), second.value);
    }
    return {};
  }

 private:
  std::string spelling(const Site& site) const { return printable(pattern_->text_at(site.place)); }

  AxisValues shape_of(const Site& site) const {
    switch (site.role) {
      case Role::input: return AxisValues(shapes_->inputs[site.operand]);
      case Role::output: return AxisValues(*shapes_->output);
      case Role::addend: return AxisValues(*shapes_->addend);
      case Role::result: break;
    }
    AxisValues shape;
    for (std::size_t at = resolved_->result.begin; at < resolved_->result.end; ++at) {
      shape.push_back(resolved_->axes[at].extent);
    }
    return shape;
  }

  std::string tensor(const Site& site) const {
    return fmt::format("{}, shape {}", name_of(site), format_tuple(shape_of(site)));
  }

  const Pattern* pattern_;
  const Shapes* shapes_;
  const Resolved* resolved_;
};

std::vector<Range> places_of(const Fault& fault) {
  if (fault.kind == FaultKind::diagonal || fault.kind == FaultKind::extent) {
    return {fault.first.place, fault.second.place};
  }
  // A spare operand has no place in the pattern.
  if (fault.kind == FaultKind::operand_count && fault.second.value > fault.first.value) return {};
  return {fault.first.place};
}

}  // namespace

std::string describe(std::string_view verb, const Pattern& pattern, const Shapes& shapes,
                     const Resolved& resolved) {
  std::string message = fmt::format("{}: {}{}", verb, Wording(pattern, shapes, resolved).sentence(),
                                    excerpt(pattern.text, places_of(resolved.fault)));
  if (resolved.fault.kind == FaultKind::rank_of_words) {
    message += fmt::format(
        "\nThe ranks would fit if each word were one label, but {} reads each character as one.",
        verb);
  }
  return message;
}

}  // namespace ricci::notation
