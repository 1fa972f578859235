#include "spelling.hpp"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

#include "array.hpp"

namespace ricci::test {
namespace {

/// Features that multiply a tensor's size stop at this many elements.
constexpr Index most_elements = 30000;

void insert(Labels& labels, std::size_t position, Label label) {
  labels.insert(labels.begin() + static_cast<std::ptrdiff_t>(position), label);
}

void name_labels(Problem& problem, Random& random) {
  std::vector<std::size_t> numbers(random.chance(0.1) ? 100 : 52);
  std::iota(numbers.begin(), numbers.end(), 0);
  random.shuffle(numbers);
  for (Label label = 0; label < problem.names.size(); ++label) {
    problem.names[label] = label_name(numbers.at(label));
  }
}

void add_diagonal(const Problem& problem, Term& term, Random& random) {
  if (term.labels.empty()) return;
  const Label label = term.labels[random.below(term.labels.size())];
  if (count_of(problem.shape_of(term)) * problem.extents[label] > most_elements) return;
  insert(term.labels, random.below(term.labels.size() + 1), label);
}

/// One input gets all of some new labels, and each other input the last few. The output gets all,
/// or has no ellipsis and so sums them away.
void add_ellipsis(Problem& problem, Random& random) {
  Labels labels(random.below(4));
  for (Label& label : labels) label = problem.add_label(random.between(1, 3), "");
  const auto give = [&](Term& term, std::size_t count) {
    const std::size_t position = random.chance(0.6) ? 0 : random.below(term.labels.size() + 1);
    for (std::size_t i = 1; i <= count; ++i)
      insert(term.labels, position, labels[labels.size() - i]);
    term.ellipsis = position;
  };
  const Term& longest = problem.inputs[random.below(problem.inputs.size())];
  for (Term& input : problem.inputs) {
    if (&input == &longest) {
      give(input, labels.size());
    } else if (random.chance(0.8)) {
      give(input, random.below(labels.size() + 1));
    }
  }
  if (random.chance(0.8)) give(problem.output, labels.size());
}

void add_broadcast(Problem& problem, Term& input, Random& random) {
  if (input.labels.empty()) return;
  const Label label = input.labels[random.below(input.labels.size())];
  const auto keeps_extent = [&](const Term& other) {
    return &other != &input && has(other.labels, label) && !has(other.broadcast, label);
  };
  if (std::ranges::any_of(problem.inputs, keeps_extent)) input.broadcast.push_back(label);
}

/// NumPy's rule: the ellipsis, then the labels written once, by character code.
Term implied_output(const Problem& problem) {
  Term output;
  for (Label label = 0; label < problem.extents.size(); ++label) {
    std::ptrdiff_t uses = 0;
    for (const Term& input : problem.inputs) uses += std::ranges::count(input.labels, label);
    if (uses == 1 || problem.names[label].empty()) output.labels.push_back(label);
  }
  std::ranges::sort(output.labels, {},
                    [&](Label label) { return std::pair(problem.names[label], label); });
  return output;
}

}  // namespace

void spell(Problem& problem, Random& random) {
  name_labels(problem, random);
  const bool small = count_of(problem.extents) < 2000;
  const double rate = small ? 0.2 : 0.04;
  for (Term& input : problem.inputs) {
    while (random.chance(rate / 2)) add_diagonal(problem, input, random);
  }
  while (random.chance(rate / 3)) add_diagonal(problem, problem.output, random);
  if (small && random.chance(rate)) add_ellipsis(problem, random);
  for (Term& input : problem.inputs) {
    while (random.chance(rate)) add_broadcast(problem, input, random);
  }
  if (!problem.extents.empty() && random.chance(rate / 4)) {
    problem.extents[random.below(problem.extents.size())] = 0;
  }
  const Term implied = implied_output(problem);
  if (std::ranges::is_permutation(implied.labels, problem.output.labels) && random.chance(0.2)) {
    problem.output = implied;
    problem.implicit = true;
  }
}

}  // namespace ricci::test
