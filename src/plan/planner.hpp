#pragma once

#include "plan/program.hpp"

namespace ricci {

struct Planned {
  Program program;
  /// The path that was given, or else the one found.
  Path path;
};

/// Throws `Error` for a bad path, and if no plan fits the limits or the machine's memory.
Planned plan_call(const Call& call, const Backend& backend);

}  // namespace ricci
