#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/copies.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>

#include "cpu/kernels/records-inl.hpp"
#include "cpu/kernels/streams-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ricci::cpu::HWY_NAMESPACE {
namespace {

/// The bytes that are copied for one entry of `outer`.
Index patch_bytes(const CopyCall& call) {
  return std::ssize(call.rows) * std::ssize(call.lanes) * call.element_bytes;
}

/// Copies `Count` lanes of every row, with their offsets in registers: one load and one store for
/// each element, which beats the gather instructions.
template <std::size_t Bytes, int Count>
HWY_INLINE void gather_lanes(const std::byte* from, std::byte* to, std::span<const Move> rows,
                             const Move* lanes) {
  const std::byte* sources[Count];
  RICCI_UNROLL
  for (int i = 0; i < Count; ++i) sources[i] = from + lanes[i].from;
  to += lanes[0].to;
  for (const Move row : rows) {
    RICCI_UNROLL
    for (int i = 0; i < Count; ++i) {
      std::memcpy(to + row.to + (i * Bytes), sources[i] + row.from, Bytes);
    }
  }
}

template <std::size_t Bytes>
struct Gather {
  static void run(const CopyCall& shared) {
    const CopyCall call = shared;
    for (const Move outer : call.outer) {
      const std::byte* from = call.from + outer.from;
      std::byte* to = call.to + outer.to;
      const Move* lane = call.lanes.data();
      const Move* const end = lane + call.lanes.size();
      for (; end - lane >= 8; lane += 8) gather_lanes<Bytes, 8>(from, to, call.rows, lane);
      for (; end - lane >= 4; lane += 4) gather_lanes<Bytes, 4>(from, to, call.rows, lane);
      for (; end - lane >= 2; lane += 2) gather_lanes<Bytes, 2>(from, to, call.rows, lane);
      if (lane != end) gather_lanes<Bytes, 1>(from, to, call.rows, lane);
      call.prefetch->advance(patch_bytes(call));
    }
  }
};

template <std::size_t Bytes>
struct Scatter {
  static void run(const CopyCall& shared) {
    const CopyCall call = shared;
    for (const Move outer : call.outer) {
      for (const Move row : call.rows) {
        const std::byte* from = call.from + outer.from + row.from;
        std::byte* to = call.to + outer.to + row.to;
        for (const Move lane : call.lanes) std::memcpy(to + lane.to, from + lane.from, Bytes);
      }
      call.prefetch->advance(patch_bytes(call));
    }
  }
};

template <template <std::size_t> class Kernel>
void by_size(const CopyCall& call) {
  switch (call.element_bytes) {
    case 1: return Kernel<1>::run(call);
    case 2: return Kernel<2>::run(call);
    case 4: return Kernel<4>::run(call);
    case 8: return Kernel<8>::run(call);
    default: return Kernel<16>::run(call);
  }
}

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
template <int Windows>
void shuffle_words(const std::byte* from, std::byte* to, std::span<const Move> rows,
                   const Shuffle& shuffle) {
  using S = Vectors<std::int32_t>;
  const S::Tag tag;
  const std::byte* sources[Windows];
  Part<std::int32_t> parts[Windows];
  decltype(hn::IndicesFromVec(tag, S::zero())) indices[Windows];
  hn::Mask<S::Tag> skipped[Windows];
  RICCI_UNROLL
  for (int w = 0; w < Windows; ++w) {
    const Window& window = shuffle.windows[w];
    const S::Vec source =
        hn::PromoteTo(tag, hn::LoadU(hn::Rebind<std::int8_t, S::Tag>(), window.source.data()));
    sources[w] = from + window.from;
    parts[w] = Part<std::int32_t>(window.units);
    indices[w] = hn::IndicesFromVec(tag, hn::Max(source, S::zero()));
    skipped[w] = source < S::zero();
  }
  const Part<std::int32_t> target(shuffle.units);
  to += shuffle.to;
  for (const Move row : rows) {
    S::Vec v = S::zero();
    RICCI_UNROLL
    for (int w = 0; w < Windows; ++w) {
      const S::Vec moved = hn::TableLookupLanes(parts[w].load(sources[w] + row.from), indices[w]);
      v = w == 0 ? moved : hn::IfThenElse(skipped[w], v, moved);
    }
    target.store(to + row.to, v);
  }
}

template <int Windows>
void shuffle_bytes(const std::byte* from, std::byte* to, std::span<const Move> rows,
                   const Shuffle& shuffle) {
  const hn::FixedTag<std::int8_t, byte_shuffle_bytes> tag;
  const std::int8_t* sources[Windows];
  hn::Vec<decltype(tag)> indices[Windows];
  RICCI_UNROLL
  for (int w = 0; w < Windows; ++w) {
    sources[w] = reinterpret_cast<const std::int8_t*>(from + shuffle.windows[w].from);
    indices[w] = hn::LoadU(tag, shuffle.windows[w].source.data());
  }
  auto* const target = reinterpret_cast<std::int8_t*>(to + shuffle.to);
  for (const Move row : rows) {
    auto v = hn::Zero(tag);
    RICCI_UNROLL
    for (int w = 0; w < Windows; ++w)
      v = v | hn::TableLookupBytesOr0(hn::LoadU(tag, sources[w] + row.from), indices[w]);
    hn::StoreU(v, tag, target + row.to);
  }
}

void shuffle(const CopyCall& call) {
  constexpr std::array words = {shuffle_words<1>, shuffle_words<2>, shuffle_words<3>,
                                shuffle_words<4>};
  constexpr std::array bytes = {shuffle_bytes<1>, shuffle_bytes<2>, shuffle_bytes<3>,
                                shuffle_bytes<4>};
  static_assert(words.size() == Shuffle::max_windows);
  const auto& by_windows = call.element_bytes < 4 ? bytes : words;
  for (const Move outer : call.outer) {
    for (const Shuffle& vector : call.shuffles) {
      by_windows[vector.window_count - 1](call.from + outer.from, call.to + outer.to, call.rows,
                                          vector);
    }
    call.prefetch->advance(patch_bytes(call));
  }
}

using Floats = Vectors<float>;
using HalfTag = hn::Rebind<hwy::float16_t, Floats::Tag>;

void widen_float16(const std::byte* from, std::byte* to, Index count) {
  Index i = 0;
  for (; i + Floats::lanes <= count; i += Floats::lanes) {
    const auto halves = hn::LoadU(HalfTag(), reinterpret_cast<const hwy::float16_t*>(from) + i);
    Floats::store(to + (4 * i), hn::PromoteTo(Floats::Tag(), halves));
  }
  for (; i < count; ++i) write<float>(to + (4 * i), read<float16>(from + (2 * i)));
}

void narrow_to_float16(const std::byte* from, std::byte* to, Index count) {
  Index i = 0;
  for (; i + Floats::lanes <= count; i += Floats::lanes) {
    const auto halves = hn::DemoteTo(HalfTag(), Floats::load(from + (4 * i)));
    hn::StoreU(halves, HalfTag(), reinterpret_cast<hwy::float16_t*>(to) + i);
  }
  for (; i < count; ++i) write<float16>(to + (2 * i), read<float>(from + (4 * i)));
}
#else
constexpr CopyKernel shuffle = nullptr;
constexpr ConvertKernel widen_float16 = nullptr;
constexpr ConvertKernel narrow_to_float16 = nullptr;
#endif

void finish_streams() { hwy::FlushStream(); }

const CopyKernels& copies() {
  static constexpr CopyKernels kernels = {.runs = runs,
                                          .stream_runs = stream_runs,
                                          .halve = halve,
                                          .zip = zip,
                                          .unzip = unzip,
                                          .stream_zip = stream_zip,
                                          .transpose = transpose,
                                          .stream_transpose = stream_transpose,
                                          .shuffle = shuffle,
                                          .gather = by_size<Gather>,
                                          .scatter = by_size<Scatter>,
                                          .widen_float16 = widen_float16,
                                          .narrow_to_float16 = narrow_to_float16,
                                          .finish_streams = finish_streams,
                                          .vector_bytes = vector_bytes};
  return kernels;
}

}  // namespace
}  // namespace ricci::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ricci::cpu {

bool is_compiled(Isa isa) { return RICCI_FOR_ISA(isa, copies) != nullptr; }
const CopyKernels& copy_kernels(Isa isa) { return RICCI_FOR_ISA(isa, copies)(); }

}  // namespace ricci::cpu
#endif
