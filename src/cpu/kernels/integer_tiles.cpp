#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/integer_tiles.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/tiles-inl.hpp"

namespace ricci::cpu::HWY_NAMESPACE {
namespace {

const TileKernels& tiles(bool wide) {
  return wide ? all_tiles<std::uint64_t, 1> : all_tiles<std::uint32_t, 1>;
}

}  // namespace
}  // namespace ricci::cpu::HWY_NAMESPACE

#if HWY_ONCE
const ricci::cpu::TileKernels& ricci::cpu::integer_tiles(Isa isa, bool wide) {
  return RICCI_FOR_ISA(isa, tiles)(wide);
}
#endif
