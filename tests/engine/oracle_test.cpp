// The checks that the other tests lean on must be able to fail.

#include <complex>
#include <cstddef>
#include <new>
#include <vector>

#include "crash_note.hpp"
#include "support/allocation_count.hpp"
#include "verify.hpp"

namespace ricci::test {
namespace {

/// `i,i->` with a result that the test sums itself.
class DotOracle : public testing::Test {
 protected:
  void draw(Index length, DType dtype, Numbers numbers) {
    call_ = plain_case(problem_of({"i", "i"}, "", {{'i', length}}), dtype, numbers);
  }

  /// Judges the sum in which the first term counts `first` times, and partial sums are `partial`.
  bool accepts(double first, DType partial) const {
    const std::vector<Value> a = read(call_.inputs[0]);
    const std::vector<Value> b = read(call_.inputs[1]);
    Value sum;
    for (std::size_t i = 0; i < a.size(); ++i) {
      sum =
          cast(value_of(sum.number + ((i == 0 ? first : 1) * a[i].number * b[i].number)), partial);
    }
    write(call_.output, {&sum, 1});
    return Oracle(call_).accepts(call_.output);
  }

  void expect_every_term_to_count(DType partial) const {
    EXPECT_TRUE(accepts(1, partial)) << call_.describe();
    EXPECT_FALSE(accepts(0, partial)) << call_.describe();
    EXPECT_FALSE(accepts(2, partial)) << call_.describe();
  }

  Case& call() { return call_; }

 private:
  Case call_;
};

TEST_F(DotOracle, SeesADroppedOrDoubledTerm) {
  for (const DType dtype : {DType::float32, DType::float64, DType::complex64, DType::complex128}) {
    draw(500, dtype, Numbers::fractions);
    expect_every_term_to_count(dtype);
    draw(30000, dtype, Numbers::whole);
    expect_every_term_to_count(dtype);
  }
  draw(300, DType::float16, Numbers::whole);
  expect_every_term_to_count(DType::float32);
  draw(300, DType::int16, Numbers::whole);
  expect_every_term_to_count(DType::int16);
}

TEST_F(DotOracle, SeesPartialSumsThatAreTooNarrow) {
  for (const DType half : {DType::float16, DType::bfloat16}) {
    draw(200, half, Numbers::fractions);
    EXPECT_TRUE(accepts(1, DType::float32));
    EXPECT_FALSE(accepts(1, half));
  }
  draw(200, DType::float32, Numbers::fractions);
  call().options.precision = Precision::float64;
  EXPECT_TRUE(accepts(1, DType::float64));
  EXPECT_FALSE(accepts(1, DType::float32));
}

TEST(Cast, RoundsBothPartsOfAComplexNumber) {
  EXPECT_EQ(cast(value_of({0.1, 0.3}), DType::complex64).number, std::complex<double>(0.1F, 0.3F));
}

TEST(Cast, RoundsADoubleToAHalfOnce) {
  EXPECT_EQ(cast(value_of(1 + 0x1p-11), DType::float16).number, 1.0);
  EXPECT_EQ(cast(value_of(1 + 0x1p-11 + 0x1p-40), DType::float16).number, 1 + 0x1p-10);
  EXPECT_EQ(cast(value_of(1 + 0x1p-8 + 0x1p-40), DType::bfloat16).number, 1 + 0x1p-7);
}

TEST_F(DotOracle, SeesAnUnwrittenOutput) {
  for (const DType dtype : {DType::boolean, DType::bfloat16, DType::complex128}) {
    draw(9, dtype, Numbers::whole);
    EXPECT_FALSE(Oracle(call()).accepts(call().output));
  }
}

TEST(AllocationCount, CountsPlainArrayAndAlignedForms) {
  const std::size_t before = allocation_count();
  operator delete(operator new(8));
  operator delete[](operator new[](8));
  operator delete(operator new(8, std::align_val_t{64}), std::align_val_t{64});
  EXPECT_EQ(allocation_count() - before, 3U);
}

TEST(GuardPagesDeathTest, FaultOneByteOutsideAnArray) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const Layout layout = row_major(DType::uint8, {5});
  const Array last = allocate(layout);
  const Array first = allocate(layout, {.at_start = true});
  const CrashNote note("the case that crashed");
  const auto touch = [](const volatile std::byte* address) { return *address; };
  EXPECT_DEATH(touch(last.data + 5), "the case that crashed");
  EXPECT_DEATH(touch(first.data - 1), "the case that crashed");
}

}  // namespace
}  // namespace ricci::test
