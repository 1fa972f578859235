#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <ricci/core/dtype.hpp>
#include <ricci/core/error.hpp>

namespace ricci::linalg {

/// How the solution of a linear system ended.
enum class Status : std::uint8_t {
  converged,
  iteration_limit,
  stagnated,  ///< Rounding errors keep the residual above the tolerance.
  breakdown,  ///< The method fails on this system, though another may not.
  singular,   ///< Exactly, or to working precision.
  indefinite,
  not_hermitian,
  not_finite,  ///< NaN or infinity, in the data or from overflow.
};

/// The enumerator's name.
std::string_view name_of(Status status);
using ricci::name_of;

/// A system that a solver cannot solve because of its values. Wrong shapes are plain `Error`s.
class SolveError : public Error {
 public:
  SolveError(Status status, const std::string& message) : Error(message), status_(status) {}

  Status status() const { return status_; }

 private:
  Status status_;
};

}  // namespace ricci::linalg
