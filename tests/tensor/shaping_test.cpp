// The verbs that cut, join and view tensors.

#include <array>
#include <complex>
#include <cstdint>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "values.hpp"

namespace ricci::test {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::StartsWith;

constexpr auto six = Tensor<int, 2, 3>::of({1, 2, 3, 4, 5, 6});
constexpr auto two = Tensor<int, 2, 1>::of({7, 8});

template <class X>
std::vector<int> values_of(const X& x) {
  const auto elements = cast(DType::int32, x).template read<int>();
  return {elements.begin(), elements.end()};
}

template <class X>
constexpr bool has_view = requires { rearrange_view<"i j -> j i">(std::declval<X>()); };
static_assert(has_view<Tensor<int, 2, 3>&> && has_view<View<int, 2, 3>>);
static_assert(!has_view<Tensor<int, 2, 3>> && !has_view<const Tensor<int, 2, 3>>);
static_assert(!has_view<Conjugated<Tensor<std::complex<float>, 2, 3>&>>);

static_assert(rearrange_view<"i j -> 1 (i j)">(six)(0, 4) == 5);
static_assert(permute<-1, 0>(six)(2, 0) == 3 && broadcast<4, 2, 5>(two)(3, 1, 4) == 8);
static_assert(reshape<dyn, 2>(permute<1, 0>(six)) == Tensor<int, 3, 2>::of({1, 4, 2, 5, 3, 6}));
static_assert(cast<float>(slice(six, -1, range<unbounded, unbounded, -2>)) ==
              Tensor<float, 2>::of({6, 4}));
static_assert(cast<std::uint8_t>(255.5F) == 255 && cast<std::int8_t>(-129.0) == 127);
static_assert(cast<float16>(-1 - 0x1p-11 - 0x1p-40)() == -1 - 0x1p-10F);
static_assert(cast<float16>(1 + 0x3p-11 - 0x1p-40)() == 1 + 0x1p-10F);
static_assert([] {
  Tensor<float, 3, 2> target;
  cast_into(permute<1, 0>(target), six);
  return target == Tensor<float, 3, 2>::of({1, 4, 2, 5, 3, 6});
}());
static_assert(reduce<"n i j -> j", Reducer::sum>(std::array{six, six})(2) == 18);
static_assert(concatenate<1>(two, six) == Tensor<int, 2, 4>::of({7, 1, 2, 3, 8, 4, 5, 6}));
static_assert(stack<-1>(two, cast<double>(two)) == Tensor<double, 2, 1, 2>::of({7, 7, 8, 8}));
static_assert(pad<Margin{0, 1}, Margin{1, 0}>(two, 9) == Tensor<int, 3, 2>::of({9, 7, 9, 8, 9, 9}));
static_assert([] {
  const auto [packed, shapes] = pack<"b *">(six, slice(two, all, 0));
  const auto [first, second] = unpack<"b *">(packed, shapes);
  auto target = six;
  accumulate(target, second, all, 1);
  insert(target, slice(first, 1), 0);
  return target == Tensor<int, 2, 3>::of({4, 5, 6, 4, 13, 6});
}());

TEST(Views, RearrangeSharesElementsOrFails) {
  auto x = random_filled(Tensor<int, dyn, 6, 5>(4), 1);
  const View<int, 3, 5, dyn, 2> split = rearrange_view<"b (h p:3) c -> p c b h">(x);
  EXPECT_EQ(&split(2, 4, 3, 1), &x(3, 5, 4));
  const auto merged = cast<View<const int, dyn, 30>>(rearrange_view("b h c -> b (h c)", x));
  EXPECT_EQ(&merged(2, 13), &x(2, 2, 3));
  EXPECT_THAT(refusal_of([&] { rearrange_view<"b h c -> b (c h)">(x); }),
              StartsWith("rearrange_view: no strides merge the axes of shape (4, 6, 5)"));
  EXPECT_THROW(rearrange_view<"i j -> (j i)">(six), Error);
}

TEST(Views, ReshapeFindsStridesWhereThereAreAny) {
  auto x = random_filled(Tensor<int, dyn, 6, 4>(5), 2);
  const auto gapped = slice(x, all, all, range<0, 4, 2>);
  const auto rows = slice(x, all, range<0, 4>);
  EXPECT_THAT(values_of(reshape_view<3, 1, dyn>(gapped)), ElementsAreArray(values_of(gapped)));
  EXPECT_THAT(values_of(reshape_view<dyn, 2, dyn>(rows, 5, 8)), ElementsAreArray(values_of(rows)));
  EXPECT_THROW((reshape_view<dyn, 8>(rows)), Error);
  EXPECT_THAT((reshape<dyn, 8>(rows)), ElementsAreArray(values_of(rows)));
  EXPECT_EQ(refusal_of([&] { reshape<11, 11>(reshape_view<dyn>(x)); }),
            "reshape: shape (120) has 120 elements, but the new shape has 121");
  EXPECT_THROW((reshape<7, dyn>(x)), Error);
  EXPECT_THROW((reshape<dyn, dyn>(x, -1, 120)), Error);
}

template <class X>
constexpr bool has_slice = requires { slice(std::declval<X>(), 0); };
static_assert(has_slice<AnyTensor&> && has_slice<Operand> && !has_slice<AnyTensor>);

TEST(Views, SliceATensorWithoutAStaticRank) {
  AnyTensor x(six);
  EXPECT_THAT(values_of(slice(x, -1, range<unbounded, unbounded, -2>)), ElementsAre(6, 4));
  EXPECT_THAT(values_of(slice(slice(x, all, window<2>(-2)), 0)), ElementsAre(2, 3));
  insert(x, two, all, range<2>);
  accumulate(x, slice(x, 0), 1);
  EXPECT_THAT(values_of(x), ElementsAre(1, 2, 7, 5, 7, 15));
  EXPECT_EQ(refusal_of([&] { slice(x, 0, 0, 0); }),
            "slice: shape (2, 3) has rank 2, but 3 cuts are given");
  EXPECT_EQ(refusal_of([&] { slice(x, all, 3); }),
            "slice: axis 1 has extent 3 in shape (2, 3), so the index 3 is out of range");
  EXPECT_EQ(refusal_of([&] { insert(x, two, all, range<1>); }),
            "insert: axis 1 has extent 1 in shape (2, 1), but 2 is wanted");
}

TEST(Views, BroadcastChecksDynamicExtents) {
  const auto row = Tensor<int, dyn>::of({2}, {1, 2});
  EXPECT_THAT(values_of(broadcast<dyn, 2>(row, 2)), ElementsAre(1, 2, 1, 2));
  EXPECT_EQ(refusal_of([&] { broadcast<3>(row); }),
            "broadcast: axis 0 has extent 2 in shape (2), but 3 is wanted");
}

TEST(Views, SliceTakesEveryKindOfCut) {
  auto x = random_filled(Tensor<int, 3, dyn, 7, 6>(5), 3);
  const View<int, dyn, 2, 3> part = slice(x, -2, Slice{3, 0, -2}, window<2>(4), range<1, 99, 2>);
  EXPECT_EQ(part.extent(0), 2);
  EXPECT_EQ(&part(1, 1, 2), &x(1, 1, 5, 5));
  EXPECT_EQ(slice(x, Slice{2, 1}).size(), 0);
  EXPECT_EQ(refusal_of([&] { slice(x, 3); }),
            "slice: axis 0 has extent 3 in shape (3, 5, 7, 6), so the index 3 is out of range");
  EXPECT_THROW(slice(x, all, window<2>(4)), Error);
  EXPECT_THROW(slice(x, Slice{.step = 0}), Error);
}

TEST(Views, InsertAndAccumulateMayOverlap) {
  auto x = Tensor<int, dyn>::of({5}, {1, 2, 3, 4, 5});
  insert(x, slice(x, Slice{0, 4}), Slice{1});
  EXPECT_THAT(x, ElementsAre(1, 1, 2, 3, 4));
  accumulate({.alpha = 10}, x, AnyTensor(slice(x, Slice{2})), Slice{.step = -2});
  EXPECT_THAT(x, ElementsAre(41, 1, 32, 3, 24));
  EXPECT_EQ(refusal_of([&] { insert(x, x, Slice{1}); }),
            "insert: axis 0 has extent 5 in shape (5), but 4 is wanted");
}

TEST(Views, InsertAndAccumulateRefuseInTheirOwnName) {
  Tensor<int, 3> x;
  const Tensor<double, 3> reals;
  EXPECT_THAT(refusal_of<DTypeError>([&] { insert(x, reals); }), StartsWith("insert: "));
  EXPECT_THAT(refusal_of<DTypeError>([&] { accumulate(x, AnyTensor(reals)); }),
              StartsWith("accumulate: "));
  EXPECT_EQ(refusal_of([&] { insert({.beta = 1}, x, x); }), "insert: it takes no beta or C");
  EXPECT_THAT(refusal_of([&] { accumulate(x, 1, 3); }), StartsWith("accumulate: axis 0"));
  EXPECT_THAT(refusal_of([&] { insert(as_output(x), 1, 3); }), StartsWith("insert: axis 0"));
}

TEST(Joining, AddsExtentsAndSharesStaticOnes) {
  const auto left = cast<Tensor<int, dyn, 3>>(six);
  const Tensor<int, 2, 4> joined = concatenate<1>(left, two);
  EXPECT_THAT(joined, ElementsAre(1, 2, 3, 7, 4, 5, 6, 8));
  const Tensor<int, 2, dyn, 1> stacked = stack<1>(std::vector{two, two, two});
  EXPECT_THAT(stacked, ElementsAre(7, 7, 7, 8, 8, 8));
  EXPECT_THAT(values_of(concatenate({.alpha = -1}, -1, two, AnyTensor(six))),
              ElementsAre(-7, -1, -2, -3, -8, -4, -5, -6));
  auto output = joined;
  concatenate_into<1>(output, slice(output, all, range<2>), slice(output, all, range<0, 2>));
  EXPECT_THAT(output, ElementsAre(3, 7, 1, 2, 6, 8, 4, 5));
  EXPECT_THROW(concatenate<1>(Tensor<int, dyn, 3>(5), two), Error);
  EXPECT_THROW(stack<0>({.beta = 1}, two, two), Error);
}

TEST(Joining, PadsAlikeInlineAndPlanned) {
  for (const PadMode mode :
       {PadMode::constant, PadMode::edge, PadMode::reflect, PadMode::symmetric, PadMode::wrap}) {
    EXPECT_THAT((pad<Margin{1, 3}, Margin{7, 2}>(six, mode)),
                ElementsAreArray(values_of(pad({{1, 3}, {7, 2}}, six, mode))));
  }
  const Tensor<int, dyn> row = Tensor<int, dyn>::of({3}, {1, 2, 3});
  EXPECT_THAT((pad<Margin{2, 1}>(row, PadMode::reflect)), ElementsAre(3, 2, 1, 2, 3, 2));
  EXPECT_THROW((pad<Margin{1, 1}, Margin{}>(six, 0.5)), DTypeError);
}

TEST(Joining, PacksAndUnpacks) {
  const auto grid = random_filled(Tensor<int, 2, dyn, 2, 3>(4), 4);
  const auto [packed, shapes] = pack<"b * c">(six, permute<0, 2, 1, 3>(grid));
  static_assert(std::is_same_v<decltype(packed), const Tensor<int, 2, dyn, 3>>);
  EXPECT_EQ(packed(1, 0, 2), 6);
  EXPECT_EQ(packed(1, 1 + 4 + 3, 2), grid(1, 3, 1, 2));
  const View<const int, 2, 2, dyn, 3> second = std::get<1>(unpack<"b * c">(packed, shapes));
  EXPECT_EQ(&second(1, 1, 3, 2), &packed(1, 8, 2));

  const Packed any = pack("b * c", six, permute<0, 2, 1, 3>(grid));
  EXPECT_THAT(values_of(any.tensor), ElementsAreArray(packed));
  EXPECT_EQ(any.shapes, (PackedShapes{{}, {2, 4}}));
  EXPECT_EQ(values_of(unpack("b * c", packed, {{}, {-1, 4}})[1]), values_of(second));
  EXPECT_EQ(refusal_of([&] { unpack("b * c", any.tensor, {{2}, {3}}); }),
            "unpack: axis '*' has extent 9, but the sizes of the shapes add up to 5");
  EXPECT_THROW(unpack("b * c", any.tensor, {{-1, 2}}), Error);
  EXPECT_THROW(unpack("b * c", any.tensor, {{9}, {-1, 0}}), Error);
  EXPECT_THAT(
      refusal_of([] { pack("* c", six, two); }),
      StartsWith("pack: axis 'c' has extent 3 in operand 1, shape (2, 3), but 1 in operand 2"));

  auto x = six;
  pack_into("b *", x, slice(x, all, range<1>), slice(x, all, 0));
  EXPECT_THAT(x, ElementsAre(2, 3, 1, 5, 6, 4));
}

TEST(Cast, ConvertsElementsAlikeInlineAndPlanned) {
  const auto reals = Tensor<double, 4>::of({-1.9, 0, 300.5, 1 + 0x1p-11 + 0x1p-40});
  EXPECT_THAT(cast<int>(reals), ElementsAre(-1, 0, 300, 1));
  EXPECT_THAT(cast<std::uint8_t>(Options(), reals), ElementsAre(255, 0, 44, 1));
  EXPECT_EQ(refusal_of([&] { cast_into(View<int, dyn>(nullptr, 0), reals); }),
            "cast: axis 0 has extent 4 in shape (4), but 0 is wanted");
  EXPECT_THAT(cast<std::uint8_t>(reals), ElementsAre(255, 0, 44, 1));
  EXPECT_THAT(cast<bool>(reals), ElementsAre(true, false, true, true));
  EXPECT_EQ(static_cast<float>(cast<float16>(reals)(3)), 1 + 0x1p-10F);
  int whole = 0;
  cast_into(whole, std::complex<float>(2.5, 1));
  EXPECT_EQ(whole, 2);
}

TEST(Cast, ChecksExtentsWithoutACopy) {
  Tensor<int, dyn, 3> x(2);
  EXPECT_EQ((cast<View<int, 2, dyn>>(x).data()), x.data());
  EXPECT_EQ(refusal_of([&] { cast<View<int, 4, 3>>(x); }),
            "cast: axis 0 has extent 2 in shape (2, 3), but 4 in the type's shape (4, 3)");
  const Operand packed{x.data(), {DType::int32, {2}, {6}}};
  EXPECT_THROW((cast<View<const int, dyn>>(packed)), Error);
}

TEST(Print, AlignsColumnsAndSummarises) {
  std::ostringstream text;
  text << Tensor<float, 2, 1, 2>::of({1, -2.5, 30, 0.1F}) << ' ' << permute<1, 0>(two) << ' '
       << AnyTensor(DType::boolean, {}) << ' ' << AnyTensor();
  EXPECT_EQ(text.str(), "[[[   1, -2.5]],\n\n [[  30,  0.1]]] [[7, 8]] false null");
  EXPECT_EQ(to_string(conj(Tensor<std::complex<float>, 1>::of({{1, 2}}))), "[1-2i]");
  EXPECT_EQ(to_string(Tensor<float16, 2>::of({0.1F, 200.0F})), "[0.1, 200]");
  EXPECT_EQ(to_string(Tensor<std::int8_t, 2, 0>()), "[] shape (2, 0), int8");
  Tensor<std::int8_t, 1001> row;
  row(1000) = 9;
  EXPECT_EQ(to_string(row), "[0, 0, 0, ..., 0, 0, 9] shape (1001), int8");
  const Operand deep{row.data(), {DType::int8, AxisValues(60, 2), AxisValues(60, 0)}};
  EXPECT_LT(to_string(deep).size(), 100'000U);
}

}  // namespace
}  // namespace ricci::test
