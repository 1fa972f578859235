#include "linalg/thin_svd.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include <ricci/core/error.hpp>
#include <ricci/core/operators.hpp>

#include "linalg/batch.hpp"

namespace ricci::decompositions {
namespace {

/// Divide and conquer counts a workspace of over `5 * rank^2` in 32 bits.
constexpr Index max_full_rank = 20'000;

enum class Outcome : std::uint8_t { unconverged, not_finite, done };

/// What the documentation of `gesdd` asks for, which is enough for `gesvd` too. Past about twice as
/// many rows as columns it starts with a QR decomposition, and further rows need no more.
WorkCounts svd_work(detail::LapackRoutine routine, const BatchShape& shape) {
  const Index rank = shape.full_rank;
  const Index rows = std::min(shape.rows, 2 * rank);
  const Index real = rank * std::max((5 * rank) + 7, (2 * rows) + (2 * rank) + 1);
  return {query_work(routine, shape), kind_of(shape.dtype) == Kind::complex ? real : 0, 8 * rank};
}

}  // namespace

BatchShape tall_shape(const Split& split, DType operand) {
  // For a square matrix, this choice leaves LAPACK's factors in the results' usual order.
  const int row_side = split.size_of(split.own[0]) > split.size_of(split.own[1]) ? 0 : 1;
  const BatchShape shape(split, operand, row_side);
  if (shape.count > 0 && shape.full_rank > max_full_rank) {
    split.refuse(
        fmt::format("a matrix of {} x {} is past LAPACK's limit of {} on the shorter side",
                    split.size_of(split.own[0]), split.size_of(split.own[1]), max_full_rank),
        split.factor_places);
  }
  return shape;
}

void check_svd_memory(const BatchShape& shape, Index kept) {
  if (shape.count == 0) return;
  const Index vectors = shape.full_rank + kept;
  shape.check_memory((shape.rows * shape.columns) + (vectors * (shape.rows + shape.columns)),
                     4 * shape.full_rank * shape.full_rank);
}

ThinSvd::ThinSvd(const detail::Lapack& lapack, const BatchShape& shape, const Split& split,
                 const Operand& x, const Context& context)
    : a(shape, shape.rows, shape.columns, shape.dtype, context),
      u(shape, shape.rows, shape.full_rank, shape.dtype, context),
      s(shape, shape.full_rank, 1, real_dtype(shape.dtype), context),
      vh(shape, shape.full_rank, shape.columns, shape.dtype, context) {
  std::vector<Outcome> outcomes(shape.count, Outcome::unconverged);
  const auto first_failure = [&] { return std::ranges::min_element(outcomes); };

  // Divide and conquer is several times faster, but on rare matrices it does not converge, or
  // gives NaN. By then it has overwritten them, so QR iteration starts from the operand again.
  for (const auto routine : {lapack[shape.dtype].gesdd, lapack[shape.dtype].gesvd}) {
    gather(a, shape, split, x, context);
    if (shape.count == 0) return;
    const auto factorize = [&](Index matrix, detail::LapackCall call) {
      if (outcomes[matrix] == Outcome::done) return;
      call.a = a.at(matrix);
      call.u = u.at(matrix);
      call.values = s.at(matrix);
      call.vh = vh.at(matrix);
      if (routine(call) != 0) {
        outcomes[matrix] = Outcome::unconverged;
      } else {
        const bool finite = s.is_finite(matrix) && u.is_finite(matrix) && vh.is_finite(matrix);
        outcomes[matrix] = finite ? Outcome::done : Outcome::not_finite;
      }
    };
    for_each_matrix(shape, svd_work(routine, shape), context, factorize);
    if (*first_failure() == Outcome::done) return;
  }

  const auto failure = first_failure();
  const std::string where =
      shape.count > 1 ? fmt::format(" in matrix {} of the batch", failure - outcomes.begin()) : "";
  if (*failure == Outcome::not_finite) {
    throw Error(fmt::format("the singular values overflow {}{}; scale the operand down",
                            name_of(real_dtype(shape.dtype)), where));
  }
  throw Error(fmt::format("neither divide and conquer nor QR iteration converged{}", where));
}

}  // namespace ricci::decompositions
