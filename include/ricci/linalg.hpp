#pragma once

// Decompositions and solvers. A program that includes this links `ricci::linalg`.

#include <ricci/linalg/decompositions.hpp>
#include <ricci/ricci.hpp>
