#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/map_vectors.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/unaries-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ricci::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128

template <class T, Join... J>
void use_joins(MapKernels& kernels) {
  ((kernels.join[J] = Joins<J, T>::join), ...);
  ((kernels.fold[J] = Joins<J, T>::fold), ...);
}

template <class T, Unary... U>
void use_unaries(MapKernels& kernels) {
  ((kernels.unary[U] = Unaries<T>::template run<U>), ...);
}

template <class T>
void use_for(MapKernels& kernels) {
  using enum Unary;
  use_joins<T, Join::min, Join::max>(kernels);
  if constexpr (std::is_floating_point_v<T>) {
    use_joins<T, Join::add, Join::multiply>(kernels);
    use_unaries<T, neg, abs, square, relu, floor, ceil, trunc, round, sqrt, rsqrt, reciprocal, exp,
                log, sin, cos, tan, sinh, cosh, tanh, sigmoid, swish, expm1, log1p, softplus,
                softsign, mish>(kernels);
    if constexpr (sizeof(T) == 4) use_unaries<T, gelu>(kernels);
    kernels.multiply = Unaries<T>::multiply;
  }
}

void use_vectors(MapKernels& kernels, DType lane) {
  switch (lane) {
    case DType::int8: return use_for<std::int8_t>(kernels);
    case DType::int16: return use_for<std::int16_t>(kernels);
    case DType::int32: return use_for<std::int32_t>(kernels);
    case DType::int64: return use_for<std::int64_t>(kernels);
    case DType::uint8: return use_for<std::uint8_t>(kernels);
    case DType::uint16: return use_for<std::uint16_t>(kernels);
    case DType::uint32: return use_for<std::uint32_t>(kernels);
    case DType::uint64: return use_for<std::uint64_t>(kernels);
    case DType::float32: return use_for<float>(kernels);
    case DType::float64: return use_for<double>(kernels);
    default: return;
  }
}

#else

void use_vectors(MapKernels& /*kernels*/, DType /*lane*/) {}

#endif

}  // namespace
}  // namespace ricci::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ricci::cpu {

void use_vector_kernels(MapKernels& kernels, Isa isa, DType lane) {
  RICCI_FOR_ISA(isa, use_vectors)(kernels, lane);
}

}  // namespace ricci::cpu
#endif
