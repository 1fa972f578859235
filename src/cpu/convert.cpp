#include "cpu/convert.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace ricci::cpu {
namespace {

using detail::is_complex;
using detail::is_half;

/// Rounds towards the neighbour with an odd last bit, so that rounding again, to a half, gives what
/// a single rounding would.
float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  if (nearest == value || std::isnan(value)) return nearest;
  const std::uint32_t overshot = std::abs(nearest) > std::abs(value) ? 1 : 0;
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(nearest) - overshot) | 1U);
}

template <class To, class From>
To cast(From value) {
  if constexpr (is_half<From>) {
    return cast<To>(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != From{};
  } else if constexpr (is_complex<To> && is_complex<From>) {
    return To(value);
  } else if constexpr (is_complex<From>) {
    return cast<To>(value.real());
  } else if constexpr (is_complex<To>) {
    return To(cast<typename To::value_type>(value));
  } else if constexpr (is_half<To> && !std::is_same_v<From, float> && sizeof(From) >= 4) {
    return To(round_to_odd(static_cast<double>(value)));
  } else if constexpr (is_half<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    if (value >= 0x1p63 && value < 0x1p64)
      return static_cast<To>(static_cast<std::uint64_t>(value));
    const bool fits = value >= -0x1p63 && value < 0x1p63;
    return static_cast<To>(fits ? static_cast<std::int64_t>(value)
                                : std::numeric_limits<std::int64_t>::min());
  } else {
    return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number.
  }
}

template <class From, class To>
void convert(const std::byte* __restrict from, std::byte* __restrict to, Index count) {
  for (Index i = 0; i < count; ++i) {
    const std::byte* element = from + (i * Index{sizeof(From)});
    if constexpr (std::is_same_v<From, bool>) {
      write(to + (i * Index{sizeof(To)}), cast<To>(*element != std::byte{0} ? 1.0F : 0.0F));
    } else {
      write(to + (i * Index{sizeof(To)}), cast<To>(read<From>(element)));
    }
  }
}

template <class T>
void conjugate_all(const std::byte* __restrict from, std::byte* __restrict to, Index count) {
  for (Index i = 0; i < count * Index{sizeof(T)}; i += sizeof(T)) {
    write(to + i, std::conj(read<T>(from + i)));
  }
}

bool is_integer(DType dtype) {
  return kind_of(dtype) == Kind::signed_integer || kind_of(dtype) == Kind::unsigned_integer;
}

/// Null if the bits stay the same.
ConvertKernel find_kernel(DType from, DType to, const CopyKernels& kernels) {
  if (from == to || (is_integer(from) && is_integer(to) && size_of(from) == size_of(to))) {
    return nullptr;
  }
  if (kernels.widen_float16 != nullptr) {
    if (from == DType::float16 && to == DType::float32) return kernels.widen_float16;
    if (from == DType::float32 && to == DType::float16) return kernels.narrow_to_float16;
  }
  return visit(from, [&]<class From>(std::type_identity<From>) {
    return visit(to, []<class To>(std::type_identity<To>) -> ConvertKernel {
      if constexpr (std::is_integral_v<To> && std::is_signed_v<To>) {
        return convert<From, std::make_unsigned_t<To>>;
      } else {
        return convert<From, To>;
      }
    });
  });
}

}  // namespace

Conversion::Conversion(DType from, DType compute, DType to, bool conjugate,
                       const CopyKernels& kernels)
    : from_(from), to_(to) {
  const DType middle = kind_of(compute) < Kind::real ? compute : from;
  if (conjugate && kind_of(from) == Kind::complex && kind_of(middle) == Kind::complex) {
    first_ = from == DType::complex64 ? conjugate_all<std::complex<float>>
                                      : conjugate_all<std::complex<double>>;
  } else {
    first_ = find_kernel(from, middle, kernels);
  }
  second_ = find_kernel(middle, to, kernels);
  if (first_ == nullptr) std::swap(first_, second_);
}

void Conversion::run(const std::byte* from, std::byte* to, Index count) const {
  if (second_ == nullptr) return first_(from, to, count);
  constexpr Index piece = 256;
  alignas(line_bytes) std::byte middle[piece * sizeof(std::complex<double>)];
  for (Index done = 0; done < count; done += piece) {
    const Index now = std::min(piece, count - done);
    first_(from + (done * from_bytes()), middle, now);
    second_(middle, to + (done * to_bytes()), now);
  }
}

}  // namespace ricci::cpu
