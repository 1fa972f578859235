#include "network/network.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include <fmt/format.h>

#include <ricci/core/error.hpp>

#include "core/layout.hpp"
#include "notation/binding.hpp"
#include "notation/excerpt.hpp"

namespace ricci::cli {
namespace {

/// A label is cut short after this many bytes.
constexpr std::size_t longest_label = 24;

Term labels_in(const Binding::Term& axes) {
  Term term;
  for (const Binding::Axis& axis : axes) term.insert(term.end(), axis.begin(), axis.end());
  return term;
}

/// The label itself if it is a word. Any other gets a mark, which is a letter to the parser: label
/// 7 becomes "ℓ7", and one such as "a b" is numbered by its position.
std::string word_for(const std::string& name, int label) {
  constexpr std::string_view mark = "\u2113";
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_letter = [](unsigned char c) { return c >= 0x80 || std::isalpha(c) != 0; };
  const auto is_in_word = [&](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
  if (!name.empty() && std::ranges::all_of(name, is_in_word) && !name.ends_with('_')) {
    if (is_digit(name[0])) return fmt::format("{}{}", mark, name);
    if (is_letter(name[0]) && !name.starts_with(mark)) return name;
  }
  return fmt::format("{}_{}", mark, label);
}

std::string spell_label(std::string_view name) {
  std::size_t kept = std::min(name.size(), longest_label);
  while (kept < name.size() && (name[kept] & 0xC0) == 0x80) ++kept;  // The rest of a character.
  const bool quoted = name.empty() || name.find_first_of(" ,") != std::string_view::npos;
  return fmt::format("{0}{1}{2}{0}", quoted ? "'" : "", notation::printable(name.substr(0, kept)),
                     kept < name.size() ? "[..]" : "");
}

}  // namespace

LabelledNetwork network_of(const Formula& formula, std::span<const Operand> inputs) {
  Binding binding = ricci::bind(formula, inputs, nullptr, nullptr);
  LabelledNetwork network{{}, {}, std::move(binding.names), std::move(binding.extents)};
  network.inputs.reserve(binding.inputs.size());
  for (const Binding::Term& term : binding.inputs) network.inputs.push_back(labels_in(term));
  for (const int label : labels_in(binding.output)) {
    if (std::ranges::count(network.output, label) == 0) network.output.push_back(label);
  }
  return network;
}

std::string word_pattern(const LabelledNetwork& network) {
  std::string pattern;
  const auto append = [&](const Term& term) {
    for (const int label : term) pattern.append(word_for(network.names[label], label)) += ' ';
  };
  for (const Term& term : network.inputs) {
    if (&term != network.inputs.data()) pattern += ", ";
    append(term);
  }
  pattern += "-> ";
  append(network.output);
  return pattern;
}

void check_shapes(const LabelledNetwork& network, std::span<const Operand> inputs,
                  std::span<const std::string> files) {
  if (inputs.size() != network.inputs.size()) {
    throw Error(fmt::format("the network needs an operand for each tensor: {} in all, not {}",
                            network.inputs.size(), inputs.size()));
  }
  std::vector<Index> extents = network.extents.value_or(std::vector(network.names.size(), dyn));
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Term& term = network.inputs[i];
    const AxisValues& shape = inputs[i].layout.extents;
    const auto refuse = [&](const std::string& reason) {
      throw Error(fmt::format("'{}' has shape {}, but {}", files[i], format_tuple(shape), reason));
    };
    if (shape.size() != term.size()) {
      refuse(fmt::format("tensor #{} of the network has {} labels", i + 1, term.size()));
    }
    for (std::size_t axis = 0; axis < term.size(); ++axis) {
      Index& extent = extents[term[axis]];
      if (extent == dyn) extent = shape[axis];
      if (extent == shape[axis]) continue;
      refuse(fmt::format("label {}, on axis {} of tensor #{}, has extent {}",
                         spell_label(network.names[term[axis]]), axis, i + 1, extent));
    }
  }
}

std::string spell_term(const LabelledNetwork& network, const Term& term, std::size_t room) {
  std::string text;
  for (std::size_t i = 0; i < term.size(); ++i) {
    const std::string label = spell_label(network.names[term[i]]);
    if (i > 0 && text.size() + label.size() >= room) {
      return fmt::format("{} [+{}]", text, term.size() - i);
    }
    text.append(i > 0 ? " " : "") += label;
  }
  return text;
}

const Term& term_of(const LabelledNetwork& network, const FoundPath& order, int node) {
  const auto number = static_cast<std::size_t>(node);
  if (number < network.inputs.size()) return network.inputs[number];
  const std::size_t step = number - network.inputs.size();
  return step + 1 == order.steps.size() ? network.output : order.steps[step].labels;
}

std::string node_name(const LabelledNetwork& network, int node) {
  const auto inputs = static_cast<int>(network.inputs.size());
  return node < inputs ? fmt::format("#{}", node + 1) : fmt::format("step {}", node - inputs + 1);
}

double log2_size(const LabelledNetwork& network, const Term& term) {
  double sum = 0;
  for (const int label : term) sum += std::log2(static_cast<double>((*network.extents)[label]));
  return sum;
}

}  // namespace ricci::cli
