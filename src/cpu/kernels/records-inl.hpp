// The copies between short records, such as the coordinates of points or the channels of pixels,
// and one run for each of their fields. A square transposition would be mostly padding there.

#if defined(RICCI_RECORDS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RICCI_RECORDS_INL
#undef RICCI_RECORDS_INL
#else
#define RICCI_RECORDS_INL
#endif

#include <algorithm>

#include "cpu/kernels/moves-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ricci::cpu::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128

/// Records of `Fields` elements that follow each other without a gap.
template <class T, int Fields>
class DenseRecords {
  using S = Vectors<T>;

 public:
  static constexpr Index element_bytes = sizeof(T);

  HWY_INLINE DenseRecords(const CopyCall& call, Index Move::* side) {
    RICCI_UNROLL
    for (int f = 0; f < Fields; ++f) runs_[f] = call.lanes[f].*side;
  }

  HWY_INLINE void unzip(const std::byte* from, std::byte* to) const {
    const typename S::Tag tag;
    const auto* const records = reinterpret_cast<const T*>(from);
    typename S::Vec v[Fields];
    if constexpr (Fields == 2) hn::LoadInterleaved2(tag, records, v[0], v[1]);
    if constexpr (Fields == 3) hn::LoadInterleaved3(tag, records, v[0], v[1], v[2]);
    if constexpr (Fields == 4) hn::LoadInterleaved4(tag, records, v[0], v[1], v[2], v[3]);
    RICCI_UNROLL
    for (int f = 0; f < Fields; ++f) S::store(to + runs_[f], v[f]);
  }

  HWY_INLINE void zip(const std::byte* from, std::byte* to) const {
    const typename S::Tag tag;
    auto* const records = reinterpret_cast<T*>(to);
    typename S::Vec v[Fields];
    RICCI_UNROLL
    for (int f = 0; f < Fields; ++f) v[f] = S::load(from + runs_[f]);
    if constexpr (Fields == 2) hn::StoreInterleaved2(v[0], v[1], tag, records);
    if constexpr (Fields == 3) hn::StoreInterleaved3(v[0], v[1], v[2], tag, records);
    if constexpr (Fields == 4) hn::StoreInterleaved4(v[0], v[1], v[2], v[3], tag, records);
  }

 private:
  Index runs_[Fields];
};

/// Records of `piece_bytes` or more, which move piece by piece. Each piece of a vector comes from
/// another record, so no shuffle crosses a piece. A record's last piece overlaps the one before it.
template <class T, Index Bytes>
class PiecedRecords {
  using S = Vectors<T>;
  static constexpr int side = piece_bytes / Bytes;

 public:
  static constexpr Index element_bytes = Bytes;

  HWY_INLINE PiecedRecords(const CopyCall& call, Index Move::* /*side*/)
      : fields_(call.lanes.data()), last_(std::ssize(call.lanes) - side), pitch_(call.pitch) {}

  HWY_INLINE void unzip(const std::byte* from, std::byte* to) const {
    for (Index f = 0; f < last_; f += side) unzip_piece(from, to, f);
    unzip_piece(from, to, last_);
  }

  HWY_INLINE void zip(const std::byte* from, std::byte* to) const {
    for (Index f = 0; f < last_; f += side) zip_piece(from, to, f);
    zip_piece(from, to, last_);
  }

 private:
  HWY_INLINE void unzip_piece(const std::byte* from, std::byte* to, Index f) const {
    typename S::Vec v[side];
    RICCI_UNROLL
    for (int i = 0; i < side; ++i)
      v[i] = load(typename S::Tag(), from + (f * Bytes) + (i * pitch_));
    transpose_pieces<S, side>(v);
    RICCI_UNROLL
    for (int i = 0; i < side; ++i) S::store(to + fields_[f + i].to, v[i]);
  }

  HWY_INLINE void zip_piece(const std::byte* from, std::byte* to, Index f) const {
    typename S::Vec v[side];
    RICCI_UNROLL
    for (int i = 0; i < side; ++i) v[i] = S::load(from + fields_[f + i].from);
    transpose_pieces<S, side>(v);
    RICCI_UNROLL
    for (int i = 0; i < side; ++i) store(typename S::Tag(), v[i], to + (f * Bytes) + (i * pitch_));
  }

  /// The records whose elements would fill a vector of that tag.
  template <class Tag>
  static constexpr Index records_in = hn::MaxLanes(Tag()) * sizeof(T) / Bytes;

  /// One piece from every `side`th record.
  template <class Tag>
  HWY_INLINE hn::Vec<Tag> load(Tag tag, const std::byte* p) const {
    if constexpr (records_in<Tag> == side) {
      return hn::LoadU(tag, reinterpret_cast<const T*>(p));
    } else {
      const hn::Half<Tag> half;
      return hn::Combine(tag, load(half, p + (records_in<Tag> / 2 * pitch_)), load(half, p));
    }
  }

