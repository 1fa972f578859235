#include "sparse/interleaving.hpp"
#include "sparse/kernels/kernels.hpp"
#include "sparse/lists.hpp"
#include "sparse/operations.hpp"
#include "sparse/rows.hpp"

namespace ricci::sparse {
namespace {

constexpr double combining_cycles = 1.5;
constexpr double piece_cycles = 4.0 * Interleaving::most_entries;

/// For values on one pattern.
template <class T>
void combine(Merge how, const T* a, const T* b, T* __restrict result, Index count) {
  if (how == Merge::add) {
    for (Index i = 0; i < count; ++i) result[i] = a[i] + b[i];
  } else if (how == Merge::subtract) {
    for (Index i = 0; i < count; ++i) result[i] = a[i] - b[i];
  } else {
    for (Index i = 0; i < count; ++i) result[i] = times(a[i], b[i]);
  }
}

SparseTensor merge_alike(Merge how, const SparseTensor& a, const SparseTensor& b, Job& job) {
  const Storage values = job.allocate(a.entries(), size_of(a.dtype()));
  job.for_ranges(a.entries(), combining_cycles, [&](Index begin, Index end) {
    visit_value(a.dtype(), [&]<class T>(std::type_identity<T>) {
      combine(how, values_of<T>(a) + begin, values_of<T>(b) + begin,
              static_cast<T*>(values.get()) + begin, end - begin);
    });
  });
  return {a.pattern(), a.dtype(), values};
}

/// One operand's share of a piece.
struct Side {
  Index begin;
  Index count;
  const std::uint16_t* targets;
};

struct Sides {
  Sides(const Interleaving& order, Index i)
      : piece(order.pieces.data() + i),
        a{piece[0].a, piece[1].a - piece[0].a, order.a_targets(i)},
        b{piece[0].b, piece[1].b - piece[0].b, order.b_targets(i)} {}

