#pragma once

#include "sparse/steps/factor.hpp"

namespace ricci::mixed {

/// A factor with the labels of `term` as a sparse tensor of the run's dtype, in which each element
/// of each block is an entry. `format` is read as by `sparse::choose_format`.
SparseTensor store(const Outcome& factor, const Binding::Term& term, std::span<const Index> shape,
                   Format format, Run& run);

}  // namespace ricci::mixed
