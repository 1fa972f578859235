// The CPU's copies between short records and runs of their fields. Which of them a plan takes is
// not to be seen from outside, so these tests ask for the copy itself.

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "cpu/block_copy.hpp"
#include "cpu/machine.hpp"
#include "verify.hpp"

namespace ricci::test {
namespace {

/// Two rows of records, and their fields apart. Both layouts may have gaps.
struct Records {
  Records(Index element_bytes, Index field_count, Random& random)
      : bytes(element_bytes),
        fields(field_count),
        count(random.chance(0.3) ? 256 / bytes * random.between(1, 3)
                                 : random.between(64 / bytes, 2300 / bytes)),
        pitch(bytes * (fields + (fields * bytes >= 16 && bytes >= 4 ? random.pick({0, 0, 1}) : 0))),
        run((count + random.between(1, 3)) * bytes),
        row((count * pitch) + random.pick<Index>({64, bytes})) {}

  cpu::CopyLoops loops(bool zips) const {
    cpu::CopyLoops all = {{fields, bytes, run}, {count, pitch, bytes}, {2, row, fields * run + 64}};
    for (cpu::CopyLoop& loop : all) {
      if (zips) std::swap(loop.from, loop.to);
    }
    return all;
  }

  Index bytes;
  Index fields;
  Index count;
  Index pitch;
  Index run;
  Index row;
};

/// Bytes that end with the last element, so that the sanitizers see any access beyond it.
std::vector<std::byte> bytes_for(const cpu::CopyLoops& loops, Index cpu::CopyLoop::* side,
                                 Index first, Random& random) {
  for (const cpu::CopyLoop& loop : loops) first += (loop.extent - 1) * loop.*side;
  std::vector<std::byte> all(static_cast<std::size_t>(first));
  for (std::byte& byte : all) byte = static_cast<std::byte>(random.bits());
  return all;
}

testing::AssertionResult copies_right(const cpu::CopyLoops& loops, Index bytes,
                                      const cpu::CopyMethod& method, cpu::CopyKernel kernel,
                                      Random& random) {
  const auto margin = random.pick<Index>({0, 16, 32, 48, bytes, 1});
  const auto source = bytes_for(loops, &cpu::CopyLoop::from, bytes, random);
  auto target = bytes_for(loops, &cpu::CopyLoop::to, margin + bytes, random);
  auto expected = target;
  for (Index i = 0; i < loops[0].extent * loops[1].extent * loops[2].extent; ++i) {
    Index from = 0;
    Index to = margin;
    for (Index rest = i; const cpu::CopyLoop& loop : loops) {
      from += rest % loop.extent * loop.from;
      to += rest % loop.extent * loop.to;
      rest /= loop.extent;
    }
    std::copy_n(source.begin() + from, bytes, expected.begin() + to);
  }
  cpu::Prefetch nothing;
  cpu::BlockCopy(method).run(source.data(), target.data() + margin, nothing, kernel);
  if (target == expected) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << loops[1].extent << " records of " << loops[0].extent << " fields of " << bytes
         << " bytes, with a margin of " << margin;
}

TEST_IF(on_cpu(), Records, ZipAndUnzipEveryElementAndNoOtherByte) {
  int taken = 0;
  int possible = 0;
  int streamed = 0;
  for_each_seed(150, [&](Random& random) {
    const auto bytes = random.pick<Index>({1, 2, 4, 4, 8, 8, 16});
    const Index most_fields = bytes < 4 || random.chance(0.4) ? 4 : random.pick({7, 31});
    const Records records(bytes, random.between(2, most_fields), random);
    for (const Tuning& tuning : kernel_sets()) {
      const cpu::CopyKernels& kernels = *cpu::Machine(tuning, 1).copies;
      for (const bool zips : {false, true}) {
        const cpu::CopyLoops loops = records.loops(zips);
        const cpu::CopyMethod method(loops, bytes, !zips, kernels);
        auto result = copies_right(loops, bytes, method, nullptr, random);
        const cpu::CopyKernel streams = method.stream_kernel(kernels);
        if (result && streams != nullptr && streams == kernels.stream_zip) {
          result = copies_right(loops, bytes, method, streams, random);
          kernels.finish_streams();
          ++streamed;
        }
        if (!result)
          return result << (zips ? ", zipped" : ", unzipped") << " by " << name_of(tuning.isa);
        possible += kernels.zip != nullptr ? 1 : 0;
        taken += method.kernel == (zips ? kernels.zip : kernels.unzip) ? 1 : 0;
      }
    }
    return testing::AssertionSuccess();
  });
  // Other copies may be cheaper, but not so often that these go untested.
  if (possible >= 200) {
    EXPECT_GE(taken, possible / 3);
    EXPECT_GE(streamed, possible / 50);
  }
}

TEST_IF(on_cpu(), Records, AreReadFromAnyLayout) {
  for_each_seed(80, [&](Random& random) {
    using enum DType;
    const Problem problem = problem_of(
        {"nab"}, random.pick<std::string_view>({"abn", "ban"}),
        {{'n', random.between(70, 300)}, {'a', random.between(1, 4)}, {'b', random.between(2, 6)}});
    Case call = plain_case(problem, random.pick({uint8, int16, float32, float64, complex128}));
    Layout layout = call.inputs[0].layout;
    // Records that run backwards, repeat, overlap or are not aligned.
    const Index pitch = layout.byte_strides[0];
    layout.byte_strides[0] =
        random.pick({pitch, -pitch, Index{0}, layout.byte_strides[1], pitch + 1});
    call.inputs[0] = allocate(layout, random_placement(layout.dtype, Oddity::unaligned, random));
    fill(call, Numbers::whole, random);
    call.options.tuning = kernel_sets()[random.below(kernel_sets().size())];
    return computes(call);
  });
}

}  // namespace
}  // namespace ricci::test
