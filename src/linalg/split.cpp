// The notation knows patterns with one result. So each factor is parsed and checked as the result
// of the operand, with the other factor blanked out so that every label keeps its place.

#include "linalg/split.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>

#include <ricci/core/error.hpp>
#include <ricci/core/refusal.hpp>
#include <ricci/notation/check.hpp>
#include <ricci/notation/parse.hpp>

#include "notation/excerpt.hpp"
#include "notation/message.hpp"
#include "runtime/pieces.hpp"
#include "runtime/run_checks.hpp"

namespace ricci::decompositions {
namespace {

using notation::FaultKind;
using notation::Mention;
using notation::Pattern;
using notation::Range;

std::span<const Mention> mentions_of(const Pattern& pattern, const notation::Term& term) {
  return {pattern.mentions.data() + term.mentions.begin, term.mentions.size()};
}

/// Whether the factor of `pattern` has what a mention in the same text names.
bool in_factor(const Pattern& pattern, const Mention& mention) {
  if (mention.ellipsis) {
    return std::ranges::any_of(mentions_of(pattern, pattern.output), &Mention::ellipsis);
  }
  const std::size_t label = pattern.find(pattern.text_at(mention.place));
  return label < pattern.labels.size() && pattern.labels[label].in_output;
}

class SplitBinder {
 public:
  SplitBinder(std::string_view verb, std::string_view text, notation::Shape shape)
      : dialect_{.verb = verb,
                 .drops = notation::Drops::any,
                 .adds = true,
                 .underscore = notation::Underscore::name},
        shape_(shape) {
    split_.text = text;
  }

  Split run(Bonded bonded, std::span<const AxisSize> given) {
    parse_sides();
    check_membership(bonded);
    SmallVector<AxisSize> sizes(given);
    add_inline_sizes(sizes);
    find_bond(bonded, sizes);
    for (const int side : {0, 1}) bind_side(side, sizes);
    sort_labels();
    return std::move(split_);
  }

 private:
  notation::Shapes shapes(std::span<const AxisSize> sizes = {}) const {
    return {.inputs = {&shape_, 1}, .sizes = sizes};
  }
  std::string name_at(Range place) const {
    return notation::printable(split_.text.substr(place.begin, place.size()));
  }
  [[noreturn]] void refuse(const std::string& sentence, const std::vector<Range>& places) const {
    split_.refuse(fmt::format("{}: {}", dialect_.verb, sentence), places);
  }

  void parse_sides() {
    const std::string_view text = split_.text;
    const Pattern whole = notation::parse(text, dialect_);
    if (!whole.fault) {
      refuse("the pattern needs two factors after '->', with a comma between them",
             {whole.output.place});
    }
    if (whole.fault.kind != FaultKind::second_output) notation::check_or_throw(whole, shapes());

    const Range comma = whole.fault.first.place;
    const std::size_t first = text.find("->") + 2;
    std::string blanked(text);
    std::fill(blanked.data() + first, blanked.data() + comma.end, ' ');
    sides_ = {notation::parse(text.substr(0, comma.begin), dialect_),
              notation::parse(blanked, dialect_)};
    if (sides_[1].fault.kind == FaultKind::second_output) {
      refuse("the pattern has more than two factors", {sides_[1].fault.first.place});
    }
    if (whole.inputs[0].named_axes() != shape_.size() && fits_as_characters(first)) {
      refuse(
          "the operand's rank would fit if each character were one label, but labels are words "
          "here: put spaces between them",
          {sides_[0].inputs[0].place});
    }
    for (Pattern& side : sides_) {
      side.text = text;
      if (side.fault) notation::check_or_throw(side, shapes());
      split_.factor_places.push_back(side.output.place);
    }
  }

  bool fits_as_characters(std::size_t arrow_end) const {
    const Pattern operand = notation::parse(split_.text.substr(0, arrow_end), dialect_);
    return notation::check(operand, shapes()).fault.kind == FaultKind::rank_of_characters;
  }

  void check_membership(Bonded bonded) const {
    for (const Mention& mention : mentions_of(sides_[0], sides_[0].inputs[0])) {
      if (in_factor(sides_[0], mention) || in_factor(sides_[1], mention)) continue;
      refuse(fmt::format("axis '{}' of the operand is in neither factor", name_at(mention.place)),
             {mention.place});
    }
    for (const int side : {0, 1}) {
      for (const Mention& mention : mentions_of(sides_[side], sides_[side].output)) {
        if (mention.ellipsis || sides_[side].labels[mention.label].in_input) continue;
        if (bonded == Bonded::yes && in_factor(sides_[1 - side], mention)) continue;
        refuse(fmt::format("axis '{}' is not in the operand, {}", name_at(mention.place),
                           bonded == Bonded::yes
                               ? "so it is of the bond and must be named in both factors"
                               : "and this verb makes no bond"),
               {mention.place});
      }
    }
  }

