#include <deque>

#include "sparse_einsum/trial.hpp"

namespace ricci::test {
namespace {

TEST(SparseEinsum, AnyPatternAndMixAgreesWithALoopNest) {
  for_seeds(2000, [](Index, Random& random) { Trial(Contraction::any(random), "", random).run(); });
}

constexpr Family families[] = {{"ij,j->i", "sd"},           {"i,ij->j", "ds"},
                               {"ij,jk->ik", "sd"},         {"ij,jk->ik", "ds"},
                               {"ij,jk->ik", "ss"},         {"ij,kj->ki", "ss"},
                               {"ij,ik,jk->ij", "sdd"},     {"ik,kj,ij->ji", "dds"},
                               {"bij,bik,bjk->bij", "sdd"}, {"ij,ik,kl,jl->ij", "sddd"},
                               {"ijk,jr,kr->ir", "sdd"},    {"ijk,ir,kr->jr", "sdd"},
                               {"ijk,ir,jr->kr", "sdd"},    {"ijkl,ir,jr,lr->rk", "sddd"},
                               {"ijk,ir,jr,kr->", "sddd"},  {"ijk,ir,jr,kr->ijk", "sddd"},
                               {"ijk,kr->ijr", "sd"},       {"ijk,jr->irk", "sd"},
                               {"ijk,k->ij", "sd"},         {"ijk,jr,ks->irs", "sdd"},
                               {"i,ij,j->", "dsd"},         {"ij,i,j->i", "sdd"},
                               {"i,ij,j->ij", "dsd"},       {"ij,jk,ik->", "sss"},
                               {"ij,jk,ik->ik", "sss"},     {"ij,jk,ki->j", "sss"},
                               {"bij,bjk,bik->b", "sss"},   {"ij,jk,ikl->l", "sss"},
                               {"ij,jk,kl,li->", "ssss"},   {"ijk,jkl->il", "ss"},
                               {"bij,bjk->bik", "ss"},      {"ijk,klm->ijlm", "ss"},
                               {"ij,ji->ij", "ss"},         {"ij,jk,kl->il", "ssd"},
                               {"ij,jk,kl->il", "sdd"},     {"ij,jk,k->i", "ssd"},
                               {"ij,ik,jl->kl", "sdd"},     {"ij,kl->ikjl", "ss"},
                               {"ij,j->i", "ss"},           {"ij,jk->kk", "sd"},
                               {"ij,j->ii", "sd"}};

TEST(SparseEinsum, EachKindOfStepAgreesWithALoopNest) {
  for_seeds(20 * std::ssize(families), [](Index seed, Random& random) {
    const auto& [pattern, kinds] = families[seed % std::ssize(families)];
    Trial(Contraction::parse(pattern, 6000, random), kinds, random).run();
  });
}

TEST(SparseEinsum, BitsDoNotDependOnTheThreadsGranted) {
  Random random(1);
  for (const auto& [pattern, kinds] : families) {
    const Contraction contraction = Contraction::parse(pattern, 6000, random);
    std::deque<MixedTensor> operands;
    for (std::size_t i = 0; i < kinds.size(); ++i) {
      Table table = random_table(contraction.shape_of(contraction.inputs[i]), DType::float64,
                                 kinds[i] == 's' ? 0.4 : 1.0, random);
      for (Value& value : table.values) value = random.fraction();
      operands.push_back(
          kinds[i] == 's'
              ? MixedTensor(as_sparse(table, DType::float64, random))
              : MixedTensor(AnyTensor(StridedArray(table, DType::float64, random).operand())));
    }
    const auto result = [&](Executor* executor) {
      const Options options{.context = {.executor = executor, .threads = 3},
                            .tuning = {.cache_bytes = 512}};
      return table_of(einsum(options, pattern, operands)).values;
    };
    const std::vector<Value> first = result(nullptr);
    EXPECT_EQ(first, result(&reverse_executor)) << pattern;
    EXPECT_EQ(first, result(&first_only_executor)) << pattern;
  }
  EXPECT_GE(reverse_executor.most_workers(), 3);
}

}  // namespace
}  // namespace ricci::test
