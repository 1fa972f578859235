#include "problem.hpp"

#include <algorithm>
#include <utility>

#include "support/labels.hpp"

namespace ricci::test {

bool has(const Labels& labels, Label label) {
  return std::ranges::find(labels, label) != labels.end();
}

Label Problem::add_label(Index extent, std::string name) {
  extents.push_back(extent);
  names.push_back(std::move(name));
  return extents.size() - 1;
}

std::string Problem::pattern() const {
  std::string text;
  const auto append = [&](const Term& term) {
    for (std::size_t axis = 0; axis <= term.labels.size(); ++axis) {
      if (term.ellipsis == axis) text += "...";
      if (axis < term.labels.size()) text += names[term.labels[axis]];
    }
  };
  for (const Term& input : inputs) {
    if (&input != inputs.data()) text += ',';
    append(input);
  }
  if (implicit) return text;
  text += "->";
  append(output);
  return text;
}

AxisValues Problem::shape_of(const Term& term) const {
  AxisValues shape;
  for (const Label label : term.labels) {
    shape.push_back(has(term.broadcast, label) ? 1 : extents[label]);
  }
  return shape;
}

Index Problem::sum_length() const {
  Index length = 1;
  for (Label label = 0; label < extents.size(); ++label) {
    if (!has(output.labels, label)) length *= extents[label];
  }
  return length;
}

std::string label_name(std::size_t number) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (number < letters.size()) return {letters[number]};
  return wide_label(number);
}

Problem problem_of(const std::vector<std::string_view>& inputs, std::string_view output,
                   const std::map<char, Index>& extents) {
  Problem problem;
  std::map<char, Label> labels;
  const auto term_of = [&](std::string_view letters) {
    Term term;
    for (const char letter : letters) {
      if (!labels.contains(letter))
        labels[letter] = problem.add_label(extents.at(letter), {letter});
      term.labels.push_back(labels[letter]);
    }
    return term;
  };
  for (const std::string_view input : inputs) problem.inputs.push_back(term_of(input));
  problem.output = term_of(output);
  return problem;
}

}  // namespace ricci::test
