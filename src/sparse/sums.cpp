#include "sparse/sums.hpp"

#include "sparse/lists.hpp"

namespace ricci::sparse {
namespace {

template <class T>
void finish_box(const DenseProduct& product, const Box& box, const T* sums) {
  // A factor of 1 is skipped, since a complex product would turn an infinity into NaN.
  const bool scales = !product.alpha.is_one();
  const bool adds = !product.beta.is_zero();
  const bool scales_old = !product.beta.is_one();
  const T alpha = product.alpha.as<T>();
  const T beta = product.beta.as<T>();
  const Strided<void*> y = product.y;
  const bool by_rows = box.columns > 1 && std::abs(y.column_stride) <= std::abs(y.row_stride);
  const Index length = by_rows ? box.columns : box.rows;
  const Index from_step = by_rows ? 1 : box.columns;
  const Index to_step = by_rows ? y.column_stride : y.row_stride;
  for (Index line = 0; line < (by_rows ? box.rows : box.columns); ++line) {
    const T* from = sums + (line * (by_rows ? box.columns : 1));
    std::byte* to = byte_at(y.data, (box.row * y.row_stride) + (box.column * y.column_stride) +
                                        (line * (by_rows ? y.row_stride : y.column_stride)));
    for (Index i = 0; i < length; ++i) {
      T value = scales ? times(alpha, from[i * from_step]) : from[i * from_step];
      if (adds) {
        const T old = cpu::read<T>(to + (i * to_step));
        value += scales_old ? times(beta, old) : old;
      }
      cpu::write(to + (i * to_step), value);
    }
  }
}

}  // namespace

void finish_sums(const DenseProduct& product, const Box& box, const void* sums) {
  visit_value(product.y.dtype, [&]<class T>(std::type_identity<T>) {
    finish_box(product, box, static_cast<const T*>(sums));
  });
}

void add_parts(void* first, DType dtype, Index count, Index parts, Index stride) {
  visit_value(dtype, [=]<class T>(std::type_identity<T>) {
    T* sums = static_cast<T*>(first);
    for (Index part = 1; part < parts; ++part) {
      const T* __restrict terms = sums + (part * stride);
      for (Index i = 0; i < count; ++i) sums[i] += terms[i];
    }
  });
}

}  // namespace ricci::sparse
