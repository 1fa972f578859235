#include "linalg/solvers/elimination.hpp"

#include <numeric>

#include "linalg/solvers/numbers.hpp"
#include "linalg/solvers/watched.hpp"

namespace ricci::linalg::solvers {
namespace {

/// AMD's order is good only as long as the pivots stay on the diagonal. COLAMD's allows for any.
constexpr double pivot_threshold_for_amd = 0.1;

/// The pattern with its rows and columns in `order`, or only the upper triangle of that.
ColumnPattern reordered(const RowPattern& a, const std::vector<Index>& order, bool upper,
                        std::vector<Index>& sources) {
  std::vector<Index> place(order.size());
  for (Index i = 0; i < a.size; ++i) place[order[i]] = i;
  const auto for_each_entry = [&](const auto& visit) {
    for (Index row = 0; row < a.size; ++row) {
      for (Index k = a.offsets[order[row]]; k < a.offsets[order[row] + 1]; ++k) {
        const Index column = place[a.columns[k]];
        if (!upper || row <= column) visit(row, column, k);
      }
    }
  };
  ColumnPattern pattern = {std::vector<Index>(order.size() + 1), {}};
  for_each_entry([&](Index /*row*/, Index column, Index /*k*/) { ++pattern.offsets[column + 1]; });
  std::partial_sum(pattern.offsets.begin(), pattern.offsets.end(), pattern.offsets.begin());
  pattern.rows.resize(pattern.offsets.back());
  sources.resize(pattern.rows.size());
  std::vector<Index> next = pattern.offsets;
  for_each_entry([&](Index row, Index column, Index k) {
    pattern.rows[next[column]] = row;
    sources[next[column]++] = k;
  });
  return pattern;
}

}  // namespace

template <class T>
std::shared_ptr<Elimination<T>> analyze_pattern(const RowPattern& pattern, Factorization method,
                                                Ordering ordering, Progress& progress) {
  const bool is_lu = method == Factorization::lu;
  if (ordering == Ordering::automatic) ordering = is_lu ? Ordering::colamd : Ordering::amd;
  auto made = std::make_shared<Elimination<T>>();
  made->method = method;
  // Eigen divides by the order of the matrix.
  if (pattern.size == 0) return made;
  run_watched(pattern.entries(), progress, [=] {
    made->order.resize(pattern.size);
    std::iota(made->order.begin(), made->order.end(), 0);
    if (ordering != Ordering::natural) {
      made->order =
          fill_reducing_order(reordered(pattern, made->order, false, made->sources), ordering);
    }
    const ColumnPattern columns = reordered(pattern, made->order, !is_lu, made->sources);
    made->factors =
        is_lu ? make_lu<T>(columns, ordering == Ordering::amd ? pivot_threshold_for_amd : 1)
              : make_cholesky<T>(columns, method);
  });
  return made;
}

template std::shared_ptr<Elimination<double>> analyze_pattern(const RowPattern&, Factorization,
                                                              Ordering, Progress&);
template std::shared_ptr<Elimination<Complex>> analyze_pattern(const RowPattern&, Factorization,
                                                               Ordering, Progress&);

}  // namespace ricci::linalg::solvers
