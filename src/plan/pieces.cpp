#include "plan/pieces.hpp"

#include <algorithm>

namespace ricci {

int Pieces::find(int label) const {
  const Cut* const cut = std::ranges::find(cuts_, label, &Cut::label);
  return cut == cuts_.end() ? -1 : static_cast<int>(cut - cuts_.begin());
}

Index Pieces::length(int label, Index extent) const {
  const int cut = find(label);
  return cut < 0 ? extent : cuts_[cut].length;
}

void Pieces::halve(int label, Index extent) {
  if (find(label) < 0) add({label, extent, extent});
  Index& length = cuts_[find(label)].length;
  length = (length + 1) / 2;
}

Index Pieces::count() const {
  Index count = 1;
  for (const Cut& cut : cuts_) count *= cut.count();
  return count;
}

void Pieces::locate(Index number, std::span<Index> position) const {
  for (std::size_t i = cuts_.size(); i-- > 0;) {
    position[i] = number % cuts_[i].count();
    number /= cuts_[i].count();
  }
}

SmallVector<Range> Pieces::box(const LabelledStep& step, Index number) const {
  SmallVector<Index> position(cuts_.size());
  locate(number, position);
  SmallVector<Range> ranges;
  for (std::size_t i = 0; i < step.labels.size(); ++i) {
    const int cut = find(step.labels[i]);
    ranges.push_back(cut < 0 ? Range{0, step.step.extents[i]} : cuts_[cut].range(position[cut]));
  }
  return ranges;
}

}  // namespace ricci
