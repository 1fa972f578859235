#pragma once

// Operands for the decompositions, and distances between tensors. Factors are multiplied back by
// `contract`, which is tested against its own oracle and shares no code with their layout.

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

namespace ricci::samples {

using Complex = std::complex<double>;
using Shape = std::vector<Index>;
using Sizes = std::vector<AxisSize>;

inline Shape shape_of(const AnyTensor& x) { return {x.extents().begin(), x.extents().end()}; }

inline AnyTensor product(std::string_view pattern, const std::vector<Operand>& inputs,
                         const Sizes& sizes = {}, std::optional<DType> dtype = std::nullopt) {
  const Plan plan({pattern, Verb::contract, sizes}, inputs, nullptr, {.dtype = dtype});
  AnyTensor result(plan.result_layout().dtype, plan.result_layout().extents);
  plan.run(result, inputs);
  return result;
}

inline AnyTensor converted(const Operand& x, DType dtype) {
  return product("... -> ...", {x}, {}, dtype);
}

inline Operand conjugated(Operand x) {
  x.conjugate = !x.conjugate;
  return x;
}

inline std::vector<Complex> values_of(const Operand& x) {
  const auto values = converted(x, DType::complex128).read<Complex>();
  return {values.begin(), values.end()};
}

inline AnyTensor tensor_of(const Shape& shape, const std::vector<double>& values) {
  AnyTensor x(DType::float64, shape);
  std::ranges::copy(values, x.write<double>().data());
  return x;
}

inline AnyTensor random_tensor(DType dtype, const Shape& shape) {
  std::mt19937 engine(shape.size());
  std::uniform_real_distribution<double> uniform(kind_of(dtype) < Kind::real ? 0 : -4, 4);
  const bool complex = kind_of(dtype) == Kind::complex;
  AnyTensor x(complex ? DType::complex128 : DType::float64, shape);
  auto* reals = static_cast<double*>(Output(x).data);
  std::generate_n(reals, x.size() * (complex ? 2 : 1), [&] { return uniform(engine); });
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
  for (Index row = 0; row * side < x.size(); ++row) {
    identity.write<double>()[(row * side) + (row % side)] = 1;
  }
  return distance(x, identity);
}

/// The message of the `Error` that a call throws.
template <class Call>
std::string refusal_of(const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace ricci::samples
