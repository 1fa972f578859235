#include "core/overlap.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <optional>

#include "core/rounding.hpp"

namespace ricci {
namespace {

/// The values that one search may try: about a millisecond.
constexpr int work_limit = 1 << 16;

/// Any of 0, `stride`, ..., `count * stride`.
struct Term {
  Index stride;
  Index count;
};
using Terms = SmallVector<Term, 2 * max_rank>;

void add_axes(const Layout& layout, Terms& terms) {
  for (std::size_t axis = 0; axis < layout.extents.size(); ++axis) {
    if (layout.extents[axis] < 2) continue;
    terms.push_back({std::abs(layout.byte_strides[axis]), layout.extents[axis] - 1});
  }
}

/// Decides whether some choice of terms sums into an interval, by branch and bound from the longest
/// stride down. Slices of one array leave one or two values to try for each term.
class SumSearch {
 public:
  explicit SumSearch(Terms terms) {
    std::ranges::sort(terms, {}, &Term::stride);
    for (const Term& term : terms) {
      if (term.stride == 0 || term.count == 0) continue;
      Level level{term, term.stride * term.count, term.stride};
      if (!levels_.empty()) {
        Level& below = levels_.back();
        const Index ratio = term.stride / below.term.stride;
        if (term.stride % below.term.stride == 0 && ratio <= below.term.count + 1) {
          // Together the two reach every multiple of the shorter stride.
          below.term.count += ratio * term.count;
          below.reach += level.reach;
          continue;
        }
        level.reach += below.reach;
        level.divisor = std::gcd(level.divisor, below.divisor);
      }
      levels_.push_back(level);
    }
  }

  bool may_reach(Index low, Index high) { return search(levels_.size(), low, high); }

 private:
  struct Level {
    Term term;
    /// The greatest sum of this term and those below, and a divisor of all their sums.
    Index reach;
    Index divisor;
  };

  bool search(std::size_t depth, Index low, Index high) {
    if (high < 0) return false;
    if (low <= 0) return true;
    if (depth == 0) return false;
    const Level& level = levels_[depth - 1];
    if (low > level.reach || high - (high % level.divisor) < low) return false;

    const auto [stride, count] = level.term;
    const Index shortfall = std::max<Index>(low - (level.reach - (stride * count)), 0);
    const Index last = std::min(count, high / stride);
    for (Index times = divide_up(shortfall, stride); times <= last; ++times) {
      if (++work_ > work_limit) return true;
      if (search(depth - 1, low - (times * stride), high - (times * stride))) return true;
    }
    return false;
  }

  SmallVector<Level, 2 * max_rank> levels_;
  int work_ = 0;
};

}  // namespace

bool overlap(const void* a, const Layout& a_layout, const void* b, const Layout& b_layout) {
  const std::optional<ByteRange> a_range = byte_range(a_layout);
  const std::optional<ByteRange> b_range = byte_range(b_layout);
  if (!a_range || !b_range) return true;
  if (!ranges_meet(a, *a_range, b, *b_range)) return false;

  // Walk up from the first byte of a and down from the last byte of b: they meet if the strides
  // taken sum to the distance between the two, less the bytes passed inside the two elements.
  Terms terms;
  add_axes(a_layout, terms);
  add_axes(b_layout, terms);
  const auto offset =
      static_cast<Index>(reinterpret_cast<std::uintptr_t>(b) - reinterpret_cast<std::uintptr_t>(a));
  const Index distance = offset + b_range->end - 1 - a_range->begin;
  const Index inside = size_of(a_layout.dtype) + size_of(b_layout.dtype) - 2;
  return SumSearch(terms).may_reach(distance - inside, distance);
}

bool overlaps_itself(const Layout& layout) {
  const std::optional<ByteRange> range = byte_range(layout);
  if (!range) return true;
  if (range->empty()) return false;
  Terms axes;
  add_axes(layout, axes);
  std::ranges::sort(axes, {}, &Term::stride);

  // Two indices collide if they lie less than an element apart. On the slowest axis where they
  // differ, let the difference be positive; on each faster one it runs from -count to count.
  const Index inside = size_of(layout.dtype) - 1;
  Terms faster;
  Index reach = 0;
  for (const auto [stride, count] : axes) {
    if (stride <= reach + inside) {
      Terms terms = faster;
      terms.push_back({stride, count - 1});
      if (SumSearch(terms).may_reach(reach - stride - inside, reach - stride + inside)) return true;
    }
    faster.push_back({stride, 2 * count});
    reach += stride * count;
  }
  return false;
}

}  // namespace ricci
