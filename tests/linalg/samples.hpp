#pragma once

// Operands for the decompositions, which live on the target that RICCI_TEST_DEVICE names, and
// distances between tensors. Factors are multiplied back on the host by `contract`, which
// is tested against its own oracle and shares no code with their layout.

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <random>
#include <string>
#include <vector>

#include <ricci/core/error.hpp>
#include <ricci/linalg/decompositions.hpp>
#include <ricci/runtime/plan.hpp>

#include "support/refusal.hpp"
#include "target.hpp"

namespace ricci::samples {

using test::refusal_of;

using Complex = std::complex<double>;
using Shape = std::vector<Index>;
using Sizes = std::vector<AxisSize>;

inline constexpr DType lapack_dtypes[] = {DType::float32, DType::float64, DType::complex64,
                                          DType::complex128};

inline Shape shape_of(const AnyTensor& x) { return {x.extents().begin(), x.extents().end()}; }

inline AnyTensor placed(AnyTensor x) {
  x.place(test::target_device(), Copies::move);
  return x;
}

inline AnyTensor product(std::string_view pattern, const std::vector<Operand>& inputs,
                         const Sizes& sizes = {}, std::optional<DType> dtype = std::nullopt) {
  const Plan plan({pattern, Verb::contract, sizes}, inputs, nullptr,
                  {.device = Device::cpu(), .dtype = dtype});
  AnyTensor result(plan.result_layout().dtype, plan.result_layout().extents);
  plan.run(result, inputs);
  return result;
}

inline AnyTensor converted(const Operand& x, DType dtype) {
  return placed(product("... -> ...", {x}, {}, dtype));
}

inline Operand conjugated(Operand x) {
  x.conjugate = !x.conjugate;
  return x;
}

inline std::vector<Complex> values_of(const Operand& x) {
  const auto values = product("... -> ...", {x}, {}, DType::complex128).read<Complex>();
  return {values.begin(), values.end()};
}

inline AnyTensor tensor_of(const Shape& shape, const std::vector<double>& values) {
  AnyTensor x(DType::float64, shape);
  std::ranges::copy(values, x.write<double>().data());
  return placed(x);
}

inline AnyTensor random_tensor(DType dtype, const Shape& shape) {
  std::mt19937 engine(shape.size());
  std::uniform_real_distribution<double> uniform(kind_of(dtype) < Kind::real ? 0 : -4, 4);
  const bool complex = kind_of(dtype) == Kind::complex;
  AnyTensor x(complex ? DType::complex128 : DType::float64, shape);
  std::generate_n(static_cast<double*>(x.guard(Intent::write).get()), x.size() * (complex ? 2 : 1),
                  [&] { return uniform(engine); });
  return converted(x, dtype);
}

/// In the Frobenius norm. It is NaN if an element is.
inline double distance(const Operand& left, const Operand& right) {
  EXPECT_EQ(left.layout.extents, right.layout.extents);
  const std::vector<Complex> a = values_of(left);
  const std::vector<Complex> b = values_of(right);
  double sum = 0;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) sum += std::norm(a[i] - b[i]);
  return std::sqrt(sum);
}

/// How far the last two axes of a tensor are from identity matrices.
inline double distance_to_identity(const AnyTensor& x) {
  const Index side = x.extents().back();
  AnyTensor identity(DType::float64, x.extents());
  const auto elements = identity.write<double>();
  for (Index row = 0; row * side < x.size(); ++row) elements[(row * side) + (row % side)] = 1;
  return distance(x, identity);
}

}  // namespace ricci::samples
