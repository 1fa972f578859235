// Packs of Y that are cut into panels. Only products with many rows and a large block of Y get
// them, which the random cases seldom are.

#include <cstdint>
#include <string>
#include <string_view>

#include "verify.hpp"

namespace ricci::test {
namespace {

/// Matrix products in several layouts, with one or two labels along the columns and the sum.
Problem product_with_many_rows(Random& random) {
  const auto left = random.pick<std::string_view>({"bikl", "lkib", "kbil"});
  const auto right = random.pick<std::string_view>({"bklmj", "mjbkl", "lmkbj", "bjlkm"});
  const auto result = random.pick<std::string_view>({"bimj", "mbij", "jmib"});
  // Whole panels, a narrower last one, and a last vector that is partial.
  const Index columns = random.chance(0.5) ? 16 * random.between(1, 4) : random.between(9, 70);
  return problem_of({left, right}, result,
                    {{'b', random.pick<Index>({1, 1, 2})},
                     {'i', random.between(48, 60)},
                     {'j', columns},
                     {'m', random.between(1, 3)},
                     {'k', random.between(9, 70)},
                     {'l', random.between(1, 2)}});
}

TEST_IF(on_cpu(), Panels, HoldEveryColumnOfWholeAndShortBlocks) {
  int in_panels = 0;
  const int tried = for_each_seed(60, [&](Random& random) {
    using enum DType;
    Case call = plain_case(product_with_many_rows(random),
                           random.pick({float32, float64, complex64, complex128, int32}));
    for (Array& input : call.inputs) {
      const auto oddity = random.pick({Oddity::row_major, Oddity::strided, Oddity::overlapping});
      const DType dtype = input.layout.dtype;
      input = allocate(random_layout(dtype, input.layout.extents, oddity, random),
                       random_placement(dtype, oddity, random));
      input.conjugate = random.chance(0.5);
    }
    call.options.alpha = random.pick({1, -3});
    call.options.beta = random.pick({0, 0, 2});
    fill(call, Numbers::whole, random);
    call.options.tuning = kernel_sets()[random.below(kernel_sets().size())];
    call.options.tuning.strategy = Strategy::blocked;
    call.options.tuning.cache_bytes = random.pick<std::uint32_t>({16384, 32768, 65536});
    call.options.tuning.runner_up = static_cast<std::uint16_t>(random.below(3));
    call.options.context.threads = static_cast<int>(random.between(1, 2));
    std::string explanation;
    testing::AssertionResult result = computes(call, &explanation);
    if (explanation.find("in panels") != std::string::npos) ++in_panels;
    return result;
  });
  // A plan that takes another way would leave the panels untested.
  if (tried >= 30) {
    EXPECT_GE(in_panels, tried / 5);
  }
}

}  // namespace
}  // namespace ricci::test
