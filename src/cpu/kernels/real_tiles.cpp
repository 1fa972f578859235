#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/real_tiles.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/tiles-inl.hpp"

namespace ricci::cpu::HWY_NAMESPACE {
namespace {

const TileKernels& tiles(bool wide) { return wide ? all_tiles<double, 1> : all_tiles<float, 1>; }

}  // namespace
}  // namespace ricci::cpu::HWY_NAMESPACE

#if HWY_ONCE
const ricci::cpu::TileKernels& ricci::cpu::real_tiles(Isa isa, bool wide) {
  return RICCI_FOR_ISA(isa, tiles)(wide);
}
#endif
