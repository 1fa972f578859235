#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "plan/folding.hpp"
#include "plan/program.hpp"

namespace ricci {

/// All that planning makes of a call.
struct Planned {
  Program program;
  /// The path that was given, or else the one found.
  Path path = {};
  std::vector<Cut> cuts = {};
  /// The flops over those without cuts.
  double overhead = 1;
  /// Null if no constant is read.
  std::shared_ptr<const Folding> folding = nullptr;
  /// For each fold, what makes it from all the operands. None if the call came with its folding.
  std::vector<Program> folders = {};

  std::size_t constant_bytes() const { return folding ? folding->bytes : 0; }
  /// The most workspace of any folder.
  std::size_t folding_workspace() const;
  std::size_t most_workspace() const {
    return std::max(program.workspace_bytes(), folding_workspace());
  }
  /// The heap memory that this object holds, apart from the path.
  std::size_t footprint() const;
};

/// Whether they set a limit or name slices, so that slicing may make a run take any time.
bool asks_for_slices(const Options& options);

/// Throws `Error` for a bad path or cut, and if no plan fits the limits or the machine's memory,
/// and `Interrupted` if the context's monitor says so.
Planned plan_call(const Call& call, const Backend& backend);

}  // namespace ricci
