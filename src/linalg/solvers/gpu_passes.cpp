#include "linalg/solvers/gpu_passes.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/rounding.hpp"

namespace ricci::linalg::solvers {
namespace {

/// Enough threads to keep the memory of a large GPU busy.
constexpr Index most_lanes = Index{1} << 17;
/// The shares that one thread folds, and the most of a term that the host does.
constexpr Index folded_at_once = 32;
constexpr Index most_fetched = 128;

}  // namespace

void GpuTile::note(const Update& update) const {
  if (pass_.update_count == device::pass::Vectors::most_updates) {
    throw std::logic_error("a pass has too many updates");
  }
  pass_.updates[pass_.update_count++] = update;
}

std::array<Complex, 3> run_on_gpu(device::pass::Vectors pass, sparse::GpuJob& job) {
  using device::Number;
  const auto numbers = [](const sparse::Block& block) {
    return reinterpret_cast<Number*>(block.get());
  };
  const Index terms =
      std::ranges::count_if(pass.terms, [](const auto& term) { return term.x != nullptr; });
  if (terms == 0 || pass.size == 0) {
    pass.lanes = pass.size;
    job.run(pass, pass.lanes);
    return {};
  }
  Index lanes = pass.lanes = std::min(pass.size, most_lanes);
  sparse::Block shares = job.allocate(terms * lanes, sizeof(Number));
  pass.sums = numbers(shares);
  job.run(pass, lanes);

  const bool takes_largest = pass.terms[0].y == nullptr;
  while (lanes > most_fetched) {
    const Index fewer = divide_up(lanes, folded_at_once);
    const sparse::Block folded = job.allocate(terms * fewer, sizeof(Number));
    job.run(device::pass::Fold{numbers(shares), lanes, numbers(folded), fewer, takes_largest},
            terms * fewer);
    shares = folded;
    lanes = fewer;
  }
  std::array<Number, 3 * most_fetched> fetched;
  job.download(fetched.data(), shares.get(), terms * lanes * Index{sizeof(Number)});
  std::array<Number, 3> sums;
  const device::pass::Fold last = {fetched.data(), lanes, sums.data(), 1, takes_largest};
  std::array<Complex, 3> result = {};
  for (Index t = 0; t < terms; ++t) {
    last(t);
    result[t] = {sums[t].real, sums[t].imag};
  }
  return result;
}

}  // namespace ricci::linalg::solvers
