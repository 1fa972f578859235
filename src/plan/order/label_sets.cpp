#include "plan/order/label_sets.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

#include "core/rounding.hpp"

namespace ricci {
namespace {

/// How far a label's bits may be from its true weight. Trees are scored exactly afterwards.
constexpr double weight_tolerance = 0.03;

/// The most bits that the lightest label may get, in search of a unit that suits all.
constexpr int most_subdivisions = 5;

}  // namespace

ListSets::ListSets(std::span<const double> bits, int count)
    : lists_(count), marks_(bits.size()), scratch_(bits.size() + 1) {
  for (std::size_t label = 0; label < bits.size(); ++label) {
    marks_[label].weight = static_cast<Log>(std::lround(bits[label] * one_bit));
  }
}

void ListSets::assign(int set, std::span<const int> labels) {
  lists_[set].assign(labels.begin(), labels.end());
}

void ListSets::assign_middle(int set, Quartet q) {
  const std::uint64_t stamp = stamp_ += 2;
  for (const int source : {q.a, q.b}) {
    for (const int label : lists_[source]) marks_[label].stamp = stamp;
  }
  std::size_t count = 0;
  for (const int source : {q.c, q.d}) {
    for (const int label : lists_[source]) {
      scratch_[count] = label;
      count += std::exchange(marks_[label].stamp, 0) == stamp ? 1 : 0;
    }
  }
  assign(set, std::span(scratch_).first(count));
  work_ += 30 + (3 * count);
}

std::optional<BitLayout> BitLayout::of(std::span<const double> bits, int most_words) {
  double lightest = 64;
  for (const double weight : bits) {
    if (weight > 0) lightest = std::min(lightest, weight);
  }
  for (int parts = 1; parts <= most_subdivisions; ++parts) {
    const double unit = lightest / parts;
    BitLayout layout{{0}, static_cast<Log>(std::lround(unit * one_bit))};
    layout.starts.reserve(bits.size() + 1);
    for (const double weight : bits) {
      const int count = static_cast<int>(std::lround(weight / unit));
      if (std::abs((count * unit) - weight) > weight_tolerance * weight) break;
      layout.starts.push_back(layout.starts.back() + count);
      if (layout.words() > most_words) return {};
    }
    if (layout.starts.size() > bits.size()) return layout;
  }
  return {};
}

WordSets::WordSets(BitLayout layout, int count, int alignment)
    : layout_(std::move(layout)),
      width_(round_up(layout_.words(), alignment)),
      storage_((count * width_) + alignment) {
  void* start = storage_.data();
  std::size_t room = storage_.size() * sizeof(std::uint64_t);
  words_ =
      static_cast<std::uint64_t*>(std::align(alignment * sizeof(std::uint64_t), 0, start, room));
}

void WordSets::assign(int set, std::span<const int> labels) {
  std::fill_n(at(set), width_, 0);
  for (const int label : labels) {
    for (int bit = layout_.starts[label]; bit < layout_.starts[label + 1]; ++bit) {
      at(set)[bit / 64] |= std::uint64_t{1} << (bit % 64);
    }
  }
}

}  // namespace ricci
