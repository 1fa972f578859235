#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#if defined(__x86_64__)
#include <immintrin.h>
// The annealer checks that the processor has these before it uses a set that needs them.
#define RICCI_POPCOUNT gnu::target("popcnt")
#define RICCI_VECTOR_POPCOUNT gnu::target("avx512f,avx512vpopcntdq,popcnt")
#else
#define RICCI_POPCOUNT
#endif

// The annealer's label sets, in three forms with one interface. A set is named by a number, and
// weighs the log2 of its tensor's size.

namespace ricci {

/// A log2 in fixed point.
using Log = std::int32_t;
inline constexpr int log_shift = 8;
inline constexpr Log one_bit = 1 << log_shift;

/// The four tensors that meet at two neighbouring merges, the upper one's product among them.
/// `a` and `b` are to be merged first; `c` and `d` are the other two.
struct Quartet {
  int a;
  int b;
  int c;
  int d;
};

struct QuartetWeights {
  /// Of a | b: the multiply-adds of the first merge.
  Log first;
  /// Of c | d. Each label of the second merge is in two of its three tensors, so in one of these.
  Log second;
  /// Of (a | b) & (c | d): the tensor between the two merges.
  Log middle;
};

/// Lists of labels, for any network. Time goes with their length.
class ListSets {
 public:
  ListSets(std::span<const double> bits, int count);

  void assign(int set, std::span<const int> labels);

  QuartetWeights weigh(Quartet q) {
    QuartetWeights weights{};
    const std::uint64_t first = stamp_ += 2;
    const std::uint64_t second = first + 1;
    for (const int set : {q.a, q.b}) {
      for (const int label : lists_[set]) {
        Mark& mark = marks_[label];
        weights.first += mark.stamp == first ? 0 : mark.weight;
        mark.stamp = first;
      }
    }
    for (const int set : {q.c, q.d}) {
      for (const int label : lists_[set]) {
        Mark& mark = marks_[label];
        weights.second += mark.stamp == second ? 0 : mark.weight;
        weights.middle += mark.stamp == first ? mark.weight : 0;
        mark.stamp = second;
      }
    }
    work_ += 30 + lists_[q.a].size() + lists_[q.b].size() + lists_[q.c].size() + lists_[q.d].size();
    return weights;
  }

  /// `set` must be none of the quartet.
  void assign_middle(int set, Quartet q);

  /// The nanoseconds spent since the last call.
  double take_work() { return 1.3 * static_cast<double>(std::exchange(work_, 0)); }

 private:
  struct Mark {
    std::uint64_t stamp = 0;
    Log weight = 0;
  };

  std::vector<std::vector<int>> lists_;
  std::vector<Mark> marks_;
  std::vector<int> scratch_;
  std::uint64_t stamp_ = 0;
  std::size_t work_ = 0;
};

/// How a network's labels map to bits of equal weight: an extent of 8 beside extents of 2 gets
/// three.
struct BitLayout {
  /// Nothing if the extents have no common unit, or lists would be quicker.
  static std::optional<BitLayout> of(std::span<const double> bits, int most_words);

  int words() const { return (starts.back() + 63) / 64; }

  /// Each label's first bit, and then the end.
  std::vector<int> starts;
  Log unit;
};

/// Bit sets, whose weight is a count of bits.
class WordSets {
 public:
  /// `alignment` is in words.
  WordSets(BitLayout layout, int count, int alignment = 1);
  WordSets(const WordSets&) = delete;
  WordSets& operator=(const WordSets&) = delete;

  void assign(int set, std::span<const int> labels);

  [[RICCI_POPCOUNT]] QuartetWeights weigh(Quartet q) {
    const std::uint64_t *a = at(q.a), *b = at(q.b), *c = at(q.c), *d = at(q.d);
    int first = 0;
    int second = 0;
    int middle = 0;
    for (std::size_t i = 0; i < width_; ++i) {
      first += std::popcount(a[i] | b[i]);
      second += std::popcount(c[i] | d[i]);
      middle += std::popcount((a[i] | b[i]) & (c[i] | d[i]));
    }
    ++calls_;
    return {first * layout_.unit, second * layout_.unit, middle * layout_.unit};
  }

  void assign_middle(int set, Quartet q) {
    const std::uint64_t *a = at(q.a), *b = at(q.b), *c = at(q.c), *d = at(q.d);
    std::uint64_t* const target = at(set);
    for (std::size_t i = 0, width = width_; i < width; ++i)
      target[i] = (a[i] | b[i]) & (c[i] | d[i]);
  }

  double take_work() { return take_calls() * (20 + (2 * static_cast<double>(width_))); }

 protected:
  std::uint64_t* at(int set) const { return words_ + (set * width_); }
  std::size_t width() const { return width_; }
  Log unit() const { return layout_.unit; }
  void count_call() { ++calls_; }
  double take_calls() { return std::exchange(calls_, 0); }

 private:
  BitLayout layout_;
  std::size_t width_;
  std::vector<std::uint64_t> storage_;
  std::uint64_t* words_;
  int calls_ = 0;
};

#if defined(__x86_64__)
/// The same with AVX-512's count of bits, which Highway 1.0 reaches only in an optional target.
class VectorSets : public WordSets {
 public:
  static constexpr int lanes = 8;

  VectorSets(BitLayout layout, int count) : WordSets(std::move(layout), count, lanes) {}

  [[RICCI_VECTOR_POPCOUNT]] QuartetWeights weigh(Quartet q) {
    // Each lane holds the three counts side by side, so that one sum over the lanes serves all.
    Vector counts{};
    for (std::size_t i = 0; i < width(); i += lanes) {
      const Vector first = line(q.a, i) | line(q.b, i);
      const Vector second = line(q.c, i) | line(q.d, i);
      counts += _mm512_popcnt_epi64(first) + (_mm512_popcnt_epi64(second) << 20) +
                (_mm512_popcnt_epi64(first & second) << 40);
    }
    counts += __builtin_shufflevector(counts, counts, 4, 5, 6, 7, 0, 1, 2, 3);
    counts += __builtin_shufflevector(counts, counts, 2, 3, 0, 1, 6, 7, 4, 5);
    const std::int64_t sums = counts[0] + counts[1];
    const auto weight = [&](int shift) {
      return static_cast<Log>((sums >> shift) & 0xfffff) * unit();
    };
    count_call();
    return {weight(0), weight(20), weight(40)};
  }

  [[RICCI_VECTOR_POPCOUNT]] void assign_middle(int set, Quartet q) {
    for (std::size_t i = 0, end = width(); i < end; i += lanes) {
      line(set, i) = (line(q.a, i) | line(q.b, i)) & (line(q.c, i) | line(q.d, i));
    }
  }

  double take_work() { return take_calls() * (20 + (0.4 * static_cast<double>(width()))); }

 private:
  using Vector = __m512i;

  Vector& line(int set, std::size_t word) const {
    return *reinterpret_cast<Vector*>(at(set) + word);
  }
};
#endif

}  // namespace ricci
