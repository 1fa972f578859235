#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <ricci/core/operand.hpp>
#include <ricci/core/small_vector.hpp>
#include <ricci/notation/fault.hpp>
#include <ricci/notation/pattern.hpp>
#include <ricci/notation/utf8.hpp>

namespace ricci::notation {

/// Fills a `Pattern` from its text. Only `next_token` knows how labels are spelled.
class Parser {
 public:
  constexpr explicit Parser(Pattern& pattern) : pattern_(&pattern) {}

  constexpr Fault run() {
    if (const Fault fault = read_terms()) return fault;
    const SmallVector<std::size_t> sorted = mentions_by_name();
    number_labels(sorted);
    if (arrow_.size() == 0) imply_output(sorted);
    return find_unknown_label();
  }

 private:
  enum class Symbol : std::uint8_t { label, ellipsis, comma, arrow, end };

  struct Token {
    Symbol symbol = Symbol::end;
    Range place = {};
    FaultKind fault = FaultKind::none;
  };

  constexpr Token next_token(std::size_t at) const {
    const std::string_view text = pattern_->text;
    while (at < text.size() && text[at] == ' ') ++at;
    if (at == text.size()) return {Symbol::end, {at, at}};

    const auto [code, size] = decode(text, at);
    if (size == 0) return {.place = {at, at + 1}, .fault = FaultKind::malformed_utf8};
    if (code >= 0x80 || (code >= 'a' && code <= 'z') || (code >= 'A' && code <= 'Z')) {
      return {Symbol::label, {at, at + size}};
    }
    if (code == ',') return {Symbol::comma, {at, at + 1}};
    if (code == '-' && at + 1 < text.size() && text[at + 1] == '>') {
      return {Symbol::arrow, {at, at + 2}};
    }
    if (code == '.' && at + 2 < text.size() && text[at + 1] == '.' && text[at + 2] == '.') {
      return {Symbol::ellipsis, {at, at + 3}};
    }
    if (code == '.') return {.place = {at, at + 1}, .fault = FaultKind::broken_ellipsis};
    const bool arrow = code == '-' || code == '>';
    return {.place = {at, at + 1},
            .fault = arrow ? FaultKind::broken_arrow : FaultKind::bad_character};
  }

  constexpr Site site(Range place) const {
    return {place, arrow_.size() == 0 ? Role::input : Role::result, pattern_->inputs.size()};
  }

  constexpr Term start_term(std::size_t at) const {
    return {.place = {at, at}, .axes = {pattern_->axes.size(), pattern_->axes.size()}};
  }

  constexpr void add_axis(Term& term, Mention mention) {
    const std::size_t index = pattern_->mentions.size();
    pattern_->mentions.push_back(mention);
    pattern_->axes.push_back({{index, index + 1}});
    term.has_ellipsis = term.has_ellipsis || mention.ellipsis;
    ++term.axes.end;
  }

  constexpr Fault read_terms() {
    Term term;
    for (Token token = next_token(0);; token = next_token(token.place.end)) {
      if (token.fault != FaultKind::none) return {token.fault, site(token.place)};
      const bool ellipsis = token.symbol == Symbol::ellipsis;
      if (ellipsis || token.symbol == Symbol::label) {
        if (ellipsis && term.has_ellipsis) return {FaultKind::second_ellipsis, site(token.place)};
        if (term.axes.size() == 0) term.place.begin = token.place.begin;
        term.place.end = token.place.end;
        add_axis(term, {token.place, ellipsis});
        if (term.named_axes() > max_rank) return {FaultKind::long_term, site(token.place)};
      } else if (arrow_.size() == 0) {
        pattern_->inputs.push_back(term);
        input_mentions_ = pattern_->mentions.size();
        if (token.symbol == Symbol::end) return {};
        if (token.symbol == Symbol::arrow) arrow_ = token.place;
        term = start_term(token.place.end);
      } else if (token.symbol == Symbol::end) {
        pattern_->output = term;
        return {};
      } else {
        const bool arrow = token.symbol == Symbol::arrow;
        return {arrow ? FaultKind::second_arrow : FaultKind::second_output, site(token.place)};
      }
    }
  }

  /// Sorted by bytes, which in UTF-8 is by code point, and then by place. Without ellipses.
  constexpr SmallVector<std::size_t> mentions_by_name() const {
    const Mention* mentions = pattern_->mentions.data();
    SmallVector<std::size_t> sorted;
    for (std::size_t i = 0; i < pattern_->mentions.size(); ++i) {
      if (!mentions[i].ellipsis) sorted.push_back(i);
    }
    std::sort(sorted.begin(), sorted.end(), [&](std::size_t left, std::size_t right) {
      const int order = compare_names(mentions[left].place, mentions[right].place);
      return order != 0 ? order < 0 : left < right;
    });
    return sorted;
  }

  constexpr int compare_names(Range left, Range right) const {
    return pattern_->text_at(left).compare(pattern_->text_at(right));
  }

  constexpr void number_labels(const SmallVector<std::size_t>& sorted) {
    Mention* mentions = pattern_->mentions.data();
    // Each `label` first holds the index of the earliest mention of its name.
    const Mention* previous = nullptr;
    for (const std::size_t i : sorted) {
      const bool same =
          previous != nullptr && compare_names(previous->place, mentions[i].place) == 0;
      mentions[i].label = same ? previous->label : i;
      previous = &mentions[i];
    }
    for (std::size_t i = 0; i < pattern_->mentions.size(); ++i) {
      Mention& mention = mentions[i];
      if (mention.ellipsis) continue;
      if (mention.label == i) {
        mention.label = pattern_->labels.size();
        pattern_->labels.push_back(mention.place);
        if (i < input_mentions_) ++input_labels_;
      } else {
        mention.label = mentions[mention.label].label;
      }
    }
  }

  /// NumPy's rule: the ellipsis, then the labels that appear once, sorted.
  constexpr void imply_output(const SmallVector<std::size_t>& sorted) {
    Term output = start_term(pattern_->text.size());
    SmallVector<std::size_t> counts(pattern_->labels.size());
    for (std::size_t i = 0; i < input_mentions_; ++i) {
      const Mention mention = pattern_->mentions[i];
      if (!mention.ellipsis) ++counts[mention.label];
      if (mention.ellipsis && !output.has_ellipsis) add_axis(output, mention);
    }
    for (const std::size_t i : sorted) {
      if (counts[pattern_->mentions[i].label] == 1) add_axis(output, pattern_->mentions[i]);
    }
    pattern_->output = output;
  }

  constexpr Fault find_unknown_label() const {
    if (input_labels_ == pattern_->labels.size()) return {};
    return {FaultKind::unknown_label, site(pattern_->labels[input_labels_])};
  }

  Pattern* pattern_;
  Range arrow_;
  std::size_t input_mentions_ = 0;
  std::size_t input_labels_ = 0;
};

/// Parses NumPy's einsum notation in O(n log n) time. The result borrows `text`.
constexpr Pattern parse_einsum(std::string_view text) {
  Pattern pattern;
  pattern.text = text;
  pattern.fault = Parser(pattern).run();
  return pattern;
}

}  // namespace ricci::notation
