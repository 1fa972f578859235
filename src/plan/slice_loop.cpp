#include "plan/slice_loop.hpp"

#include <algorithm>
#include <cmath>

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
  const Index rounds = ((slices.end - 1) / period) - (slices.begin / period) + 1;
  if (section <= depth()) return static_cast<double>(rounds);
  const auto terms = static_cast<double>(std::min(period, slices.end - slices.begin));
  return static_cast<double>(rounds) *
         std::ceil(terms / std::pow(static_cast<double>(block), section - depth()));
}

bool SliceLoop::run_blanks(Range slices, Body& body) const {
  const Index terms = slices_within(output_cuts);
  const Range before{0, slices.begin / terms};
  const Range after{((slices.end - 1) / terms) + 1, pieces.count() / terms};
  Position position{};
  for (const auto [begin, end] : {before, after}) {
    for (Index piece = begin; piece < end; ++piece) {
      pieces.locate(piece * terms, position.pieces);
      if (!body.run(blank(), position)) return false;
    }
  }
  return true;
}

void SliceLoop::walk(Range slices, bool blanks, Body& body) const {
  if (blanks && !run_blanks(slices, body)) return;
  std::array<Index, max_depth> counts{};
  std::ranges::transform(pieces.cuts(), counts.begin(), &Pieces::Cut::count);
  Position position{};
  pieces.locate(slices.begin, position.pieces);
  // The terms in each accumulator, and then in the result.
  std::array<Index, max_depth + 1> terms{};

  for (int level = 0; slices.begin < slices.end;) {
    position.continues = terms[0]++ > 0;
    for (; level <= depth(); ++level) {
      if (!body.run(level, position)) return;
    }
    // The innermost loop that has another round.
    int moving = depth() - 1;
    while (moving >= 0 && position.pieces[moving] + 1 == counts[moving]) --moving;
    const bool sum_ends = ++slices.begin == slices.end || moving < output_cuts;
    for (int i = 0; i < accumulators && (sum_ends || terms[i] == block); ++i) {
      terms[i] = 0;
      position.continues = terms[i + 1]++ > 0;
      if (!body.run(carry(i), position)) return;
    }
    if (sum_ends) terms[accumulators] = 0;
    if (moving < 0) break;
    ++position.pieces[moving];
    level = moving + 1;
    std::fill(position.pieces.begin() + level, position.pieces.begin() + depth(), 0);
  }
  body.run(epilogue(), position);
}

}  // namespace ricci
