#pragma once

#include <vector>

#include "plan/order/tree.hpp"
#include "plan/sparse/sparse_program.hpp"

namespace ricci::mixed {

/// Fuses the merges of a finished tree into steps. `output` has each label once.
SparseProgram fuse(const Tree& tree, std::vector<Sketch> operands, const Labels& output);

}  // namespace ricci::mixed
