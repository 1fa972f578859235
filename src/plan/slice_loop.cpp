#include "plan/slice_loop.hpp"

#include <algorithm>
#include <cmath>

#include "core/rounding.hpp"

namespace ricci {

Index SliceLoop::slices_within(int level) const {
  Index slices = 1;
  for (const Pieces::Cut& cut : pieces.cuts().subspan(level)) slices *= cut.count();
  return slices;
}

double SliceLoop::runs(int section, Range slices) const {
  if (section == epilogue()) return 1;
  if (section == blank()) return 0;
  const Index period = slices_within(section <= depth() ? section : output_cuts);
  const Index rounds = divide_up(slices.end, period) - (slices.begin / period);
  if (section <= depth()) return static_cast<double>(rounds);
  const auto sum = static_cast<double>(std::min(period, slices.end - slices.begin));
  const double carries = std::ceil(sum / std::pow(static_cast<double>(block), section - depth()));
  const double gathers = std::min<double>(sum, lanes.count) - 1;
  return static_cast<double>(rounds) * (section == gather() ? gathers : carries);
}

int SliceLoop::level_between(Index from, Index to) const {
  int level = depth();
  for (; level > 1; --level) {
    from /= pieces.cuts()[level - 1].count();
    to /= pieces.cuts()[level - 1].count();
    if (from == to) break;
  }
  return level;
}

bool SliceLoop::run_blanks(Range slices, Body& body) const {
  const Index period = terms();
  const Range before{0, pieces_of(slices).begin};
  const Range after{pieces_of(slices).end, pieces.count() / period};
  Position position{};
  for (const auto [begin, end] : {before, after}) {
    for (Index piece = begin; piece < end; ++piece) {
      pieces.locate(piece * period, position.pieces);
      if (!body.run(blank(), position)) return false;
    }
  }
  return true;
}

bool SliceLoop::walk(Range slices, int level, Body& body) const {
  const int carries = accumulators - (lanes.split_sums ? 1 : 0);
  std::array<Index, max_depth> counts{};
  std::ranges::transform(pieces.cuts(), counts.begin(), &Pieces::Cut::count);
  Position position{};
  pieces.locate(slices.begin, position.pieces);
  // The terms in each accumulator, and then in the result.
  std::array<Index, max_depth + 1> added{};

  while (slices.begin < slices.end) {
    position.continues = added[0]++ > 0;
    for (; level <= depth(); ++level) {
      if (!body.run(level, position)) return false;
    }
    // The innermost loop that has another round.
    int moving = depth() - 1;
    while (moving >= 0 && position.pieces[moving] + 1 == counts[moving]) --moving;
    const bool sum_ends = ++slices.begin == slices.end || moving < output_cuts;
    for (int i = 0; i < carries && (sum_ends || added[i] == block); ++i) {
      added[i] = 0;
      position.continues = added[i + 1]++ > 0;
      if (!body.run(carry(i), position)) return false;
    }
    if (sum_ends) added[carries] = 0;
    if (moving < 0) break;
    ++position.pieces[moving];
    level = moving + 1;
    std::fill(position.pieces.begin() + level, position.pieces.begin() + depth(), 0);
  }
  return true;
}

}  // namespace ricci
