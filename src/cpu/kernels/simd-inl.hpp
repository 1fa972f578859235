// The vector operations that kernels use, on byte addresses of any alignment.
// Like every -inl.hpp file, it is included once for each Highway target.

#if defined(RICCI_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RICCI_SIMD_INL
#undef RICCI_SIMD_INL
#else
#define RICCI_SIMD_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "cpu/kernels/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace ricci::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr bool is_fallback = HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128;
inline constexpr int registers = HWY_TARGET == HWY_AVX3 || HWY_TARGET == RICCI_NEON ? 32 : 16;

/// Hides where a pointer came from, so that the compiler keeps it in one register rather than
/// recomputing it from several.
HWY_INLINE const std::byte* opaque(const std::byte* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

/// Highway's fallback may have one lane, which holds no complex number. The compiler's own 16-byte
/// vectors exist on every processor.
template <class T>
struct Vectors {
  using Vec [[gnu::vector_size(16)]] = T;
  static constexpr int lanes = 16 / sizeof(T);

  static HWY_INLINE Vec zero() { return Vec{}; }
  static HWY_INLINE Vec splat(T value) { return value - Vec{}; }
  static HWY_INLINE Vec load(const std::byte* p) { return read<Vec>(p); }
  static HWY_INLINE void store(std::byte* p, Vec v) { write(p, v); }
  static HWY_INLINE void stream(std::byte* p, Vec v) { write(p, v); }
  static HWY_INLINE Vec multiply_add(Vec a, Vec b, Vec c) { return (a * b) + c; }
  static HWY_INLINE Vec interleave(Vec even, Vec odd) {
    return pick<0, lanes + 1, 2, 7>(even, odd);
  }
  static HWY_INLINE Vec swap_pairs(Vec v) { return pick<1, 0, 3, 2>(v, v); }
  static HWY_INLINE Vec repeat_even(Vec v) { return pick<0, 0, 2, 2>(v, v); }
  static HWY_INLINE Vec repeat_odd(Vec v) { return pick<1, 1, 3, 3>(v, v); }
  static HWY_INLINE Vec evens(Vec low, Vec high) { return pick<0, 2, 4, 6>(low, high); }
  static HWY_INLINE Vec odds(Vec low, Vec high) { return pick<1, 3, 5, 7>(low, high); }
  static HWY_INLINE T sum(Vec v) {
    T total = v[0];
    for (int i = 1; i < lanes; ++i) total += v[i];
    return total;
  }
  static HWY_INLINE std::array<T, 2> sum_pairs(Vec v) {
    return {sum(interleave(v, zero())), sum(interleave(zero(), v))};
  }
  static HWY_INLINE Vec repeat_piece(const T* p) {
    return read<Vec>(reinterpret_cast<const std::byte*>(p));
  }

 private:
  template <int... Lane>
  static HWY_INLINE Vec pick(Vec low, Vec high) {
    constexpr int source[] = {Lane...};
    Vec result{};
    RICCI_UNROLL
    for (int i = 0; i < lanes; ++i)
      result[i] = source[i] < lanes ? low[source[i] % lanes] : high[source[i] % lanes];
    return result;
  }
};

#else

template <class T>
struct Vectors {
  using Tag = hn::ScalableTag<T>;
  using Vec = hn::Vec<Tag>;
  static constexpr int lanes = static_cast<int>(hn::MaxLanes(Tag()));

  static HWY_INLINE Vec zero() { return hn::Zero(Tag()); }
  static HWY_INLINE Vec splat(T value) { return hn::Set(Tag(), value); }
  static HWY_INLINE Vec load(const std::byte* p) {
    return hn::LoadU(Tag(), reinterpret_cast<const T*>(p));
  }
  static HWY_INLINE void store(std::byte* p, Vec v) {
    hn::StoreU(v, Tag(), reinterpret_cast<T*>(p));
  }
  /// `p` is aligned to a vector.
  static HWY_INLINE void stream(std::byte* p, Vec v) {
    hn::Stream(v, Tag(), reinterpret_cast<T*>(p));
  }
  static HWY_INLINE Vec multiply_add(Vec a, Vec b, Vec c) {
    if constexpr (std::is_floating_point_v<T>) {
      return hn::MulAdd(a, b, c);
    } else {
      return (a * b) + c;
    }
  }
  /// The even lanes of one vector and the odd lanes of another, each in its place.
  static HWY_INLINE Vec interleave(Vec even, Vec odd) { return hn::OddEven(odd, even); }
  static HWY_INLINE Vec swap_pairs(Vec v) { return hn::Reverse2(Tag(), v); }
  static HWY_INLINE Vec repeat_even(Vec v) { return hn::DupEven(v); }
  static HWY_INLINE Vec repeat_odd(Vec v) { return hn::DupOdd(v); }
  /// The even lanes of `low`, then those of `high`.
  static HWY_INLINE Vec evens(Vec low, Vec high) { return hn::ConcatEven(Tag(), high, low); }
  static HWY_INLINE Vec odds(Vec low, Vec high) { return hn::ConcatOdd(Tag(), high, low); }
  static HWY_INLINE T sum(Vec v) {
    if constexpr (std::is_floating_point_v<T>) {
      return hn::GetLane(hn::SumOfLanes(Tag(), v));
    } else {
      // GCC's own reduction adds as signed numbers, which may overflow.
      RICCI_UNROLL
      for (int width = lanes; width > 1; width /= 2) v = evens(v, v) + odds(v, v);
      return hn::GetLane(v);
    }
  }
  /// The sum of the even lanes, and that of the odd ones.
  template <class Lanes = Tag>
  static HWY_INLINE std::array<T, 2> sum_pairs(hn::Vec<Lanes> v) {
    if constexpr (hn::MaxLanes(Lanes()) == 2) {
      std::array<T, 2> pair;
      hn::StoreU(v, Lanes(), pair.data());
      return pair;
    } else {
      const hn::Half<Lanes> half;
      return sum_pairs<hn::Half<Lanes>>(hn::LowerHalf(half, v) + hn::UpperHalf(half, v));
    }
  }
  /// Fills a vector with copies of `piece_bytes` at an address that is aligned to as many.
  static HWY_INLINE Vec repeat_piece(const T* p) { return hn::LoadDup128(Tag(), p); }
};

#endif

/// The first `count` lanes of a vector. It touches no memory beyond them, and loads zeros there.
template <class T>
class Part {
  using S = Vectors<T>;
  using Vec = typename S::Vec;

 public:
  // A defaulted constructor would not be compiled for the target.
  HWY_INLINE Part() {}  // NOLINT(modernize-use-equals-default)
  HWY_INLINE bool whole() const { return count_ == S::lanes; }

#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  // Highway makes no promise that masked moves cannot fault. For lanes of 4 and 8 bytes on these
  // targets they are single instructions that do not, as compilers' own vectorisers assume.
  HWY_INLINE explicit Part(Index count)
      : count_(count), mask_(hn::FirstN(typename S::Tag(), static_cast<std::size_t>(count))) {}

  HWY_INLINE Vec load(const std::byte* p) const {
    // On AMD, a stream of AVX2's masked loads comes from memory at less than half the speed.
    if (HWY_TARGET == HWY_AVX2 && whole()) return S::load(p);
    return hn::MaskedLoad(mask_, typename S::Tag(), reinterpret_cast<const T*>(p));
  }
  HWY_INLINE void store(std::byte* p, Vec v) const {
#if HWY_TARGET == HWY_AVX3
    hn::BlendedStore(v, mask_, typename S::Tag(), reinterpret_cast<T*>(p));
#else
    // AVX2's masked store is microcoded on AMD, so this stores a half, a quarter and an eighth.
    if (whole()) return S::store(p, v);
    const auto words = hn::BitCast(hn::ScalableTag<std::uint64_t>(), v);
    const hn::Full128<std::uint64_t> half;
    auto rest = hn::LowerHalf(half, words);
    if (HWY_LIKELY((count_ & (S::lanes / 2)) != 0)) {
      hn::StoreU(rest, half, reinterpret_cast<std::uint64_t*>(p));
      rest = hn::UpperHalf(half, words);
      p += 16;
    }
    if (HWY_LIKELY((count_ & (S::lanes / 4)) != 0)) {
      write(p, hn::GetLane(rest));
      rest = hn::Shuffle01(rest);
      p += 8;
    }
    if (HWY_LIKELY((count_ & (S::lanes / 8)) != 0))
      write(p, static_cast<std::uint32_t>(hn::GetLane(rest)));
#endif
  }

 private:
  Index count_;
  hn::Mask<typename S::Tag> mask_;
#else
  HWY_INLINE explicit Part(Index count) : count_(count) {}

  HWY_INLINE Vec load(const std::byte* p) const {
    if (whole()) return S::load(p);
    T values[S::lanes] = {read<T>(p)};
    RICCI_UNROLL
    for (int i = 1; i < S::lanes - 1; ++i) {
      if (i < count_) values[i] = read<T>(p + (i * sizeof(T)));
    }
    return S::load(reinterpret_cast<const std::byte*>(values));
  }
  HWY_INLINE void store(std::byte* p, Vec v) const {
    if (whole()) return S::store(p, v);
    T values[S::lanes];
    S::store(reinterpret_cast<std::byte*>(values), v);
    RICCI_UNROLL
    for (int i = 0; i < S::lanes - 1; ++i) {
      if (i < count_) write(p + (i * sizeof(T)), values[i]);
    }
  }

 private:
  Index count_;
#endif
};

}  // namespace ricci::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
