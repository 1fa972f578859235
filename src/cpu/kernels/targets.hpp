#pragma once

// Comes before any Highway header. Vectors of SVE and RVV cannot sit in arrays, and the SSE levels
// would gain little over the fallback, so four targets are built.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | RICCI_NEON | HWY_EMU128 | HWY_SCALAR))
#define HWY_COMPILE_ALL_ATTAINABLE

#include <hwy/detect_targets.h>

#include <ricci/core/tuning.hpp>

// After 1.0.3, HWY_NEON also needs AES, and Highway does not build it with every compiler. Highway
// expands its lists of targets where they are used, so this choice comes in time.
#ifdef HWY_NEON_WITHOUT_AES
#define RICCI_NEON HWY_NEON_WITHOUT_AES
#define RICCI_CHOOSE_NEON HWY_CHOOSE_NEON_WITHOUT_AES
#else
#define RICCI_NEON HWY_NEON
#define RICCI_CHOOSE_NEON HWY_CHOOSE_NEON
#endif

/// The address of the function `NAME` as compiled for `ISA`, or null.
#define RICCI_FOR_ISA(ISA, NAME)                                                  \
  ::ricci::cpu::select_target<decltype(&HWY_STATIC_DISPATCH(NAME))>(              \
      ISA, HWY_CHOOSE_AVX3(NAME), HWY_CHOOSE_AVX2(NAME), RICCI_CHOOSE_NEON(NAME), \
      HWY_CHOOSE_FALLBACK(NAME))

/// Unrolls the next loop wholly, which keeps the arrays that it indexes in registers.
#define RICCI_UNROLL _Pragma("GCC unroll 16")

namespace ricci::cpu {

template <class Function>
Function select_target(Isa isa, Function avx512, Function avx2, Function neon, Function fallback) {
  switch (isa) {
    case Isa::avx512: return avx512;
    case Isa::avx2: return avx2;
    case Isa::neon: return neon;
    default: return fallback;
  }
}

}  // namespace ricci::cpu
