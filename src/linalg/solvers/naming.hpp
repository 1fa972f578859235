#pragma once

#include <string_view>

#include <fmt/format.h>

#include <ricci/linalg/solve_error.hpp>

namespace ricci::linalg::solvers {

/// A failure deep inside a solver, which does not know the public call's name. Other errors, such
/// as those of a caller's operator, pass through as they are.
class Fault : public SolveError {
 public:
  using SolveError::SolveError;
};

/// Calls `action`, and turns its faults into `SolveError`s that start with `name`.
template <class Action>
auto under_name(std::string_view name, Action action) {
  try {
    return action();
  } catch (const Fault& fault) {
    throw SolveError(fault.status(), fmt::format("{}: {}", name, fault.what()));
  }
}

}  // namespace ricci::linalg::solvers
