#include "linalg/solvers/scaling.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "linalg/solvers/numbers.hpp"

namespace ricci::linalg::solvers {
namespace {

/// A sweep halves the error in the exponents, which have 11 bits.
constexpr int balancing_sweeps = 24;

constexpr int no_exponent = std::numeric_limits<std::int16_t>::min();

/// The exponents of a matrix's elements, which are all that a scaling depends on.
class Exponents {
 public:
  template <class T>
  explicit Exponents(const Rows<T>& a) : pattern_(a), values_(a.entries()) {
    for (Index k = 0; k < a.entries(); ++k) {
      const double size = magnitude(a.values[k]);
      values_[k] = static_cast<std::int16_t>(size == 0 ? no_exponent : std::ilogb(size));
    }
  }

  /// Calls `visit(row, column, exponent)` for each element that is not zero.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (Index i = 0; i < pattern_.size; ++i) {
      for (Index k = pattern_.offsets[i]; k < pattern_.offsets[i + 1]; ++k) {
        if (values_[k] != no_exponent) visit(i, pattern_.columns[k], int{values_[k]});
      }
    }
  }

  /// The largest exponent in each row or column of the scaled matrix, and 0 where there is none.
  std::vector<int> largest(const Scaling& scaling, bool of_rows) const {
    std::vector<int> found(pattern_.size, no_exponent);
    for_each([&](Index i, Index j, int exponent) {
      int& top = found[of_rows ? i : j];
      top = std::max(top, exponent + scaling.rows[i] + scaling.columns[j]);
    });
    std::ranges::replace(found, no_exponent, 0);
    return found;
  }

 private:
  const RowPattern& pattern_;
  std::vector<std::int16_t> values_;
};

void balance_symmetrically(const Exponents& exponents, Scaling& scaling) {
  bool changed = true;
  for (int sweep = 0; changed && sweep < balancing_sweeps; ++sweep) {
    const std::vector<int> largest = exponents.largest(scaling, true);
    changed = false;
    for (std::size_t i = 0; i < largest.size(); ++i) {
      scaling.rows[i] -= largest[i] / 2;
      changed = changed || largest[i] / 2 != 0;
    }
    scaling.columns = scaling.rows;
  }
}

/// Least squares on the exponents, by turns for the rows and for the columns.
void balance_geometrically(const Exponents& exponents, Scaling& scaling) {
  const std::size_t size = scaling.rows.size();
  std::vector<double> rows(size);
  std::vector<double> columns(size);
  for (int half = 0; half < 4 * balancing_sweeps; ++half) {
    const bool of_rows = half % 2 == 0;
    std::vector<double> sums(size);
    std::vector<double> counts(size);
    exponents.for_each([&](Index i, Index j, int exponent) {
      sums[of_rows ? i : j] += exponent + (of_rows ? columns[j] : rows[i]);
      ++counts[of_rows ? i : j];
    });
    for (std::size_t i = 0; i < size; ++i) {
      (of_rows ? rows : columns)[i] = -sums[i] / std::max(counts[i], 1.0);
    }
  }
  for (std::size_t i = 0; i < size; ++i) {
    scaling.rows[i] = static_cast<int>(std::lround(rows[i]));
    scaling.columns[i] = static_cast<int>(std::lround(columns[i]));
  }
}

}  // namespace

template <class T>
Scaling balance(const Rows<T>& a, Balance how) {
  const Exponents exponents(a);
  Scaling scaling = {std::vector<int>(a.size), std::vector<int>(a.size)};
  if (how == Balance::symmetric) {
    balance_symmetrically(exponents, scaling);
    return scaling;
  }
  if (how == Balance::geometric) balance_geometrically(exponents, scaling);
  for (const bool of_rows : {true, false}) {
    const std::vector<int> largest = exponents.largest(scaling, of_rows);
    for (Index i = 0; i < a.size; ++i) (of_rows ? scaling.rows : scaling.columns)[i] -= largest[i];
  }
  return scaling;
}

template <class T>
Rows<T> scaled(const Rows<T>& a, const Scaling& scaling) {
  SparseTensor copy = a.tensor;
  const std::span<T> values = copy.write_values<T>();
  for (Index i = 0; i < a.size; ++i) {
    for (Index k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      values[k] = times_two_to(values[k], scaling.rows[i] + scaling.columns[a.columns[k]]);
    }
  }
  return Rows<T>(std::move(copy));
}

template Scaling balance(const Rows<double>&, Balance);
template Scaling balance(const Rows<Complex>&, Balance);
template Rows<double> scaled(const Rows<double>&, const Scaling&);
template Rows<Complex> scaled(const Rows<Complex>&, const Scaling&);

}  // namespace ricci::linalg::solvers
