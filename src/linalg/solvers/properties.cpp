#include "linalg/solvers/properties.hpp"

#include <atomic>
#include <limits>
#include <vector>

#include <fmt/format.h>

#include "linalg/solvers/numbers.hpp"

namespace ricci::linalg::solvers {
namespace {

/// How many units in the last place two sums of the same terms in different orders may be apart.
constexpr double assembly_ulps = 256;

/// For one entry and a search in another row.
constexpr double cycles_to_inspect = 10;

/// The first row for which `is_faulty` holds.
template <class Predicate>
std::optional<Index> find_row(const RowPattern& a, sparse::Job& job, const Predicate& is_faulty) {
  if (a.size == 0) return std::nullopt;
  std::atomic<Index> first = a.size;
  const double cycles = cycles_to_inspect * static_cast<double>(a.entries()) / a.size;
  job.for_ranges(a.size, cycles, [&](Index row, Index end) {
    while (row < end && !is_faulty(row)) ++row;
    Index known = first;
    while (row < end && row < known && !first.compare_exchange_weak(known, row)) continue;
  });
  return first < a.size ? std::optional<Index>(first) : std::nullopt;
}

std::string shown(double x) { return fmt::format("{}", x); }
std::string shown(Complex x) { return fmt::format("{}{:+}i", x.real(), x.imag()); }

/// "lower" or "upper" if the other triangle has no entry.
std::optional<std::string_view> only_triangle(const RowPattern& a) {
  bool lower = false;
  bool upper = false;
  for (Index i = 0; i < a.size; ++i) {
    lower = lower || a.columns[a.offsets[i]] < i;
    upper = upper || a.columns[a.offsets[i + 1] - 1] > i;
  }
  if (lower == upper) return std::nullopt;
  return lower ? "lower" : "upper";
}

/// The matrix is Hermitian, and its diagonal is positive.
template <class T>
std::optional<Fault> find_nonpositive_minor(const Rows<T>& a, sparse::Job& job) {
  constexpr double rounding = 8 * epsilon;
  std::vector<double> scales(a.size);
  job.for_ranges(a.size, 4 * cycles_to_inspect, [&](Index i, Index end) {
    for (; i < end; ++i) scales[i] = 1 / std::sqrt(std::real(a.at(i, i)));
  });
  // Under these scales the diagonal is 1.
  const auto minor_at = [&](Index i, Index k) {
    return 1 - std::norm(a.values[k] * scales[i] * scales[a.columns[k]]);
  };
  const auto first_faulty = [&](Index i) {
    Index k = a.offsets[i];
    while (a.columns[k] < i && minor_at(i, k) > rounding) ++k;
    return k;
  };
  const auto row = find_row(a, job, [&](Index i) { return a.columns[first_faulty(i)] < i; });
  if (!row) return std::nullopt;
  const Index k = first_faulty(*row);
  const bool is_zero = minor_at(*row, k) >= -rounding;
  return Fault(is_zero ? Status::singular : Status::indefinite,
               fmt::format("the matrix is {}, not positive definite: rows and columns {} and {} "
                           "have a determinant that is {}",
                           is_zero ? "singular or indefinite" : "indefinite", a.columns[k], *row,
                           is_zero ? "zero" : "negative"));
}

}  // namespace

template <class T>
double row_maximum(const Rows<T>& a, Index row) {
  double largest = 0;
  for (Index k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
    largest = std::max(largest, magnitude(a.values[k]));
  }
  return largest;
}

template <class T>
void check_values(const Rows<T>& a, sparse::Job& job) {
  const auto first_not_finite = [&](Index i) {
    Index k = a.offsets[i];
    while (k < a.offsets[i + 1] && is_finite(a.values[k])) ++k;
    return k;
  };
  const std::optional<Index> row = find_row(a, job, [&](Index i) {
    return first_not_finite(i) < a.offsets[i + 1] || row_maximum(a, i) == 0;
  });
  if (!row) return;
  const Index k = first_not_finite(*row);
  if (k == a.offsets[*row + 1]) {
    throw Fault(Status::singular, fmt::format("the matrix is singular: row {} is zero", *row));
  }
  throw Fault(Status::not_finite, fmt::format("the matrix is not finite: element ({}, {}) is {}",
                                              *row, a.columns[k], shown(a.values[k])));
}

double asymmetry_tolerance(DType stored) {
  const bool single = stored == DType::float32 || stored == DType::complex64;
  return assembly_ulps * (single ? std::numeric_limits<float>::epsilon() : epsilon);
}

template <class T>
std::optional<Fault> find_asymmetry(const Rows<T>& a, DType stored, std::string_view remedy,
                                    sparse::Job& job) {
  const double tolerance = asymmetry_tolerance(stored);
  // An element may be all that is left of terms as large as the diagonal's.
  const auto scale = [&](Index i) {
    const double diagonal = magnitude(a.at(i, i));
    return std::sqrt(diagonal > 0 ? diagonal : row_maximum(a, i));
  };
  const auto first_unequal = [&](Index i) -> std::optional<Index> {
    for (Index k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      const Index j = a.columns[k];
      const double gap = magnitude(a.values[k] - conjugated(a.at(j, i)));
      if (gap > tolerance * magnitude(a.values[k]) && gap > tolerance * scale(i) * scale(j))
        return j;
    }
    return std::nullopt;
  };
  const auto row = find_row(a, job, [&](Index i) { return first_unequal(i).has_value(); });
  if (!row) return std::nullopt;
  const Index i = *row;
  const Index j = *first_unequal(i);
  std::string message =
      fmt::format("the matrix is not {}: element ({}, {}) is {}",
                  is_complex(stored) ? "Hermitian" : "symmetric", i, j, shown(a.at(i, j)));
  if (i != j) message += fmt::format(", but element ({}, {}) is {}", j, i, shown(a.at(j, i)));
  if (const auto triangle = only_triangle(a); triangle && i != j) {
    message += fmt::format(". Only its {} triangle is stored: {}", *triangle, remedy);
  }
  return Fault(Status::not_hermitian, message);
}

template <class T>
std::optional<Fault> find_nonpositive_diagonal(const Rows<T>& a, sparse::Job& job) {
  const auto row = find_row(a, job, [&](Index i) { return std::real(a.at(i, i)) <= 0; });
  if (!row) return std::nullopt;
  return Fault(Status::indefinite,
               fmt::format("the matrix is indefinite or negative definite, not positive definite: "
                           "element ({0}, {0}) is {1}",
                           *row, std::real(a.at(*row, *row))));
}

template <class T>
void check_cholesky_input(const Rows<T>& a, DType stored, sparse::Job& job) {
  std::optional<Fault> fault = find_asymmetry(a, stored, "add the other one", job);
  if (!fault) fault = find_nonpositive_diagonal(a, job);
  if (!fault) fault = find_nonpositive_minor(a, job);
  if (fault) throw Fault(*fault);
}

bool has_cholesky_pattern(const RowPattern& a, sparse::Job& job) {
  return !find_row(a, job, [&](Index i) {
    return a.find(i, i) < 0 || std::any_of(
                                   a.columns + a.offsets[i], a.columns + a.offsets[i + 1],
                                   [&](Index j) { return a.find(j, i) < 0; });
  });
}

template double row_maximum(const Rows<double>&, Index);
template double row_maximum(const Rows<Complex>&, Index);
template void check_values(const Rows<double>&, sparse::Job&);
template void check_values(const Rows<Complex>&, sparse::Job&);
template std::optional<Fault> find_asymmetry(const Rows<double>&, DType, std::string_view,
                                             sparse::Job&);
template std::optional<Fault> find_asymmetry(const Rows<Complex>&, DType, std::string_view,
                                             sparse::Job&);
template std::optional<Fault> find_nonpositive_diagonal(const Rows<double>&, sparse::Job&);
template std::optional<Fault> find_nonpositive_diagonal(const Rows<Complex>&, sparse::Job&);
template void check_cholesky_input(const Rows<double>&, DType, sparse::Job&);
template void check_cholesky_input(const Rows<Complex>&, DType, sparse::Job&);

}  // namespace ricci::linalg::solvers
