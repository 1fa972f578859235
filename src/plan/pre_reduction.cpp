#include "plan/pre_reduction.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace ricci {
namespace {

/// Each piece is a task in the plan, so this bounds the plan's size.
constexpr Index max_pieces = 4096;

class Chooser {
 public:
  Chooser(const Problem& problem, std::array<const Strided*, 2> inputs, const Strided& output)
      : problem_(problem), inputs_(inputs), output_(output) {}

  bool has_own_sum(std::size_t side) const {
    return std::ranges::any_of(inputs_[side]->modes,
                               [&](const Mode& mode) { return !survives(side, mode.label); });
  }

  /// Cuts the larger temporary in two until both fit.
  std::optional<PreReduction> fit(std::array<bool, 2> reduced, std::size_t budget) const {
    PreReduction choice;
    while (true) {
      std::array<double, 2> bytes{};
      for (const std::size_t side : {0, 1}) {
        if (reduced[side]) bytes[side] = piece_bytes(side, choice.pieces);
      }
      if (bytes[0] + bytes[1] <= static_cast<double>(budget)) break;
      if (!cut(bytes[0] >= bytes[1] ? 0 : 1, choice.pieces)) return {};
    }
    for (const std::size_t side : {0, 1}) {
      if (reduced[side]) choice.temporaries[side] = temporary(side, choice.pieces);
    }
    return choice;
  }

  double price(const PreReduction& choice, const Backend& backend) const {
    const auto in_pieces = [&](const LabelledStep& whole) {
      const Step piece = sub_range(whole.step, choice.pieces.box(whole, 0)).step;
      if (volume_of(piece) > max_volume) return std::numeric_limits<double>::infinity();
      const bool cut = piece.extents != whole.step.extents;
      return backend.price(piece) * static_cast<double>(cut ? choice.pieces.count() : 1);
    };
    double seconds = 0;
    std::array<const Strided*, 2> factors = inputs_;
    for (const std::size_t side : {0, 1}) {
      if (const auto& reduced = choice.temporaries[side]) {
        seconds += in_pieces(make_step(problem_, {&inputs_[side], 1}, reduced->tensor));
        factors[side] = &reduced->tensor;
      }
    }
    return seconds + in_pieces(make_step(problem_, factors, output_));
  }

 private:
  bool survives(std::size_t side, int label) const {
    return output_.has(label) || inputs_[1 - side]->has(label);
  }

  double piece_bytes(std::size_t side, const Pieces& pieces) const {
    auto bytes = static_cast<double>(size_of(problem_.partial()));
    for (const auto [label, stride] : inputs_[side]->modes) {
      if (!survives(side, label)) continue;
      bytes *= static_cast<double>(pieces.length(label, problem_.extents[label]));
    }
    return bytes;
  }

  /// Halves the slowest label that can be. A sum can be cut only if the output keeps every bit.
  bool cut(std::size_t side, Pieces& pieces) const {
    for (const auto [label, stride] : inputs_[side]->modes) {
      const Index extent = problem_.extents[label];
      if (!survives(side, label) || pieces.length(label, extent) == 1) continue;
      if (!output_.has(label) && !problem_.holds_partial_sums(output_)) continue;
      pieces.halve(label, extent);
      return pieces.count() <= max_pieces;
    }
    return false;
  }

  /// Compact, and in the input's order.
  PreReduction::Temporary temporary(std::size_t side, const Pieces& pieces) const {
    Strided tensor{problem_.partial(), false, {}, true};
    for (const Mode& mode : inputs_[side]->modes) {
      if (survives(side, mode.label)) tensor.modes.push_back(mode);
    }
    Index stride = size_of(tensor.dtype);
    for (std::size_t axis = tensor.modes.size(); axis-- > 0;) {
      Mode& mode = tensor.modes[axis];
      mode.stride = stride;
      stride *= pieces.length(mode.label, problem_.extents[mode.label]);
    }
    return {std::move(tensor), static_cast<std::size_t>(stride)};
  }

  const Problem& problem_;
  std::array<const Strided*, 2> inputs_;
  const Strided& output_;
};

}  // namespace

PreReduction choose_pre_reduction(const Problem& problem, std::array<const Strided*, 2> inputs,
                                  const Strided& output, const Backend& backend,
                                  std::size_t budget) {
  const Chooser chooser(problem, inputs, output);
  const bool left = chooser.has_own_sum(0);
  const bool right = chooser.has_own_sum(1);
  PreReduction best;
  if (!left && !right) return best;
  double least = chooser.price(best, backend);
  for (const std::array<bool, 2> reduced : {std::array{true, false}, {false, true}, {true, true}}) {
    if ((reduced[0] && !left) || (reduced[1] && !right)) continue;
    std::optional<PreReduction> choice = chooser.fit(reduced, budget);
    if (!choice) continue;
    if (const double price = chooser.price(*choice, backend); price < least) {
      least = price;
      best = std::move(*choice);
    }
  }
  return best;
}

}  // namespace ricci