  const Piece* piece;
  Side a;
  Side b;
};

/// Calls `join(result[target], element)` for each of a side's elements. Meanwhile it prefetches for
/// the next piece, whose short passes would each wait for memory on their own.
template <class T, class Join>
void spread(const Side side, const T* array, T* __restrict result, const Join& join) {
  constexpr Index group = 8;
  constexpr std::size_t ahead = Interleaving::most_entries * sizeof(T);
  const T* from = array + side.begin;
  Index i = 0;
  for (; i + group <= side.count; i += group) {
    prefetch_beyond(from + i, ahead);
    prefetch_beyond(result + side.targets[i], ahead);
    for (Index j = 0; j < group; ++j) join(result[side.targets[i + j]], from[i + j]);
  }
  for (; i < side.count; ++i) join(result[side.targets[i]], from[i]);
}

constexpr auto assign = [](auto& target, auto element) { target = element; };

template <class I>
void unite_patterns(const Sides sides, const SparsePattern& a, const SparsePattern& b,
                    const NewPattern& made) {
  const Index base = sides.piece->united;
  for (std::size_t axis = 0; axis < a.extents.size(); ++axis) {
    I* list = made.coordinates<I>(axis);
    if (list == nullptr) continue;
    spread(sides.a, a.coordinates_as<I>(axis), list + base, assign);
    spread(sides.b, b.coordinates_as<I>(axis), list + base, assign);
  }
  if (!a.is_compressed()) return;
  const auto start = [](Side side, I offset) {
    return side.targets[std::min<std::uint64_t>(offset - side.begin, side.count)];
  };
  const I* a_offsets = a.offsets_as<I>();
  const I* b_offsets = b.offsets_as<I>();
  I* offsets = made.offsets<I>();
  if (base == 0) offsets[0] = 0;
  for (Index row = sides.piece[0].row + 1, last = sides.piece[1].row; row <= last; ++row) {
    offsets[row] = static_cast<I>(
        base + std::min(start(sides.a, a_offsets[row]), start(sides.b, b_offsets[row])));
  }
}

template <class T>
void unite_values(Merge how, const Sides sides, const T* a, const T* b, T* __restrict result) {
  // Adding to minus zero, or subtracting from it, changes no bit of a number.
  const T nothing = -T{};
  result += sides.piece->united;
  std::fill_n(result, sides.piece[1].united - sides.piece[0].united, nothing);
  spread(sides.a, a, result, assign);
  if (how == Merge::add) {
    spread(sides.b, b, result, [](T& sum, T term) { sum += term; });
  } else {
    spread(sides.b, b, result, [](T& sum, T term) { sum -= term; });
  }
}

SparseTensor unite(Merge how, const SparseTensor& a, const SparseTensor& b, Job& job) {
  const SparsePattern& left = *a.pattern();
  const SparsePattern& right = *b.pattern();
  const Interleaving order = interleave(left, right, job);
  const Index entries = order.pieces.back().united;
  const NewPattern made(left.format, left.extents, entries, left.wide, job);
  const Storage values = job.allocate(entries, size_of(a.dtype()));
  job.for_ranges(order.piece_count(), piece_cycles, [&](Index i, Index end) {
    for (; i < end; ++i) {
      const Sides sides(order, i);
      (left.wide ? unite_patterns<std::int64_t> : unite_patterns<std::int32_t>)(sides, left, right,
                                                                                made);
      visit_value(a.dtype(), [&]<class T>(std::type_identity<T>) {
        unite_values(how, sides, values_of<T>(a), values_of<T>(b), static_cast<T*>(values.get()));
      });
    }
  });
  return {made.finish(), a.dtype(), values};
}

/// Gives each entry of `a` its product with that of `b`, and keeps those that have one.
SparseTensor intersect(const SparseTensor& a, const SparseTensor& b, Job& job) {
  const Interleaving order = interleave(*a.pattern(), *b.pattern(), job);
  const Storage values = job.allocate(a.entries(), size_of(a.dtype()));
  const Array<std::uint8_t> keep = job.allocate<std::uint8_t>(a.entries());
  job.for_ranges(order.piece_count(), piece_cycles, [&](Index piece, Index end) {
    for (; piece < end; ++piece) {
      const Sides sides(order, piece);
      // For each position in the union, one more than that of the entry of `b` there.
      std::uint16_t partners[Interleaving::most_entries] = {};
      for (Index i = 0; i < sides.b.count; ++i) {
        partners[sides.b.targets[i]] = static_cast<std::uint16_t>(i + 1);
      }
      std::uint8_t* kept = keep.get() + sides.a.begin;
      visit_value(a.dtype(), [&]<class T>(std::type_identity<T>) {
        const T* left = values_of<T>(a) + sides.a.begin;
        const T* right = values_of<T>(b);
        T* products = static_cast<T*>(values.get()) + sides.a.begin;
        for (Index i = 0; i < sides.a.count; ++i) {
          const Index partner = partners[sides.a.targets[i]];
          kept[i] = partner != 0 ? 1 : 0;
          products[i] = times(left[i], right[std::max<Index>(sides.b.begin + partner - 1, 0)]);
        }
      });
    }
  });
  return filter({a.pattern(), a.dtype(), values}, keep.get(), job);
}

}  // namespace

SparseTensor merge(Merge how, const SparseTensor& a, const SparseTensor& b, DType dtype, Job& job) {
  const Format format = fits_keys(*a.pattern()) ? a.format() : Format::coo;
  const bool wide =
      a.pattern()->wide || b.pattern()->wide || job.needs_wide(a.entries() + b.entries());
  const auto prepared = [&](const SparseTensor& x) {
    return convert(reformat(reindex(x, wide, job), format, job), dtype, job);
  };
  const SparseTensor left = prepared(a);
  const SparseTensor right = prepared(b);
  SparseTensor result;
  if (equal_patterns(*left.pattern(), *right.pattern(), job)) {
    result = merge_alike(how, left, right, job);
  } else if (how != Merge::multiply) {
    result = unite(how, left, right, job);
  } else {
    result = left.entries() <= right.entries() ? intersect(left, right, job)
                                               : intersect(right, left, job);
  }
  return reformat(result, a.format(), job);
}

}  // namespace ricci::sparse
