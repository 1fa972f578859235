#pragma once

// Eigen's sparse types as operands of `einsum` and `contract`. Each call checks the indices anew,
// so a loop does better to wrap the matrix once, with `sparse::from_eigen`.

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ricci/sparse/sparse_tensor.hpp>
#include <ricci/sparse/wrap.hpp>
#include <ricci/tensor/adapter.hpp>
#include <ricci/tensor/conj.hpp>

namespace ricci {
namespace detail {

/// A matrix of one row or one column, at rank 1.
SparseTensor as_sparse_vector(const SparseTensor& matrix);

}  // namespace detail

/// As for dense types, what Eigen knows to be a vector has rank 1.
template <sparse::EigenSparse X>
struct Adapter<X> {
  static constexpr std::size_t rank = X::IsVectorAtCompileTime != 0 ? 1 : 2;

  template <class Matrix>
  static SparseTensor wrap(Matrix&& matrix) {
    SparseTensor wrapped = sparse::from_eigen(std::forward<Matrix>(matrix));
    return rank == 1 ? detail::as_sparse_vector(wrapped) : wrapped;
  }
};

template <class X>
  requires Wrappable<std::remove_cvref_t<X>>
Conjugated<SparseTensor> conj(X&& matrix) {
  return {Adapter<std::remove_cvref_t<X>>::wrap(std::forward<X>(matrix))};
}

}  // namespace ricci
