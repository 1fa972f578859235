#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "values.hpp"

namespace ricci::test {
namespace {

using testing::Each;
using testing::ElementsAre;

static_assert(std::is_empty_v<Extents<2, 3>>);
static_assert(sizeof(Extents<2, dyn, 3, dyn>) == 2 * sizeof(Index));
static_assert(Extents<2, dyn, 3, dyn>(5, 7) == Extents<2, dyn, 3, dyn>(2, 5, 3, 7));
static_assert(Extents<2, dyn, 3, dyn>(5, 7).all() == std::array<Index, 4>{2, 5, 3, 7});

static_assert(sizeof(Tensor<float, 3>) == 3 * sizeof(float));
static_assert(std::is_trivially_copyable_v<Tensor<double, 16, 16>>);
static_assert(sizeof(Tensor<double, 1000, 1000>) < 64);
static_assert(std::is_nothrow_move_constructible_v<Tensor<double, dyn>>);
static_assert(Tensor<int, 2, 3>::of({1, 2, 3, 4, 5, 6})(1, 0) == 4);
static_assert(Tensor<int, 2, 3>()(1, 2) == 0);
static_assert(Tensor<int, 2, dyn>::static_extent(1) == dyn && Tensor<int, 2, dyn>::rank() == 2);

static_assert(std::is_convertible_v<Tensor<int, 2, 3>&, View<const int, dyn, 3>>);
static_assert(std::is_convertible_v<View<int, 2>, View<const int, dyn>>);
static_assert(!std::is_constructible_v<View<int, 2>, const Tensor<int, 2>&>);
static_assert(!std::is_constructible_v<View<int, 2>, View<const int, 2>>);
static_assert(!std::is_constructible_v<View<const int, 2>, Tensor<int, 2>>);
static_assert(!std::is_constructible_v<View<int, 2>, Tensor<int, dyn>&>);
static_assert(!std::is_constructible_v<View<int, 2>, Tensor<int, 2, 1>&>);
static_assert(!std::is_constructible_v<View<int, 2>, Tensor<float, 2>&>);

static_assert(Writable<Tensor<int, 2>&> && Writable<View<int, 2>> && Writable<AnyTensor&> &&
              Writable<double&>);
static_assert(!Writable<Tensor<int, 2>> && !Writable<const Tensor<int, 2>&> &&
              !Writable<View<const int, 2>> && !Writable<const AnyTensor&> && !Writable<double> &&
              !Writable<Conjugated<Tensor<int, 2>&>>);

TEST(Tensor, StartsZeroFilledEvenInAReusedBlock) {
  for (int round = 0; round < 2; ++round) {
    Tensor<float, dyn, 256> tensor(256);
    EXPECT_EQ(std::ranges::count(tensor, 0.0F), 256 * 256);
    std::ranges::fill(tensor, 1.0F);
  }
}

TEST(Tensor, IsRowMajorAndAligned) {
  Tensor<std::int8_t, dyn, 3, dyn> tensor(2, 5);
  EXPECT_EQ(&tensor(1, 2, 3) - tensor.data(), 28);
  EXPECT_THAT(tensor.view().strides(), ElementsAre(15, 5, 1));
  EXPECT_EQ(tensor.size(), 30);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(tensor.data()) % 64, 0U);
}

TEST(Tensor, CopiesItsElements) {
  auto first = Tensor<int, dyn>::of({3}, {1, 2, 3});
  Tensor<int, dyn> second = first;
  first(0) = 9;
  EXPECT_THAT(second, ElementsAre(1, 2, 3));

  const int* block = second.data();
  second = first;
  EXPECT_EQ(second, first);
  EXPECT_EQ(second.data(), block);

  const Tensor<int, dyn> longer(5);
  second = longer;
  EXPECT_THAT(second, ElementsAre(0, 0, 0, 0, 0));
  EXPECT_NE(second, first);
}

TEST(Tensor, MovesItsBlockAndRefusesUseAfterwards) {
  Tensor<double, 512> first;
  const double* block = first.data();
  const Tensor<double, 512> second = std::move(first);
  EXPECT_EQ(second.data(), block);
  // NOLINTBEGIN(bugprone-use-after-move)
  EXPECT_THROW(einsum<"i->">(first), Error);
  EXPECT_THROW(einsum("i->", first), Error);
  // NOLINTEND(bugprone-use-after-move)
  first = second;
  EXPECT_THAT(first, Each(0));
}

TEST(Tensor, ReturnsItsBlockToItsAllocator) {
  MarkingAllocator allocator;
  Tensor<std::uint8_t, dyn> tensor(uninitialized, {4}, &allocator);
  EXPECT_THAT(tensor, Each(MarkingAllocator::mark));
  const Tensor<std::uint8_t, dyn> copy = tensor;
  EXPECT_EQ(copy.size(), 4);
  EXPECT_EQ(allocator.live, 1);
  tensor = Tensor<std::uint8_t, dyn>();
  EXPECT_EQ(allocator.live, 0);
}

TEST(Tensor, RefusesImpossibleShapes) {
  using Matrix = Tensor<double, 2, dyn>;
  EXPECT_EQ(refusal_of([] { return Matrix(-1); }),
            "extents: axis 1 of shape (2, -1) has the negative extent -1");
  EXPECT_EQ(refusal_of([] { return Matrix(3, 4); }),
            "extents: axis 0 has extent 3 in shape (3, 4), but 2 in the type's shape (2, dyn)");
  EXPECT_THAT(refusal_of([] { return Matrix(Index{1} << 62); }), testing::HasSubstr("overflows"));
  EXPECT_THAT(refusal_of([] { return Matrix(Index{1} << 60); }), testing::HasSubstr("overflows"));
  EXPECT_EQ(refusal_of([] { return Matrix::of({2}, {1, 2, 3}); }),
            "Tensor::of: shape (2, 2) needs one value for each element, but got 3");
}

TEST(View, FollowsItsStrides) {
  int elements[] = {0, 1, 2, 3, 4, 5};
  EXPECT_EQ((View<int, dyn, 3>(elements, 2)(1, 1)), 4);
  EXPECT_EQ((View<int, 3, 2>(elements, {}, {1, 3})(2, 1)), 5);
  const View<const int, dyn, dyn> reversed(elements + 5, {2, 3}, {0, -2});
  EXPECT_EQ(reversed(1, 2), 1);
  const Operand erased = reversed;
  EXPECT_EQ(erased.data, elements + 5);
  EXPECT_EQ(erased.layout.dtype, DType::int32);
  EXPECT_THAT(erased.layout.extents, ElementsAre(2, 3));
  EXPECT_THAT(erased.layout.byte_strides, ElementsAre(0, -8));
}

TEST(View, WritesThroughToItsTensor) {
  Tensor<int, 2, 3> tensor;
  const View<int, dyn, dyn> view = tensor;
  view(1, 2) = 7;
  EXPECT_EQ(tensor(1, 2), 7);
  EXPECT_EQ(View(std::as_const(tensor))(1, 2), 7);
}

TEST(View, RefusesAStrideThatOverflowsInBytes) {
  const double element = 0;
  const View<const double, dyn> view(&element, {2}, {Index{1} << 61});
  EXPECT_THAT(refusal_of([&] { return as_operand(view); }), testing::HasSubstr("overflows"));
}

}  // namespace
}  // namespace ricci::test
