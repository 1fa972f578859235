// The joins and folds of a Map on vectors. They take a Highway tag, since narrower vectors, down to
// one lane, serve short rows without a branch that depends on the data.

#if defined(RICCI_JOINS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RICCI_JOINS_INL
#undef RICCI_JOINS_INL
#else
#define RICCI_JOINS_INL
#endif

#include <algorithm>
#include <cstring>
#include <utility>

#include <ricci/core/operators.hpp>

#include "cpu/kernels/map_kernels.hpp"
#include "cpu/kernels/simd-inl.hpp"

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
HWY_BEFORE_NAMESPACE();
namespace ricci::cpu::HWY_NAMESPACE {

/// Into level 2, where the whole of the next block has room.
HWY_INLINE void fetch(const void* address, Index ahead) {
  __builtin_prefetch(static_cast<const std::byte*>(address) + ahead, 0, 2);
}

template <class T>
HWY_INLINE const T* elements(Source source) {
  return reinterpret_cast<const T*>(source.data);
}

template <Join J, class T>
struct Joins {
  using Full = hn::ScalableTag<T>;
  using Short = hn::CappedTag<T, 16 / sizeof(T)>;
  using Single = hn::CappedTag<T, 1>;
  template <class Tag>
  static constexpr Index lanes = hn::MaxLanes(Tag());

  template <class V>
  static HWY_INLINE V apply(V a, V b) {
    if constexpr (J == Join::add) {
      return hn::Add(a, b);
    } else if constexpr (J == Join::multiply) {
      return hn::Mul(a, b);
    } else if constexpr (std::is_integral_v<T>) {
      return J == Join::min ? hn::Min(a, b) : hn::Max(a, b);
    } else if constexpr (HWY_ARCH_X86) {
      // Here Min and Max give their second operand if either is NaN.
      return hn::IfThenElse(hn::IsNaN(a), a, J == Join::min ? hn::Min(a, b) : hn::Max(a, b));
    } else {
      return hn::IfThenElse(hn::Or(J == Join::min ? hn::Lt(a, b) : hn::Lt(b, a), hn::IsNaN(a)), a,
                            b);
    }
  }

  static void join(Source a, Source b, std::byte* target, Index count) {
    const T* x = elements<T>(a);
    const T* y = elements<T>(b);
    T* to = reinterpret_cast<T*>(target);
    Index i = 0;
    for (; i + lanes<Full> <= count; i += lanes<Full>) {
      fetch(x + i, a.ahead);
      fetch(y + i, b.ahead);
      hn::StoreU(apply(hn::LoadU(Full(), x + i), hn::LoadU(Full(), y + i)), Full(), to + i);
    }
    for (; i < count; ++i) store_one(to + i, apply(load_one(x + i), load_one(y + i)));
  }

  static void fold(Source from, std::byte* target, const Fold& shape) {
    T* to = reinterpret_cast<T*>(target);
    if (shape.inner >= lanes<Full>) return columns<Full>(from, to, shape);
    if (shape.inner == 1) {
      if (shape.terms == 2) return pairs(from, to, shape.outer);
      if (shape.terms >= lanes<Full>) return rows<Full>(from, to, shape);
      if (shape.terms >= lanes<Short>) return rows<Short>(from, to, shape);
    }
    shape.terms >= 2 * lanes<Full> ? thin_columns(from, to, shape) : short_columns(from, to, shape);
  }

 private:
  // Highway reads a single lane through a typed pointer, which has to be aligned.
  static HWY_INLINE auto load_one(const T* p) {
    return hn::Set(Short(), read<T>(reinterpret_cast<const std::byte*>(p)));
  }
  static HWY_INLINE void store_one(T* p, hn::Vec<Short> v) {
    write(reinterpret_cast<std::byte*>(p), hn::GetLane(v));
  }

  /// Vectors run along the inner side, and the last one overlaps the one before it.
  template <class Tag>
  static HWY_NOINLINE void columns(Source from, T* to, const Fold& shape) {
    constexpr Index width = lanes<Tag>;
    const auto [inner, terms, outer] = shape;
    const T* first = elements<T>(from);
    // The columns are read out of order, but the next block is fetched in order.
    const T* fetched = first;
    const auto load = [&](const T* p) HWY_ATTR {
      if constexpr (width == 1) return load_one(p);
      if constexpr (width > 1) {
        fetch(std::exchange(fetched, fetched + width), from.ahead);
        return hn::LoadU(Tag(), p);
      }
    };
    for (Index o = 0; o < outer; ++o, first += terms * inner, to += inner) {
      fetched = first;
      for (Index next = 0; next < inner; next += width) {
        const Index i = std::min(next, inner - width);
        auto total = load(first + i);
        Index k = 1;
        // Two terms are joined off the chain of dependent operations, which halves it. Two factors
        // might overflow where the running product does not.
        for (; J != Join::multiply && k + 2 <= terms; k += 2) {
          const auto term = load(first + (k * inner) + i);
          total = apply(total, apply(term, load(first + ((k + 1) * inner) + i)));
        }
        for (; k < terms; ++k) total = apply(total, load(first + (k * inner) + i));
        if constexpr (width == 1) {
          store_one(to + i, total);
        } else {
          hn::StoreU(total, Tag(), to + i);
        }
      }
    }
  }