  /// A size that one factor gives holds for the other too.
  void add_inline_sizes(SmallVector<AxisSize>& sizes) const {
    for (const Pattern& side : sides_) {
      for (const Mention& mention : mentions_of(side, side.output)) {
        if (mention.size >= 0) sizes.push_back({side.text_at(mention.place), mention.size});
      }
    }
  }

  void find_bond(Bonded bonded, SmallVector<AxisSize>& sizes) {
    const Pattern& left = sides_[0];
    for (const Mention& mention : mentions_of(left, left.output)) {
      if (mention.ellipsis || left.labels[mention.label].in_input) continue;
      split_.bond.push_back(mention.label);
      split_.bond_places.push_back(mention.place);
      const std::string_view name = left.text_at(mention.place);
      if (std::ranges::count(sizes, name, &AxisSize::name) > 0 || is_braced(name)) continue;
      if (split_.open) {
        const Range other = left.labels[*split_.open].place;
        refuse(fmt::format("only one size of the bond can follow from the rank, but '{}' and '{}' "
                           "both have none",
                           name_at(other), name_at(mention.place)),
               {other, mention.place});
      }
      split_.open = mention.label;
      sizes.push_back({name, 1});
    }
    if (bonded == Bonded::yes && split_.bond.empty()) {
      refuse("the factors need a bond: a label that both have, and the operand has not",
             split_.factor_places);
    }
  }

  bool is_braced(std::string_view name) const {
    return std::ranges::any_of(sides_, [&](const Pattern& side) {
      return std::ranges::any_of(side.mentions, [&](const Mention& mention) {
        return mention.braced && side.text_at(mention.place) == name;
      });
    });
  }

  /// The sides have the same labels, with those of `...` last. They take the left side's numbers.
  void bind_side(int side, std::span<const AxisSize> sizes) {
    const Pattern& pattern = sides_[side];
    const notation::Resolved resolved = notation::check_or_throw(pattern, shapes(sizes));
    const auto axes_in = [&](Range range) {
      Axes axes(range.size());
      for (std::size_t i = 0; i < axes.size(); ++i) {
        for (const std::size_t label : resolved.labels_of(resolved.axes[range.begin + i])) {
          const bool named = label < pattern.labels.size();
          axes[i].push_back(named ? sides_[0].find(pattern.text_at(pattern.labels[label].place))
                                  : label);
        }
      }
      return axes;
    };
    split_.factors[side] = axes_in(resolved.result);
    if (side != 0) return;
    split_.operand = axes_in(resolved.inputs[0]);
    split_.extents = resolved.extents;
  }

  void sort_labels() {
    SmallVector<int> factors_with(split_.extents.size());
    for (const Axes& factor : split_.factors) {
      for (const Labels& axis : factor) {
        for (const std::size_t label : axis) ++factors_with[label];
      }
    }
    const auto select = [&](const Axes& axes, int count) {
      Labels selected;
      for (const Labels& axis : axes) {
        for (const std::size_t label : axis) {
          if (factors_with[label] == count) selected.push_back(label);
        }
      }
      return selected;
    };
    split_.batch = select(split_.operand, 2);
    split_.own = {select(split_.factors[0], 1), select(split_.factors[1], 1)};
  }

  notation::Dialect dialect_;
  notation::Shape shape_;
  std::array<Pattern, 2> sides_;
  Split split_;
};

}  // namespace

Index Split::size_of(const Labels& labels) const {
  Index size = 1;
  for (const std::size_t label : labels) size *= extents[label];
  return size;
}

void Split::set_rank(Index rank) {
  if (open) extents[*open] = rank / size_of(bond);
  open.reset();
}

void Split::refuse(const std::string& sentence, std::span<const Range> places) const {
  throw Error(fmt::format("{}{}", sentence, notation::excerpt(text, places)));
}

Split bind_split(std::string_view verb, Bonded bonded, std::string_view pattern, const Operand& x,
                 std::span<const AxisSize> sizes) {
  on_behalf_of(verb, [&] {
    detail::check_layouts({&x, 1}, nullptr, {});
    if (x.data == nullptr && std::ranges::count(x.layout.extents, 0) == 0) {
      detail::refuse_null({Role::Kind::input, 0});
    }
  });
  return SplitBinder(verb, pattern, x.layout.extents).run(bonded, sizes);
}

}  // namespace ricci::decompositions
