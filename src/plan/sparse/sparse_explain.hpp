#pragma once

#include <string>

#include "notation/binding.hpp"
#include "plan/sparse/sparse_program.hpp"

namespace ricci::mixed {

/// A table of a program's steps, which compute in `dtype`, then its totals.
std::string explain(const SparseProgram& program, const Binding& binding, DType dtype, int threads);

}  // namespace ricci::mixed
