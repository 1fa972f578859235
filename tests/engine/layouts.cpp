#include "layouts.hpp"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

namespace ricci::test {

Layout random_layout(DType dtype, const AxisValues& extents, Oddity oddity, Random& random) {
  const Index size = size_of(dtype);
  std::vector<std::size_t> fastest_first(extents.size());
  std::iota(fastest_first.rbegin(), fastest_first.rend(), 0);
  if (oddity >= Oddity::permuted && random.chance(0.7)) random.shuffle(fastest_first);

  // About one axis has each allowed feature. Elements overlap whole or not at all, since parts of
  // two numbers would make a third of any size.
  const double rate = 1 / static_cast<double>(extents.size() + 1);
  const auto draws = [&](Oddity least) { return oddity >= least && random.chance(rate); };
  const bool overlaps = oddity == Oddity::overlapping;

  Layout layout{dtype, extents, AxisValues(extents.size())};
  Index next = size;
  for (const std::size_t axis : fastest_first) {
    Index stride = next;
    if (draws(Oddity::strided)) {
      stride += random.chance(0.4) ? stride : size * random.between(1, 3);
    }
    if (!overlaps && draws(Oddity::unaligned)) stride += random.between(1, size);
    if (draws(Oddity::overlapping)) stride = size * random.pick<Index>({0, 0, 0, 1, 1, 3});
    next = std::max(next, stride * extents[axis]);
    if (draws(Oddity::strided)) stride = -stride;
    if (extents[axis] == 1 && oddity >= Oddity::strided) stride = random.between(-40, 40);
    layout.byte_strides[axis] = stride;
  }
  return layout;
}

Placement random_placement(DType dtype, Oddity oddity, Random& random) {
  Placement placement{.at_start = random.chance(0.3)};
  if (random.chance(0.2)) placement.margin = size_of(dtype) * random.between(1, 15);
  if (oddity >= Oddity::unaligned && random.chance(0.6)) placement.margin += random.between(1, 7);
  return placement;
}

void share_memory(Array& first, Array& second, Random& random) {
  const Reach a = reach_of(first.layout);
  const Reach b = reach_of(second.layout);
  const Index shift = size_of(first.layout.dtype) * random.pick<Index>({0, 0, 1, 2, 17});
  const Index bytes = std::max(a.high - a.low, b.high - b.low) + shift;
  const Array pool = allocate(row_major(DType::uint8, {bytes}));
  const bool first_leads = random.chance(0.5);
  first.pages = second.pages = pool.pages;
  first.data = pool.data - a.low + (first_leads ? 0 : shift);
  second.data = pool.data - b.low + (first_leads ? shift : 0);
}

}  // namespace ricci::test