  static void short_columns(Source from, T* to, const Fold& shape) {
    shape.inner >= lanes<Short> ? columns<Short>(from, to, shape)
                                : columns<Single>(from, to, shape);
  }

  /// Many short rows are taken a vector's worth of rows at a time, which leaves a few to fold.
  static void thin_columns(Source from, T* to, const Fold& shape) {
    constexpr Index group = lanes<Full>;
    const auto [inner, terms, outer] = shape;
    const Index rest = terms % group;
    HWY_ALIGN T left[2 * group * group];
    for (Index o = 0; o < outer; ++o) {
      columns<Full>(from, left, {group * inner, terms / group, 1});
      from.data += terms * inner * sizeof(T);
      std::memcpy(left + (group * inner), from.data - (rest * inner * sizeof(T)),
                  rest * inner * sizeof(T));
      short_columns({reinterpret_cast<std::byte*>(left)}, to + (o * inner),
                    {inner, group + rest, 1});
    }
  }

  template <class Tag, class V>
  static HWY_INLINE V apply_to_neighbours(Tag tag, V low, V high) {
    return apply(hn::ConcatEven(tag, high, low), hn::ConcatOdd(tag, high, low));
  }

  static void pairs(Source from, T* to, Index count) {
    constexpr Index width = lanes<Full>;
    if (count < width) return columns<Single>(from, to, {1, 2, count});
    for (Index next = 0; next < count; next += width) {
      const Index i = std::min(next, count - width);
      const T* p = elements<T>(from) + (2 * i);
      fetch(p, from.ahead);
      fetch(p + width, from.ahead);
      hn::StoreU(apply_to_neighbours(Full(), hn::LoadU(Full(), p), hn::LoadU(Full(), p + width)),
                 Full(), to + i);
    }
  }

  /// A vector whose lanes, once joined, give the fold of a row.
  template <class Tag>
  static HWY_INLINE auto along_row(const T* row, Index terms, Index ahead) {
    constexpr Index width = lanes<Tag>;
    const Tag tag;
    const auto load = [&](const T* p) HWY_ATTR {
      fetch(p, ahead);
      return hn::LoadU(tag, p);
    };
    auto total = load(row);
    Index k = width;
    for (; k + (2 * width) <= terms; k += 2 * width) {
      // One prefetch serves a whole cache line.
      const auto second =
          2 * sizeof(total) > line_bytes ? load(row + k + width) : hn::LoadU(tag, row + k + width);
      total = apply(total, apply(load(row + k), second));
    }
    for (; k < terms; k += width) {
      const Index start = std::min(k, terms - width);
      auto last = load(row + start);
      if constexpr (J == Join::add || J == Join::multiply) {
        const auto counted = hn::FirstN(tag, static_cast<std::size_t>(k - start));
        last = hn::IfThenElse(counted, hn::Set(tag, neutral<J, T>()), last);
      }
      total = apply(total, last);
    }
    return total;
  }

  /// The same for `Count` rows, each of which takes an equal stretch of the lanes.
  template <class Tag, Index Count>
  static HWY_INLINE auto along_rows(const T* row, Index terms, Index ahead) {
    if constexpr (Count == 1) {
      return along_row<Tag>(row, terms, ahead);
    } else {
      const auto low = along_rows<Tag, Count / 2>(row, terms, ahead);
      const auto high = along_rows<Tag, Count / 2>(row + (Count / 2 * terms), terms, ahead);
      return apply_to_neighbours(Tag(), low, high);
    }
  }

  /// Vectors run along the terms, and `Count` rows share the work of joining their lanes.
  template <class Tag, Index Count = std::min<Index>(4, lanes<Tag>)>
  static HWY_NOINLINE void rows(Source from, T* to, const Fold& shape) {
    const Tag tag;
    const auto [inner, terms, outer] = shape;
    const T* row = elements<T>(from);
    Index left = outer;
    for (; left >= Count; left -= Count, row += Count * terms, to += Count) {
      auto total = along_rows<Tag, Count>(row, terms, from.ahead);
      for (Index live = lanes<Tag>; live > Count; live /= 2)
        total = apply_to_neighbours(tag, total, total);
      HWY_ALIGN T results[lanes<Tag>];
      hn::Store(total, tag, results);
      std::memcpy(reinterpret_cast<std::byte*>(to), results, Count * sizeof(T));
    }
    if constexpr (Count > 1) {
      const Source rest{reinterpret_cast<const std::byte*>(row), from.ahead};
      if (left > 0) rows<Tag, 1>(rest, to, {inner, terms, left});
    }
  }
};

}  // namespace ricci::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
