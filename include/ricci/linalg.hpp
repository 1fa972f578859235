#pragma once

// Decompositions and solvers. A program that includes this links `ricci::linalg`.

#include <ricci/linalg/decompositions.hpp>
#include <ricci/linalg/direct.hpp>
#include <ricci/linalg/iterative.hpp>
#include <ricci/ricci.hpp>
