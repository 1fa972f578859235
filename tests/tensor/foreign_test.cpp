#include <cstddef>
#include <cstdint>
#include <span>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <Eigen/Core>

#include "values.hpp"

namespace ricci::test {
namespace {

using testing::ElementsAre;

/// The members of a `std::mdspan<T, extents<int, 2, dynamic_extent>, layout_left>`.
template <class T>
struct ColumnMajorSpan {
  using reference = T&;

  static constexpr std::size_t rank() { return 2; }
  static constexpr std::size_t static_extent(std::size_t axis) {
    return axis == 0 ? 2 : std::dynamic_extent;
  }
  static constexpr bool is_always_strided() { return true; }
  int extent(std::size_t axis) const { return axis == 0 ? 2 : columns; }
  int stride(std::size_t axis) const { return axis == 0 ? 1 : 2; }
  T* const& data_handle() const { return data; }

  T* data;
  int columns;
};

/// Its accessor computes the elements, so the memory does not hold them.
struct ScaledSpan : ColumnMajorSpan<int> {
  using reference = int;
};

static_assert(std::is_same_v<ViewOf<ColumnMajorSpan<int>>, View<int, 2, dyn>>);
static_assert(Writable<ColumnMajorSpan<int>> && !Writable<ColumnMajorSpan<const int>&>);
static_assert(!Readable<ScaledSpan>);

TEST(Foreign, ReadsAndWritesAnMdspan) {
  int elements[] = {1, 2, 3, 4, 5, 6};
  const ColumnMajorSpan<int> span{elements, 3};
  EXPECT_THAT(rearrange<"i j -> (i j)">(span), ElementsAre(1, 3, 5, 2, 4, 6));
  repeat_into<"j -> 2 j">(span, Tensor<int, 3>::of({7, 8, 9}));
  EXPECT_THAT(elements, ElementsAre(7, 7, 8, 8, 9, 9));
}

using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, 4, Eigen::RowMajor>;

static_assert(std::is_same_v<ViewOf<RowMajor&>, View<double, dyn, 4>>);
static_assert(std::is_same_v<ViewOf<const Eigen::RowVector3f&>, View<const float, 3>>);
static_assert(Writable<Eigen::Block<RowMajor>> && Writable<Eigen::Map<RowMajor>>);
static_assert(!Writable<RowMajor> && !Writable<const RowMajor&> &&
              !Writable<Eigen::Map<const RowMajor>>);
static_assert(!Readable<decltype((RowMajor() * 2).transpose())>);

template <class X>
concept Transposable = requires { permute<1, 0>(std::declval<X>()); };

static_assert(!Transposable<RowMajor> && !Transposable<Eigen::Ref<const RowMajor>>);
static_assert(Transposable<Eigen::Ref<const RowMajor>&> && Transposable<Eigen::Ref<RowMajor>> &&
              Transposable<Eigen::Map<const RowMajor>> && Readable<Eigen::Ref<const RowMajor>>);

TEST(Foreign, ReadsAndWritesEigen) {
  const auto values = random_filled(Tensor<double, 5, 4>(), 1);
  const Eigen::Map<const RowMajor> map(values.data(), 5, 4);
  const Eigen::MatrixXd matrix = map;
  EXPECT_EQ((cast<Tensor<double, 5, 4>>(matrix)), values);
  EXPECT_EQ((&permute<1, 0>(matrix)(3, 2)), &matrix(2, 3));

  Eigen::MatrixXd target = Eigen::MatrixXd::Zero(6, 6);
  Eigen::MatrixXd expected = target;
  einsum_into<"ij,jk->ik">(target.block(1, 2, 4, 3), map.transpose(), matrix.rightCols(3));
  expected.block(1, 2, 4, 3) = map.transpose().lazyProduct(matrix.rightCols(3));
  Eigen::Ref<Eigen::MatrixXd> corner = target.topLeftCorner(5, 2);
  contract<"D(i,j)+=U(i)*V(j)">(corner, map.col(1), matrix.row(2).head<2>());
  expected.topLeftCorner(5, 2) += map.col(1).lazyProduct(matrix.row(2).head<2>());
  EXPECT_TRUE(target == expected);
}

/// The layout of DLPack's structs.
struct DlTensor {
  void* data;
  struct {
    std::int32_t device_type, device_id;
  } device;
  std::int32_t ndim;
  struct {
    std::uint8_t code, bits;
    std::uint16_t lanes;
  } dtype;
  std::int64_t* shape;
  std::int64_t* strides;
  std::uint64_t byte_offset;
};

struct DlManagedTensorVersioned {
  struct {
    std::uint32_t major, minor;
  } version;
  std::uint64_t flags;
  DlTensor dl_tensor;
};

TEST(Foreign, ReadsAndWritesDlpack) {
  float elements[] = {0, 1, 2, 3, 4, 5, 6};
  std::int64_t shape[] = {2, 3};
  std::int64_t strides[] = {1, 2};
  DlTensor tensor{elements, {1, 0}, 2, {2, 32, 1}, shape, nullptr, 4};
  EXPECT_EQ((&cast<View<float, 2, dyn>>(tensor)(1, 0)), &elements[4]);

  DlManagedTensorVersioned managed{{1, 0}, 0, tensor};
  managed.dl_tensor.strides = strides;
  map_into<"i j -> i j">(managed, scaled(tensor, 10));
  EXPECT_THAT(elements, ElementsAre(0, 10, 40, 20, 50, 30, 60));

  managed.flags = 1;
  EXPECT_EQ(reduce("i j ->", managed, Reducer::max).read<float>()(), 60);
  EXPECT_EQ(refusal_of([&] { cast_into(managed, tensor); }), "DLPack: the output is read-only");
  tensor.device = {2, 3};
  EXPECT_EQ(as_operand(tensor).residence.device, Device::cuda(3));
  EXPECT_EQ(as_operand(tensor).data, as_output(tensor).data);
  tensor.dtype.lanes = 4;
  EXPECT_THROW(as_operand(tensor), DTypeError);
  tensor.device.device_type = 10;
  EXPECT_EQ(
      refusal_of([&] { as_operand(tensor); }),
      "DLPack: the device type is 10, but the elements must be on the host or on a CUDA device");
}

}  // namespace
}  // namespace ricci::test
