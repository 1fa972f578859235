#include "sparse_samples.hpp"
#include "sweep.hpp"

namespace ricci::test {
namespace {

/// Sparse work is shared among threads only under still smaller caches.
const Options sparse_on_threads{.context = {.threads = 3}, .tuning = {.cache_bytes = 256}};

class SparseShortage : public testing::TestWithParam<bool> {
 protected:
  /// The first `sparse_count` operands are sparse.
  void sweep_einsum(std::string_view pattern, const std::vector<Array>& arrays,
                    std::size_t sparse_count) const {
    std::vector<MixedTensor> inputs;
    inputs.reserve(arrays.size());
    for (const Array& array : arrays) {
      const bool is_sparse = inputs.size() < sparse_count;
      inputs.push_back(is_sparse ? MixedTensor(sparse_of(array))
                                 : MixedTensor(AnyTensor(Operand(array))));
    }
    EXPECT_TRUE(survives_shortages(einsum_by_loops(pattern, arrays).values,
                                   [&] { return values_of(einsum(options, pattern, inputs)); },
                                   {.keeps_plans = GetParam()}))
        << pattern;
  }

  const Options options = GetParam() ? sparse_on_threads : Options();
  const Array a = thin_array({13, 17});
  const Array b = thin_array({17, 11});
};

TEST_P(SparseShortage, Assembly) {
  // Each element comes twice, and the last first.
  std::vector<Index> rows;
  std::vector<Index> columns;
  Values halves;
  for (Index i = 2 * std::ssize(a.values); i-- > 0;) {
    rows.push_back(i / 17 % 13);
    columns.push_back(i % 17);
    halves.push_back(a.values[i % a.values.size()] / 2);
  }
  EXPECT_TRUE(survives_shortages(a.values, [&] {
    return values_of(sparse::from_triplets(rows, columns, halves, {13, 17}, options));
  }));
  EXPECT_TRUE(survives_shortages(a.values, [&] {
    return values_of(sparse::Assembly(rows, columns, {13, 17}, options)(halves, options));
  }));
  EXPECT_TRUE(survives_shortages(a.values, [&] {
    sparse::Builder builder(DType::float64, {13, 17});
    for (std::size_t i = 0; i < rows.size(); ++i) {
      // One that fails adds nothing, and so can be made again.
      try {
        builder.add(rows[i], columns[i], halves[i]);
      } catch (const std::bad_alloc&) {
        builder.add(rows[i], columns[i], halves[i]);
      }
    }
    return values_of(builder.build(options));
  }));
}

TEST_P(SparseShortage, Algebra) {
  const Array c = thin_array({11, 13});
  const Array d({11, 3});
  const Array ab = einsum_by_loops("ij,jk->ik", {a, b});
  Array sum = einsum_by_loops("ki->ik", {c});
  sum.values = loop_nest({"ik", "ik"}, {ab}, sum, 1, 1);
  EXPECT_TRUE(survives_shortages(einsum_by_loops("ik,kl->il", {sum, d}).values, [&] {
    const SparseTensor left = sparse::from_dense(Operand(a), options);
    const SparseTensor right = sparse::with_format(sparse_of(b), Format::csc, options);
    const SparseTensor total = sparse::add(sparse::matmul(left, right, options),
                                           sparse::transpose(sparse_of(c), options), options);
    return values_of(sparse::matmul(sparse::drop_zeros(total, 0, options), Operand(d), options));
  }));
  EXPECT_TRUE(survives_shortages(ab.values, [&, left = sparse_of(a), right = sparse_of(b)] {
    return values_of(sparse::Product(left, right, options)(left, right, options));
  }));
}

TEST_P(SparseShortage, Sweeps) {
  sweep_einsum("ij,ik,jk->ij", {a, Array({13, 4}), Array({17, 4})}, 1);
  sweep_einsum("ijk,jr,kr->ir", {thin_array({6, 5, 7}), Array({5, 3}), Array({7, 3})}, 1);
}

TEST_P(SparseShortage, MoreAxesAndFactorsThanAListHoldsInPlace) {
  std::vector arrays{thin_array(AxisValues(10, 2))};
  sweep_einsum("abcdefghij->jhfdbacegi", arrays, 1);
  for (int i = 0; i < 9; ++i) arrays.emplace_back(AxisValues{2, 3});
  sweep_einsum("abcdefghij,br,cr,dr,er,fr,gr,hr,ir,jr->ar", arrays, 1);
}

TEST_P(SparseShortage, ProductsAndJoins) {
  sweep_einsum("ij,jk,kl->li", {a, b, Array({11, 3})}, 2);
  sweep_einsum("ij,jk,ik->", {a, b, thin_array({13, 11})}, 3);
  sweep_einsum("ijk,kjl->ijl", {thin_array({6, 5, 7}), thin_array({7, 5, 4})}, 2);
}

INSTANTIATE_TEST_SUITE_P(, SparseShortage, testing::Bool(),
                         [](const auto& info) { return info.param ? "OnThreads" : "Plain"; });

}  // namespace
}  // namespace ricci::test
