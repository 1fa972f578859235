// The short form of bench/long_run.py, which counts the heap's bytes and not the system's pages.

#include <ricci/ricci.hpp>

#include "heap.hpp"
#include "sweep.hpp"

namespace ricci::test {
namespace {

/// Each number below 23^3 has a shape of its own, and any run of them has small and large ones.
void call_with_shapes(Index begin, Index end) {
  static const Values ones(24 * 24, 1);
  for (Index number = begin; number < end; ++number) {
    const Index code = number * 7919;
    const Index rows = 2 + (code % 23);
    const Index inner = 2 + (code / 23 % 23);
    const Index columns = 2 + (code / 23 / 23 % 23);
    const Operand a{ones.data(), shape({rows, inner}).layout};
    const Operand b{ones.data(), shape({inner, columns}).layout};
    AnyTensor result = einsum("ij,jk->ik", a, b);
    if (number % 16 == 0) submit(plan("ij,jk->ik", a, b), result, {a, b}).wait();
    ASSERT_EQ(values_of(result), Values(rows * columns, static_cast<double>(inner)));
  }
}

HeapUse use_without_plans() {
  clear_plan_cache();
  return heap_use();
}

TEST(LongRun, NewShapesLeaveTheHeapFlat) {
  call_with_shapes(0, 1500);
  const HeapUse full = heap_use();
  const HeapUse empty = use_without_plans();
  call_with_shapes(1500, 7500);
  EXPECT_LT(heap_use().bytes - empty.bytes, (full.bytes - empty.bytes) * 5 / 4);
  // A thread may have started, or be letting go of its task. A leak would be in hundreds of calls.
  const HeapUse later = use_without_plans();
  EXPECT_LT(later.blocks - empty.blocks, 50);
  EXPECT_LT(later.bytes - empty.bytes, 4096);
  EXPECT_EQ(later.mapped_bytes, empty.mapped_bytes);
}

}  // namespace
}  // namespace ricci::test
