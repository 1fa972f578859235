#include <ricci/linalg/solve_error.hpp>

namespace ricci::linalg {

std::string_view name_of(Status status) {
  switch (status) {
    case Status::converged: return "converged";
    case Status::iteration_limit: return "iteration_limit";
    case Status::stagnated: return "stagnated";
    case Status::breakdown: return "breakdown";
    case Status::singular: return "singular";
    case Status::indefinite: return "indefinite";
    case Status::not_hermitian: return "not_hermitian";
    case Status::not_finite: break;
  }
  return "not_finite";
}

}  // namespace ricci::linalg
