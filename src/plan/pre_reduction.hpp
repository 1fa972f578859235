#pragma once

#include <array>
#include <optional>

#include "plan/backend.hpp"
#include "plan/problem.hpp"
#include "plan/sub_range.hpp"

namespace ricci {

/// Labels that are walked in pieces of a given length.
class Pieces {
 public:
  Index length(int label, Index extent) const;
  void halve(int label, Index extent);
  Index count() const;
  /// The box of piece `number`. Each sum starts before it continues.
  SmallVector<Range> box(const LabelledStep& step, Index number) const;

 private:
  struct Cut {
    int label;
    Index extent;
    Index length;

    Index count() const { return (extent + length - 1) / length; }
  };

  SmallVector<Cut, 2> cuts_;
};

/// How a Contract deals with summed labels that only one of its inputs has. Left in the step, they
/// multiply its flops; a Map can sum them away first, into a temporary.
struct PreReduction {
  /// A temporary that holds one piece of each input that is reduced first.
  struct Temporary {
    Strided tensor;
    std::size_t bytes = 0;
  };

  std::array<std::optional<Temporary>, 2> temporaries;
  Pieces pieces;
};

/// The cheapest choice whose temporaries together take at most `budget` bytes.
PreReduction choose_pre_reduction(const Problem& problem, std::array<const Strided*, 2> inputs,
                                  const Strided& output, const Backend& backend,
                                  std::size_t budget);

}  // namespace ricci
