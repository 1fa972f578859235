#include "sparse_einsum/trial.hpp"
#include "test_gpu.hpp"

namespace ricci::test {
namespace {

constexpr Family matrix_families[] = {{"ij,j->i", "sd"},
                                      {"i,ij->j", "ds"},
                                      {"ij,jk->ik", "sd"},
                                      {"ij,jk->ik", "ds"},
                                      {"ij,jk->ik", "ss"},
                                      {"ij,kj->ki", "ss"},
                                      {"ij,ik,jk->ij", "sdd"},
                                      {"ik,kj,ij->ji", "dds"},
                                      {"ij,ik,kl,jl->ij", "sddd"},
                                      {"ij,ikl,ljk->ij", "sdd"},
                                      {"i,ij,j->", "dsd"},
                                      {"ij,i,j->i", "sdd"},
                                      {"i,ij,j->ij", "dsd"},
                                      {"ij,jk,ik->", "sss"},
                                      {"ij,jk,ik->ik", "sss"},
                                      {"ij,jk,ki->j", "sss"},
                                      {"ij,jk,kl,li->", "ssss"},
                                      {"ij,ji->ij", "ss"},
                                      {"ij,ij->ij", "sd"},
                                      {"ij,jk,kl->il", "ssd"},
                                      {"ij,jk,kl->il", "sdd"},
                                      {"ij,jk,kl->il", "sss"},
                                      {"ij,jk,k->i", "ssd"},
                                      {"ij,j,jk->ik", "sds"},
                                      {"ij,ik,jl->kl", "sdd"},
                                      {"ij,bjk->bik", "sd"},
                                      {"ij,jk->kk", "sd"},
                                      {"ij->ji", "s"},
                                      {"ij->j", "s"},
                                      {"ij->", "s"},
                                      {"ii->i", "s"},
                                      {"ii,ij->j", "sd"}};

TEST(SparseEinsumGpu, ProductsOfMatricesAgreeWithALoopNest) {
  const TestGpu gpu;
  for_seeds(12 * std::ssize(matrix_families), [](Index seed, Random& random) {
    const auto& [pattern, kinds] = matrix_families[seed % std::ssize(matrix_families)];
    Contraction contraction = Contraction::parse(pattern, 3000, random);
    if (random.chance(0.2))
      contraction.extents['i' - 'a' + random.below(3)] = random.pick({0, 1, 1});
    Trial(contraction, kinds, random, TestGpu::device).run();
  });
}

TEST(SparseEinsumGpu, AnyPatternIsRightOrRefused) {
  const TestGpu gpu;
  int computed = 0;
  const int tried = for_seeds(600, [&](Index, Random& random) {
    const Contraction contraction = Contraction::any(random);
    std::string kinds;
    for (const Term& term : contraction.inputs)
      kinds += term.size() == 2 || random.chance(0.05) ? 's' : 'd';
    if (kinds.find('s') == std::string::npos) return;
    try {
      Trial(contraction, kinds, random, TestGpu::device).run();
      ++computed;
    } catch (const Error& error) {
      EXPECT_NE(std::string_view(error.what()).find("set the device to cpu"), std::string::npos)
          << error.what();
    }
  });
  EXPECT_GT(computed, tried / 6);
}

TEST(SparseEinsumGpu, AChainHoldsOnlyTheIntermediatesInUse) {
  const TestGpu gpu;
  const SparseTensor a = sparse::identity(1000, DType::float64, {.device = TestGpu::device});
  const std::vector<SparseTensor> factors(8, a * 2);
  // A product takes 16,000 bytes, and 24,000 more while it is made.
  const SparseTensor power = einsum({.optimize = Search::none, .memory_limit = 70'000},
                                    "ij,ij,ij,ij,ij,ij,ij,ij->ij", factors);
  EXPECT_EQ(power.get<double>({9, 9}), 256);
}

TEST(SparseEinsumGpu, RunsWhereTheOperandsAre) {
  const TestGpu gpu;
  const auto x = Tensor<double, 2>::of({1, 2});
  const SparseTensor host = sparse::identity(2) * 3;
  const SparseTensor there = sparse::to_device(host, TestGpu::device);
  EXPECT_EQ(plan("ij,j->i", host, x).device(), Device::cpu());
  EXPECT_NE(plan("ij,j->i", there, x).explain().find("on cuda:0 as: times dense"),
            std::string::npos);
  const AnyTensor y = einsum("ij,j->i", there, x);
  EXPECT_EQ(y.device(), TestGpu::device);
  EXPECT_EQ(y.read<double>()[1], 6);
  EXPECT_EQ(einsum("ij,jk->ik", there, host).sparse().device(), TestGpu::device);
  EXPECT_THROW(einsum("ij,jk->ijk", there, host), Error);
  const SparseTensor cube = einsum({.device = Device::cpu()}, "ij,jk->ijk", there, host);
  EXPECT_EQ(cube.get<double>({1, 1, 1}), 9);

  SparseTensor sum = there;
  einsum_into({.beta = 1}, "ij,jk->ik", sum, host, host);
  EXPECT_EQ(sum.device(), TestGpu::device);
  EXPECT_EQ(sum.get<double>({0, 0}), 12);
  einsum_into("ij->ji", sum, host);
  EXPECT_EQ(sum.device(), TestGpu::device);
  AnyTensor z = y.clone();
  einsum_into("ij,j->i", z, host, z);
  EXPECT_EQ(z.read<double>()[0], 9);
}

}  // namespace
}  // namespace ricci::test