  template <class Tag>
  HWY_INLINE void store(Tag tag, hn::Vec<Tag> v, std::byte* p) const {
    if constexpr (records_in<Tag> == side) {
      hn::StoreU(v, tag, reinterpret_cast<T*>(p));
    } else {
      const hn::Half<Tag> half;
      store(half, hn::LowerHalf(half, v), p);
      store(half, hn::UpperHalf(half, v), p + (records_in<Tag> / 2 * pitch_));
    }
  }

  const Move* fields_;
  Index last_;
  Index pitch_;
};

enum class Way : std::uint8_t { unzip, zip, stream_zip };

/// Takes as many records at a time as fill a vector of each run.
template <Way Kind, class Records>
class RecordCopy {
  static constexpr Index bytes = Records::element_bytes;
  static constexpr Index per_vector = vector_bytes / bytes;
  /// The records between two prefetches. They fill whole cache lines.
  static constexpr Index stretch = 4 * per_vector;

 public:
  static void run(const CopyCall& call) {
    const RecordCopy copy(call);
    for (const Move outer : call.outer) {
      for (const Move row : call.rows) {
        const std::byte* const from = call.from + outer.from + row.from;
        std::byte* const to = call.to + outer.to + row.to;
        const Index done = Kind == Way::stream_zip ? copy.stream(from, to) : 0;
        copy.move(from, to, done, copy.count_);
      }
    }
  }

 private:
  HWY_INLINE explicit RecordCopy(const CopyCall& call)
      : records_(call, Kind == Way::unzip ? &Move::to : &Move::from),
        prefetch_(*call.prefetch),
        count_(call.count),
        pitch_(call.pitch),
        record_bytes_(std::ssize(call.lanes) * bytes) {}

  /// It may go a little further. The last step of a run overlaps the one before it.
  HWY_INLINE void move(const std::byte* from, std::byte* to, Index next, Index end) const {
    while (next < end) {
      const Index stop = std::min(end, next + stretch);
      prefetch_.advance((stop - next) * record_bytes_);
      for (; next < stop; next += per_vector) {
        const Index i = std::min(next, count_ - per_vector);
        Kind == Way::unzip ? records_.unzip(from + (i * pitch_), to + (i * bytes))
                           : records_.zip(from + (i * bytes), to + (i * pitch_));
      }
    }
  }

  /// Streams the whole stretches from the first record that starts a cache line, if one does.
  /// Returns how many records are done.
  HWY_INLINE Index stream(const std::byte* from, std::byte* to) const {
    Index next = 0;
    while (gap_to_line(to + (next * pitch_)) != 0) {
      if (++next * bytes >= line_bytes || next == count_) return 0;
    }
    move(from, to, 0, next);
    alignas(line_bytes) std::byte staged[stretch * max_fields * bytes];
    for (; next + stretch <= count_; next += stretch) {
      prefetch_.advance(stretch * pitch_);
      for (Index i = 0; i < stretch; i += per_vector) {
        records_.zip(from + ((next + i) * bytes), staged + (i * pitch_));
      }
      std::byte* const target = to + (next * pitch_);
      for (Index i = 0; i < stretch * pitch_; i += vector_bytes) {
        Words::stream(target + i, Words::load(staged + i));
      }
    }
    return next;
  }

  Records records_;
  Prefetch& prefetch_;
  Index count_;
  Index pitch_;
  Index record_bytes_;
};

template <Way Kind, class T>
void copy_dense_records(const CopyCall& call) {
  static_assert(max_dense_fields == 4);
  switch (call.lanes.size()) {
    case 2: return RecordCopy<Kind, DenseRecords<T, 2>>::run(call);
    case 3: return RecordCopy<Kind, DenseRecords<T, 3>>::run(call);
    default: return RecordCopy<Kind, DenseRecords<T, 4>>::run(call);
  }
}

template <Way Kind>
void copy_records(const CopyCall& call) {
  const bool dense = are_dense_records(std::ssize(call.lanes), call.element_bytes, call.pitch);
  switch (call.element_bytes) {
    case 1: return copy_dense_records<Kind, std::uint8_t>(call);
    case 2: return copy_dense_records<Kind, std::uint16_t>(call);
    case 4:
      return dense ? copy_dense_records<Kind, float>(call)
                   : RecordCopy<Kind, PiecedRecords<float, 4>>::run(call);
    case 8:
      return dense ? copy_dense_records<Kind, double>(call)
                   : RecordCopy<Kind, PiecedRecords<double, 8>>::run(call);
    default: return RecordCopy<Kind, PiecedRecords<double, 16>>::run(call);
  }
}

inline constexpr CopyKernel unzip = copy_records<Way::unzip>;
inline constexpr CopyKernel zip = copy_records<Way::zip>;
inline constexpr CopyKernel stream_zip = copy_records<Way::stream_zip>;

#else
inline constexpr CopyKernel zip = nullptr;
inline constexpr CopyKernel unzip = nullptr;
inline constexpr CopyKernel stream_zip = nullptr;
#endif

}  // namespace ricci::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
