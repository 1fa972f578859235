// Each verb on tensors that are not on the host, against the same call on the host.

#include <type_traits>

#include <ricci/io/files.hpp>

#include "fixtures.hpp"
#include "support/folder.hpp"

namespace ricci::test {
namespace {

using Call = std::function<AnyTensor(const AnyTensor&, const AnyTensor&)>;

std::vector<Call> calls() {
  using X = const AnyTensor&;
  return {
      [](X a, X) { return a.clone(); },
      [](X a, X) { return AnyTensor(slice(a, Slice{1}, Slice{.step = -2})); },
      [](X a, X) { return AnyTensor(rearrange_view("i (j k:2) -> k j i", a)); },
      [](X a, X) { return reduce("i j -> j", a, Reducer::max); },
      [](X a, X b) { return map("i j, i j -> j i", unary(Unary::abs, a), b, Join::multiply); },
      [](X a, X) { return cast(DType::float64, cast(DType::int16, a)); },
      [](X a, X) { return norm1(a); },
      [](X a, X b) { return concatenate(1, a, b, a); },
      [](X a, X b) { return stack({.alpha = 2}, 1, a, b); },
      [](X a, X b) {
        return concatenate({.beta = 2, .c = b}, 0, slice(a, Slice{2}), slice(a, Slice{0, 2}));
      },
      [](X a, X) { return pad({{1, 2}, {0, 3}}, a, 7.0); },
      [](X a, X) { return pad({{0, 1}, {2, 0}}, a); },
      [](X a, X) { return pad({{5, 1}, {2, 0}}, a, PadMode::reflect); },
      [](X a, X b) { return pack("i *", a, b).tensor; },
      [](X a, X) { return unpack("i *", a, {{2}, {2, 2}})[1]; },
      [](X a, X b) { return rearrange("n i j -> i (n j)", std::vector{a, b}); },
      [](X a, X b) { return reduce("n i j -> j i", std::vector{a, b}, Reducer::min); },
      [](X a, X b) {
        AnyTensor target = a.clone();
        accumulate(target, slice(b, 0), 2);
        // The output overlaps its operands.
        concatenate_into(0, target, slice(target, Slice{1}), slice(target, Slice{0, 1}));
        contract("D(i,j)+=X(i,j)", target, b);
        return target;
      },
  };
}

TEST_F(AnyGpu, EveryVerbStaysOnTheDevice) {
  const Matrix a(4, 6);
  const Matrix b(4, 6);
  int number = 0;
  for (const Call& call : calls()) {
    SCOPED_TRACE(number++);
    const AnyTensor expected = call(AnyTensor(a), AnyTensor(b));
    EXPECT_EQ(expected.device(), host);
    const auto fetched = statistics(gpu).bytes_out;
    const AnyTensor result = call(AnyTensor(a, gpu), AnyTensor(b, gpu));
    EXPECT_EQ(result.copies(), Devices{gpu});
    EXPECT_EQ(statistics(gpu).bytes_out, fetched);
    EXPECT_TRUE(std::ranges::equal(result.extents(), expected.extents()));
    EXPECT_EQ(values_of(result), values_of(expected));
    EXPECT_EQ(values_of(call(AnyTensor(a, gpu), AnyTensor(b))), values_of(expected));
  }
}

TEST_F(AnyGpu, HostTensorsAreAssembledOnANamedGpu) {
  const Matrix a(4, 6);
  const AnyTensor padded = pad({.device = gpu}, {{1, 0}, {0, 1}}, a, 3.0);
  EXPECT_EQ(padded.copies(), Devices{host});
  EXPECT_EQ(values_of(padded), values_of(pad({{1, 0}, {0, 1}}, a, 3.0)));
  EXPECT_GE(statistics(gpu).bytes_in, a.bytes());
}

TEST_F(AnyGpu, PrintsAndSaves) {
  const Matrix a(3, 4);
  const AnyTensor there(a, gpu);
  EXPECT_EQ(to_string(there), to_string(a));
  EXPECT_EQ(to_string(slice(there, 1)), to_string(slice(a, 1)));
  EXPECT_EQ(there.copies(), Devices{gpu});
  EXPECT_TRUE(refuses("use its guard", [&] { cast<View<const double, 4>>(slice(there, 1)); }));

  const Folder folder;
  for (const char* const name : {"a.npy", "a.mtx", "a.tns"}) {
    save(folder / name, AnyTensor(a, gpu));
    EXPECT_EQ(values_of(AnyTensor(Operand(load(folder / name)))), a.values) << name;
  }
}

template <class Wanted, class Given>
void expect_type(const Given& /*value*/) {
  static_assert(std::is_same_v<Given, Wanted>);
}

TEST_F(AnyGpu, StaticShapesReachIt) {
  const auto a = cast<Tensor<double, 2, 3>>(Matrix(2, 3));
  const auto b = cast<Tensor<double, 3, dyn>>(Matrix(3, 5));
  const DeviceTensor<double, 2, 3> left(a, gpu);
  const DeviceTensor<double, 3, dyn> right(b, gpu);

  const auto result = einsum<"ij,jk->ik">(left, right);
  expect_type<DeviceTensor<double, 2, dyn>>(result);
  EXPECT_EQ(result.copies(), Devices{gpu});
  EXPECT_EQ(result.extent(1), 5);
  EXPECT_TRUE((cast<Tensor<double, 2, dyn>>(result) == einsum<"ij,jk->ik">(a, b)));

  // On host tensors, these would be inlined loops.
  const auto gram = einsum<"ij,kj->ik">(ricci::conj(left), a);
  expect_type<DeviceTensor<double, 2, 2>>(gram);
  const auto expected = einsum<"ij,kj->ik">(a, a);
  EXPECT_EQ(gram.read()(1, 0), expected(1, 0));
  Tensor<double, 2, 2> on_host;
  einsum_into<"ij,kj->ik">(on_host, left, left);
  EXPECT_TRUE(on_host == expected);
  DeviceTensor<double, 2, 2> output(gpu);
  einsum_into<"ij,kj->ik">(output.with(Copies::temporary), a, a);
  contract<"D(i,k)+=G(i,k)">(output, gram);
  EXPECT_EQ(output.read()(0, 1), 2 * expected(0, 1));
  EXPECT_TRUE((einsum<"ij,kj->ik">({.device = gpu}, a, a) == expected));

  const auto padded = pad<Margin{1, 0}, Margin{0, 0}>(concatenate<0>(left, a));
  expect_type<DeviceTensor<double, 5, 3>>(padded);
  EXPECT_EQ(padded.read()(4, 2), a(1, 2));
  const auto narrow = cast<float>(reduce<Reducer::max, 0>(left));
  expect_type<DeviceTensor<float, 3>>(narrow);
  EXPECT_EQ(narrow.read()(1), std::max(a(0, 1), a(1, 1)));
  const auto packed = pack<"i *">(left, left).tensor;
  expect_type<DeviceTensor<double, 2, 6>>(packed);
  EXPECT_EQ(packed.read()(1, 4), a(1, 1));
  EXPECT_EQ(parse_shape<"j k">(right).at("k"), 5);

  const auto fixed = cast<DeviceTensor<double, 3, 5>>(right);
  EXPECT_EQ(fixed.read().data(), right.read().data());
  EXPECT_THROW((DeviceTensor<double, 3, 4>(right.any())), Error);
  EXPECT_THROW((DeviceTensor<float, 3, 5>(right.any())), DTypeError);
}

}  // namespace
}  // namespace ricci::test
