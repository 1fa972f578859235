#include "cpu/convert.hpp"

#include <algorithm>

#include <ricci/core/conversion.hpp>

namespace ricci::cpu {
namespace {

template <class From, class To>
void convert(const std::byte* __restrict from, std::byte* __restrict to, Index count) {
  for (Index i = 0; i < count; ++i) {
    const std::byte* element = from + (i * Index{sizeof(From)});
    if constexpr (std::is_same_v<From, bool>) {
      write(to + (i * Index{sizeof(To)}),
            detail::convert_element<To>(*element != std::byte{0} ? 1.0F : 0.0F));
    } else {
      write(to + (i * Index{sizeof(To)}), detail::convert_element<To>(read<From>(element)));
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

ConvertKernel find_kernel(DType from, DType to, const CopyKernels& kernels) {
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

bool same_bits(DType a, DType b) {
  return a == b || (is_integer(a) && is_integer(b) && size_of(a) == size_of(b));
}

Conversion::Conversion(DType from, DType via, DType to, bool conjugate, const CopyKernels& kernels)
    : from_(from), to_(to) {
  if (conjugate) {
    kernels_[stages_++] = from == DType::complex64 ? conjugate_all<std::complex<float>>
                                                   : conjugate_all<std::complex<double>>;
  }
  if (!same_bits(from, via)) kernels_[stages_++] = find_kernel(from, via, kernels);
  if (!same_bits(via, to)) kernels_[stages_++] = find_kernel(via, to, kernels);
}

void Conversion::run(const std::byte* from, std::byte* to, Index count) const {
  if (stages_ == 1) return kernels_[0](from, to, count);
  constexpr Index piece = 256;
  alignas(line_bytes) std::byte between[2][piece * sizeof(std::complex<double>)];
  for (Index done = 0; done < count; done += piece) {
    const std::byte* source = from + (done * from_bytes());
    for (std::size_t stage = 0; stage < stages_; ++stage) {
      std::byte* target = stage + 1 < stages_ ? between[stage] : to + (done * to_bytes());
      kernels_[stage](source, target, std::min(piece, count - done));
      source = target;
    }
  }
}

}  // namespace ricci::cpu
