#include "linalg/solvers/preconditioners.hpp"

#include <utility>
#include <vector>

#include <ricci/sparse/algebra.hpp>

#include "linalg/solvers/naming.hpp"
#include "linalg/solvers/numbers.hpp"
#include "linalg/solvers/properties.hpp"
#include "linalg/solvers/watched.hpp"
#include "sparse/pattern.hpp"

namespace ricci::linalg {
namespace solvers {
namespace {

/// A pivot below this share of its terms has lost half its digits.
constexpr double vanishing_pivot = 1e-8;
/// Manteuffel's shifts of the diagonal, as shares of it. Each try doubles the last.
constexpr double first_shift = 1e-3;

constexpr Index rows_between_looks = 4096;

/// L and U on the pattern of a matrix that has all its diagonal. L's own diagonal is 1, and U's is
/// kept as its inverse. For a Hermitian matrix U is D times the adjoint of L, so this is IC(0) too.
template <class T>
class IncompleteFactors {
 public:
  explicit IncompleteFactors(const Rows<T>& a) : a_(a), diagonal_(a.size) {
    for (Index i = 0; i < a.size; ++i) diagonal_[i] = a.find(i, i);
  }

  /// With `cholesky`, it returns false at a pivot that is not positive.
  bool compute(bool cholesky, double shift, Progress& progress) {
    values_.assign(a_.values, a_.values + a_.entries());
    std::vector<Index> position(a_.size, -1);
    for (Index i = 0; i < a_.size; ++i) {
      if (i % rows_between_looks == 0) check_monitor(progress);
      T& pivot = values_[diagonal_[i]];
      pivot *= 1 + shift;
      const double least = vanishing_pivot * magnitude(pivot);
      for (Index k = a_.offsets[i]; k < a_.offsets[i + 1]; ++k) position[a_.columns[k]] = k;
      for (Index k = a_.offsets[i]; k < diagonal_[i]; ++k) eliminate(i, k, position);
      for (Index k = a_.offsets[i]; k < a_.offsets[i + 1]; ++k) position[a_.columns[k]] = -1;
      if (cholesky) {
        if (!(std::real(pivot) > least)) return false;
        pivot = std::real(pivot);
      } else if (magnitude(pivot) <= least) {
        pivot = row_maximum(a_, i);
      }
      pivot = T{1} / pivot;
    }
    return true;
  }

  bool is_all_finite() const {
    return std::ranges::all_of(values_, [](T x) { return is_finite(x); });
  }

  /// As a `LinearOperator::Product`.
  void operator()(const Output& solution, const Operand& given) const {
    auto* x = static_cast<T*>(solution.data);
    const auto* b = static_cast<const T*>(given.data);
    const auto minus_row = [&](T sum, Index begin, Index end) {
      for (Index k = begin; k < end; ++k) sum -= sparse::times(values_[k], x[a_.columns[k]]);
      return sum;
    };
    for (Index i = 0; i < a_.size; ++i) x[i] = minus_row(b[i], a_.offsets[i], diagonal_[i]);
    for (Index i = a_.size - 1; i >= 0; --i) {
      x[i] = sparse::times(minus_row(x[i], diagonal_[i] + 1, a_.offsets[i + 1]),
                           values_[diagonal_[i]]);
    }
  }

 private:
  /// Clears entry `k` of row `i` with the earlier row of that column.
  void eliminate(Index i, Index k, const std::vector<Index>& position) {
    const Index j = a_.columns[k];
    const T factor = values_[k] = sparse::times(values_[k], values_[diagonal_[j]]);
    // Walking a dense row for each of the short rows below it would take quadratic time.
    constexpr Index steps_of_a_search = 8;
    if (a_.offsets[j + 1] - diagonal_[j] > steps_of_a_search * (a_.offsets[i + 1] - k)) {
      for (Index to = k + 1; to < a_.offsets[i + 1]; ++to) {
        const Index from = a_.find(j, a_.columns[to]);
        if (from >= 0) values_[to] -= sparse::times(factor, values_[from]);
      }
      return;
    }
    for (Index from = diagonal_[j] + 1; from < a_.offsets[j + 1]; ++from) {
      const Index to = position[a_.columns[from]];
      if (to >= 0) values_[to] -= sparse::times(factor, values_[from]);
    }
  }

