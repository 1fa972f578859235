#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <ricci/core/formula.hpp>
#include <ricci/order/find_path.hpp>

namespace ricci::cli {

/// Tensors by their labels alone.
struct LabelledNetwork {
  std::vector<Term> inputs;
  Term output;
  /// For each label, the user's text, which may hold anything.
  std::vector<std::string> names;
  /// For each label. A file that is run on its operands need not give them.
  std::optional<std::vector<Index>> extents;
};

/// The network that a pattern makes of these operands, without their broadcast axes.
LabelledNetwork network_of(const Formula& formula, std::span<const Operand> inputs);

/// The network as a pattern of `contract`.
std::string word_pattern(const LabelledNetwork& network);

/// Throws `Error` unless there is an operand for each tensor, in its very shape. It names `files`.
void check_shapes(const LabelledNetwork& network, std::span<const Operand> inputs,
                  std::span<const std::string> files);

/// The labels as printable text, with a count in place of those that pass `room` characters.
std::string spell_term(const LabelledNetwork& network, const Term& term, std::size_t room);

/// The labels of an input or a step, numbered as in `PathStep`.
const Term& term_of(const LabelledNetwork& network, const FoundPath& order, int node);

/// "#3" for the third input, and "step 3" for the third step.
std::string node_name(const LabelledNetwork& network, int node);

/// Of a tensor's count of elements. The network has its extents.
double log2_size(const LabelledNetwork& network, const Term& term);

}  // namespace ricci::cli
