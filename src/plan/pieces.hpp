#pragma once

#include <algorithm>
#include <span>

#include "core/rounding.hpp"
#include "plan/problem.hpp"
#include "plan/sub_range.hpp"

namespace ricci {

/// Labels that are walked in pieces of a given length, the first one slowest.
class Pieces {
 public:
  struct Cut {
    int label;
    Index extent;
    Index length;

    Index count() const { return divide_up(extent, length); }
    Range range(Index piece) const {
      return {piece * length, (piece * length) + std::min(length, extent - (piece * length))};
    }
  };

  void add(const Cut& cut) { cuts_.push_back(cut); }
  void halve(int label, Index extent);

  std::span<const Cut> cuts() const { return cuts_; }
  /// The position of a label's cut, or -1.
  int find(int label) const;
  Index length(int label, Index extent) const;
  Index count() const;
  /// Writes which piece of each cut makes up piece `number`.
  void locate(Index number, std::span<Index> position) const;
  /// The box of piece `number`. Each sum starts before it continues.
  SmallVector<Range> box(const LabelledStep& step, Index number) const;

 private:
  SmallVector<Cut, 2> cuts_;
};

}  // namespace ricci
