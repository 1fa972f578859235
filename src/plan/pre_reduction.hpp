#pragma once

#include <array>
#include <optional>

#include "plan/backend.hpp"
#include "plan/pieces.hpp"
#include "plan/problem.hpp"

namespace ricci {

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