  Rows<T> a_;
  std::vector<Index> diagonal_;
  std::vector<T> values_;
};

/// Calls `make(rows, job)` on the checked matrix.
template <class Make>
LinearOperator from_rows(std::string_view name, const SparseTensor& matrix, const Context& context,
                         const Make& make) {
  order_of(name, matrix);
  sparse::Job job(context);
  return under_name(name, [&] {
    return visit_field(matrix.dtype(), [&]<class T>(std::type_identity<T>) {
      const Rows<T> a(canonical_rows(matrix, Triangle::both, job));
      check_values(a, job);
      return make(a, job);
    });
  });
}

}  // namespace

template <class T>
sparse::Array<T> inverse_diagonal(const Rows<T>& a, sparse::Job& job) {
  constexpr double cycles_per_row = 30;
  sparse::Array<T> inverse = job.allocate<T>(a.size);
  job.for_ranges(a.size, cycles_per_row, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const T diagonal = a.at(i, i);
      inverse[i] = T{1} / (diagonal != T{} ? diagonal : row_maximum(a, i));
    }
  });
  return inverse;
}

template <class T>
LinearOperator incomplete_factors(const Rows<T>& a, DType stored, bool cholesky, sparse::Job& job) {
  // Either way the factors get a pattern of their own, with all the diagonal.
  const Options options = {.context = job.context()};
  const auto zero_diagonal = [&] {
    return sparse::scale(sparse::identity(a.size, dtype_of<T>, options), 0, options);
  };
  const Rows<T> full(cholesky ? canonical_rows(a.tensor, Triangle::lower, job)
                              : canonical_rows(sparse::add(a.tensor, zero_diagonal(), options),
                                               Triangle::both, job));
  IncompleteFactors<T> factors(full);
  // With a shift past its order, a positive definite matrix is diagonally dominant.
  for (double shift = 0; !factors.compute(cholesky, shift, job.progress());) {
    if (shift > static_cast<double>(a.size)) {
      throw Fault(Status::indefinite, "the matrix is indefinite, not positive definite");
    }
    shift = std::max(first_shift, 2 * shift);
  }
  if (!factors.is_all_finite()) {
    throw Fault(Status::breakdown, "the incomplete factors overflow; use another preconditioner");
  }
  return {stored, a.size, std::move(factors)};
}

template sparse::Array<double> inverse_diagonal(const Rows<double>&, sparse::Job&);
template sparse::Array<Complex> inverse_diagonal(const Rows<Complex>&, sparse::Job&);
template LinearOperator incomplete_factors(const Rows<double>&, DType, bool, sparse::Job&);
template LinearOperator incomplete_factors(const Rows<Complex>&, DType, bool, sparse::Job&);

}  // namespace solvers

LinearOperator jacobi(const SparseTensor& matrix, const Context& context) {
  return solvers::from_rows("jacobi", matrix, context, [&](const auto& a, sparse::Job& job) {
    const auto inverse = solvers::inverse_diagonal(a, job);
    return LinearOperator(sparse::from_diagonal({inverse.get(), a.size},
                                                {.device = matrix.device(), .context = context}));
  });
}

LinearOperator incomplete_cholesky(const SparseTensor& matrix, const Context& context) {
  return solvers::from_rows("incomplete_cholesky", matrix, context,
                            [&](const auto& a, sparse::Job& job) {
                              solvers::check_cholesky_input(a, matrix.dtype(), job);
                              return solvers::incomplete_factors(a, matrix.dtype(), true, job);
                            });
}

LinearOperator incomplete_lu(const SparseTensor& matrix, const Context& context) {
  return solvers::from_rows("incomplete_lu", matrix, context, [&](const auto& a, sparse::Job& job) {
    return solvers::incomplete_factors(a, matrix.dtype(), false, job);
  });
}

}  // namespace ricci::linalg
