#pragma once

// All that the decompositions know of LAPACK. They call it through this table, so that a program
// can link it, or load it when it is first needed.

#include <array>

#include <ricci/core/dtype.hpp>
#include <ricci/linalg/decompositions.hpp>

namespace ricci::detail {

/// The arguments of one routine. Matrices are column-major without gaps, and `k` is the lesser of
/// `m` and `n`, which are positive.
struct LapackCall {
  int m = 0;
  int n = 0;
  /// `m` by `n`, and overwritten.
  void* a = nullptr;
  /// `k` singular values, or the factors of `k` reflectors.
  void* values = nullptr;
  /// `m` by `k`, and `k` by `n`.
  void* u = nullptr;
  void* vh = nullptr;
  void* work = nullptr;
  /// With -1, the routine only writes the best count into `work[0]`.
  int work_count = -1;
  void* real_work = nullptr;
  int* integer_work = nullptr;
};

/// Returns LAPACK's `info`.
using LapackRoutine = int (*)(const LapackCall& call);

struct Lapack {
  struct Routines {
    /// The thin SVD, by divide and conquer and by QR iteration.
    LapackRoutine gesdd;
    LapackRoutine gesvd;
    /// QR into reflectors, and then the `k` columns of Q from those.
    LapackRoutine geqrf;
    LapackRoutine orgqr;
  };

  /// For float32, float64, complex64 and complex128.
  std::array<Routines, 4> by_dtype;

  const Routines& operator[](DType dtype) const {
    return by_dtype[static_cast<int>(dtype) - static_cast<int>(DType::float32)];
  }
};

}  // namespace ricci::detail

/// What the plug-in exports: `system_lapack()` under a name that `dlsym` can be given.
extern "C" const ricci::detail::Lapack* ricci_lapack_routines();
