// Compressed rows times a vector.

#include "sparse/kernels/kernels.hpp"
#include "sparse/pattern.hpp"

namespace ricci::sparse {
namespace {

template <class I, class T>
void dot_rows(const RowCall& call) {
  const auto* offsets = static_cast<const I*>(call.offsets);
  const auto* indices = static_cast<const I*>(call.indices);
  const auto* values = static_cast<const T*>(call.values);
  const auto* x = reinterpret_cast<const T*>(call.x);
  auto* y = reinterpret_cast<T*>(call.y);
  for (Index row = 0; row < call.rows; ++row) {
    T sum{};
    for (Index i = offsets[row]; i < offsets[row + 1]; ++i) sum += times(values[i], x[indices[i]]);
    y[row] = sum;
  }
}

}  // namespace

RowKernel vector_kernel(Isa /*isa*/, DType dtype, bool wide, double /*row_length*/) {
  return visit_value(dtype, [&]<class T>(std::type_identity<T>) {
    return wide ? dot_rows<std::int64_t, T> : dot_rows<std::int32_t, T>;
  });
}

}  // namespace ricci::sparse
