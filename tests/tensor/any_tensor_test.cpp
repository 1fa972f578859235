#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "values.hpp"

namespace ricci::test {
namespace {

using testing::ElementsAre;

template <class T>
std::vector<T> elements_of(const AnyTensor& tensor) {
  const auto access = tensor.read<T>();
  return {access.begin(), access.end()};
}

TEST(AnyTensor, HasItsShapeAsValues) {
  const AnyTensor tensor(DType::int16, {2, 1, 3});
  EXPECT_EQ(tensor.dtype(), DType::int16);
  EXPECT_EQ(tensor.device(), Device());
  EXPECT_EQ(tensor.rank(), 3U);
  EXPECT_EQ(tensor.extent(2), 3);
  EXPECT_THAT(elements_of<std::int16_t>(tensor), ElementsAre(0, 0, 0, 0, 0, 0));
  EXPECT_EQ(AnyTensor(DType::float32, {}).size(), 1);
  EXPECT_EQ(AnyTensor(DType::float32, {3, 0}).size(), 0);
}

TEST(AnyTensor, SharesItsElementsUntilCloned) {
  AnyTensor first(DType::int32, {2, 2});
  AnyTensor second = first;
  const AnyTensor clone = first.clone();
  second.write<int>()(1, 0) = 5;
  EXPECT_THAT(elements_of<int>(first), ElementsAre(0, 0, 5, 0));
  EXPECT_THAT(elements_of<int>(clone), ElementsAre(0, 0, 0, 0));
}

TEST(AnyTensor, GuardKeepsTheElementsAlive) {
  MarkingAllocator allocator;
  AnyTensor tensor(uninitialized, DType::uint8, AxisValues{3}, &allocator);
  {
    const auto access = tensor.read<std::uint8_t>();
    tensor = AnyTensor();
    EXPECT_EQ(allocator.live, 1);
    EXPECT_EQ(access[2], MarkingAllocator::mark);
  }
  EXPECT_EQ(allocator.live, 0);
}

TEST(AnyTensor, CopiesAnyOperand) {
  int elements[] = {1, 2, 3, 4};
  const AnyTensor tensor(View<int, 2, 2>(elements, {}, {1, 2}));
  elements[0] = 9;
  EXPECT_THAT(elements_of<int>(tensor), ElementsAre(1, 3, 2, 4));
}

TEST(AnyTensor, RefusesMisuse) {
  const AnyTensor tensor(DType::float32, {2, 3});
  EXPECT_EQ(refusal_of<DTypeError>([&] { tensor.read<double>(); }),
            "AnyTensor: its elements are float32, but were asked for as float64");
  EXPECT_EQ(refusal_of([&] { tensor.read<float>()(0, 3); }),
            "AnyTensor: shape (2, 3) has no element (0, 3)");
  EXPECT_THROW(tensor.read<float>()(-1, 0), Error);
  EXPECT_THROW(tensor.read<float>()(0), Error);
  EXPECT_THROW(tensor.extent(2), Error);
  EXPECT_THROW(AnyTensor(DType::float32, {-2}), Error);
  EXPECT_THROW(AnyTensor(DType::float32, AxisValues(65, 1)), Error);
  EXPECT_EQ(refusal_of([] { einsum("i", AnyTensor()); }),
            "AnyTensor: the handle is null, or has been moved from");
}

TEST(Cast, CopiesIntoATypedTensor) {
  const auto source = random_filled(Tensor<float, 2, dyn>(5), 1);
  const auto fixed = cast<Tensor<float, dyn, 5>>(AnyTensor(source));
  EXPECT_EQ(fixed.extent(0), 2);
  EXPECT_THAT(fixed, testing::ElementsAreArray(source.data(), 10));
  EXPECT_EQ(cast<Tensor<int>>(7)(), 7);
  EXPECT_EQ((cast<Tensor<int, dyn, 3>>(AnyTensor(DType::int32, {0, 3})).size()), 0);
}

TEST(Cast, ChecksDtypeRankAndExtents) {
  const AnyTensor tensor(DType::float64, {2, 5});
  EXPECT_EQ(refusal_of<DTypeError>([&] { cast<Tensor<float, 2, 5>>(tensor); }),
            "cast: the elements are float64, but the type holds float32");
  EXPECT_EQ(refusal_of([&] { cast<Tensor<double, dyn>>(tensor); }),
            "cast: shape (2, 5) has rank 2, but the type's shape (dyn) has rank 1");
  EXPECT_EQ(refusal_of([&] { cast<Tensor<double, dyn, 4>>(tensor); }),
            "cast: axis 1 has extent 5 in shape (2, 5), but 4 in the type's shape (dyn, 4)");
}

}  // namespace
}  // namespace ricci::test
