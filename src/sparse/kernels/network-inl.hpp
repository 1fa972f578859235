// Sorts a few 32-bit keys in registers, by a bitonic network.

#if defined(RICCI_NETWORK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RICCI_NETWORK_INL
#undef RICCI_NETWORK_INL
#else
#define RICCI_NETWORK_INL
#endif

#include <hwy/highway.h>

#include <bit>

#include "sparse/kernels/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace ricci::sparse::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128

/// `N` keys, a power of two.
template <unsigned N>
class Network {
 public:
  using Tag = hn::CappedTag<std::uint32_t, N>;
  using Vec = hn::Vec<Tag>;
  static constexpr auto lanes = static_cast<unsigned>(hn::MaxLanes(Tag()));
  static constexpr unsigned vectors = N / lanes;

  static HWY_INLINE Vec positions(unsigned vector) { return hn::Iota(Tag(), vector * lanes); }
  /// Which keys of a vector are among the first `count`.
  static HWY_INLINE auto among(unsigned vector, Index count) {
    const hn::RebindToSigned<Tag> tag;
    return hn::RebindMask(Tag(), hn::BitCast(tag, positions(vector)) <
                                     hn::Set(tag, static_cast<std::int32_t>(count)));
  }
  /// Replaces the others by keys that sort last.
  static HWY_INLINE Vec padded(Vec v, unsigned vector, Index count) {
    return hn::IfThenElse(among(vector, count), v, hn::Set(Tag(), ~std::uint32_t{0}));
  }

  /// Sorts each run of `Size` keys.
  template <unsigned Size = N>
  static HWY_INLINE void sort(Vec* keys) {
    if constexpr (Size > 2) sort<Size / 2>(keys);
    exchange<Size - 1>(keys);
    merge<Size / 4>(keys);
  }

 private:
  template <unsigned Distance>
  static HWY_INLINE void merge(Vec* keys) {
    if constexpr (Distance > 0) {
      exchange<Distance>(keys);
      merge<Distance / 2>(keys);
    }
  }

  /// Orders each pair of keys whose positions differ in the bits `Flip`.
  template <unsigned Flip>
  static HWY_INLINE void exchange(Vec* keys) {
    const Tag tag;
    const auto partners = hn::IndicesFromVec(tag, positions(0) ^ hn::Set(tag, Flip % lanes));
    RICCI_UNROLL
    for (unsigned i = 0; i < vectors; ++i) {
      const unsigned j = i ^ (Flip / lanes);
      if (j < i) continue;
      const Vec other = Flip % lanes == 0 ? keys[j] : hn::TableLookupLanes(keys[j], partners);
      const Vec low = hn::Min(keys[i], other);
      const Vec high = hn::Max(keys[i], other);
      if constexpr (Flip < lanes) {
        keys[i] = hn::IfThenElse(hn::TestBit(positions(0), hn::Set(tag, std::bit_floor(Flip))),
                                 high, low);
      } else {
        // The higher vector may stay reversed, since a bitonic run is so in both directions.
        keys[i] = low;
        keys[j] = high;
      }
    }
  }
};

#endif

}  // namespace ricci::sparse::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
