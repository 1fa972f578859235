#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>

#include "sparse_einsum/case.hpp"
#include "support/executors.hpp"
#include "support/seeds.hpp"
#include "test_gpu.hpp"

namespace ricci::test {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

bool is_nan(Value value) { return std::isnan(value.real()) || std::isnan(value.imag()); }

/// Calls `trial(seed, random)` until it fails, and returns the number of seeds tried.
template <class Body>
int for_seeds(Index count, const Body& trial) {
  return try_seeds(count, [&](std::uint64_t seed) {
    Random random(seed);
    trial(static_cast<Index>(seed), random);
  });
}

/// One call with random operands and options, checked against the loop nest.
class Trial {
 public:
  /// `kinds` has `s` for each operand that must be sparse and `d` for each that must be dense.
  Trial(const Contraction& contraction, std::string_view kinds, Random& random, Device device = {})
      : contraction_(contraction),
        random_(random),
        device_(device),
        pattern_(contraction.pattern()) {
    options_.device = device;
    const DType usual = any_dtype();
    for (std::size_t i = 0; i < contraction.inputs.size(); ++i) {
      sparse_.push_back(static_cast<char>(i < kinds.size() ? kinds[i] == 's' : random.chance(0.6)));
      DType dtype = random.chance(0.9) ? usual : any_dtype();
      if (sparse_[i] == 0 && i > 0 && random.chance(0.05)) dtype = DType::int16;
      Table& table = tables_.emplace_back(random_table(
          contraction.shape_of(contraction.inputs[i]), dtype,
          sparse_[i] != 0 ? random.pick({0.05, 0.2, 0.2, 0.5, 0.5, 0.9, 1.0}) : 1.0, random));
      if (kind_of(dtype) >= Kind::real && !table.values.empty() && random.chance(0.15)) {
        const std::size_t place = random.below(table.values.size());
        if (table.present[place] != 0) table.values[place] = not_a_number;
      }
      operands_.push_back(hold(table, dtype, sparse_[i] != 0));
    }
    options_.context.threads = random.pick({1, 2, 3, 5});
    options_.context.executor =
        random.pick<Executor*>({&forward_executor, &reverse_executor, nullptr});
    options_.tuning.cache_bytes = random.pick<std::uint32_t>({0, 512, 4096});
    options_.tuning.isa = cpu_info().isas[random.below(cpu_info().isas.size())];
    if (random.chance(0.3)) options_.optimize = random_path();
    if (random.chance(0.1)) options_.precision = Precision::float64;
    if (random.chance(0.4)) options_.alpha = -2;
  }

  void run() {
    SCOPED_TRACE(pattern_);
    expected_ = contraction_.evaluate(tables_);
    for (Value& value : expected_.values) value *= options_.alpha.value().real();
    const bool into = random_.chance(0.3);
    const bool has_c = random_.chance(0.2);
    const bool sparse_c = has_c && random_.chance(0.5);
    if (has_c) {
      const DType dtype = any_dtype();
      Table c = random_table(expected_.shape, dtype, sparse_c ? 0.3 : 1.0, random_);
      options_.c = hold(c, dtype, sparse_c);
      add(c);
    }
    if (into) return run_into(has_c);

    const bool matrix = expected_.shape.size() == 2;
    const bool by_rule = contraction_.is_sparse(sparse_);
    if (random_.chance(0.3))
      options_.format = random_.pick({Format::dense, Format::sparse, Format::coo});
    if (matrix && random_.chance(0.1)) options_.format = random_.pick({Format::csr, Format::csc});
    if (!device_.is_cpu() && !by_rule) options_.format = Format::automatic;
    Format format = options_.format;
    if (format == Format::automatic)
      format = by_rule && has_c == sparse_c ? Format::sparse : Format::dense;
    if (format == Format::sparse) format = matrix ? Format::csr : Format::coo;

    const SparsePlan plan({pattern_, Verb::contract}, operands_, nullptr, options_);
    SCOPED_TRACE(plan.explain());
    ASSERT_EQ(plan.format(), format);
    ASSERT_EQ(plan.result_layout().dtype, promote(dtypes_));
    if (format == Format::dense) {
      AnyTensor result(plan.result_layout().dtype, plan.result_layout().extents);
      plan.run(result, operands_);
      return compare(table_of(result));
    }
    const SparseTensor result = plan.run(operands_);
    EXPECT_EQ(result.dtype(), promote(dtypes_));
    EXPECT_EQ(result.device(), device_);
    if (options_.format > Format::sparse || options_.tuning.cache_bytes == 0) {
      EXPECT_TRUE(result.format() == format || expected_.shape[0] > 100);
    }
    const Table found = table_of(result);
    compare(found);
    if (by_rule && has_c == sparse_c) {
      EXPECT_EQ(found.present, expected_.present);
    } else if (!has_c) {
      for (std::size_t i = 0; i < found.values.size(); ++i) {
        ASSERT_EQ(found.present[i] != 0, found.values[i] != 0.0);
      }
    }
  }

 private:
  DType any_dtype() {
    return random_.pick({DType::float32, DType::float64, DType::float64, DType::complex64,
                         DType::complex128, device_.is_cpu() ? DType::int64 : DType::float32});
  }

  /// An operand that reads as `table`, which it may conjugate.
  Operand hold(Table& table, DType dtype, bool sparse) {
    dtypes_.push_back(dtype);
    Operand operand = sparse
                          ? Operand(sparse_tensors_.emplace_back(as_sparse(table, dtype, random_)))
                          : arrays_.emplace_back(table, dtype, random_).operand();
    if (!device_.is_cpu() && random_.chance(0.5)) {
      if (!sparse) operand = handles_.emplace_back(operand, device_);
      if (sparse && table.shape.size() == 2) {
        operand = sparse_tensors_.back() = sparse::to_device(sparse_tensors_.back(), device_);
      }
    }
    operand.conjugate = kind_of(dtype) == Kind::complex && random_.chance(0.3);
    for (Value& value : table.values) value = operand.conjugate ? std::conj(value) : value;
    return operand;
  }

  Path random_path() {
    Path path;
    for (auto left = static_cast<Index>(operands_.size()); left > 1; --left) {
      const Index first = random_.between(0, left - 1);
      path.push_back({static_cast<int>(first),
                      static_cast<int>((first + random_.between(1, left - 1)) % left)});
    }
    return path.empty() ? Path{{0}} : path;
  }

  void add(const Table& c) {
    options_.beta = random_.pick({1, 3});
    for (std::size_t i = 0; i < c.values.size(); ++i) {
      expected_.values[i] += options_.beta.value().real() * c.values[i];
      if (c.present[i] != 0) expected_.present[i] = 1;
    }
  }

  void run_into(bool has_c) {
    DType dtype = promote(dtypes_);
    if (random_.chance(0.2))
      dtype = kind_of(dtype) == Kind::complex ? DType::complex64 : DType::float32;
    Table old = random_table(expected_.shape, dtype, 1.0, random_);
    if (!has_c && random_.chance(0.5)) {
      add(old);
    } else if (kind_of(dtype) >= Kind::real) {
      std::ranges::fill(old.values, not_a_number);
    }
    StridedArray out(old, dtype, random_);
    const Output output = out.output();
    const SparsePlan plan({pattern_, Verb::contract}, operands_, &output.layout, options_);
    SCOPED_TRACE(plan.explain());
    plan.run(output, operands_);
    compare(table_of(out.operand()));
  }

  void compare(const Table& found) const {
    ASSERT_EQ(found.shape, expected_.shape);
    for (std::size_t i = 0; i < found.values.size(); ++i) {
      if (is_nan(expected_.values[i]) && is_nan(found.values[i])) continue;
      ASSERT_EQ(found.values[i], expected_.values[i]) << "at " << i;
    }
  }

  const Contraction& contraction_;
  Random& random_;
  Device device_;
  std::string pattern_;
  std::vector<char> sparse_;
  std::vector<Table> tables_;
  std::vector<DType> dtypes_;
  std::deque<SparseTensor> sparse_tensors_;
  std::deque<StridedArray> arrays_;
  std::deque<AnyTensor> handles_;
  std::vector<Operand> operands_;
  Options options_;
  Table expected_;
};

TEST(SparseEinsum, AnyPatternAndMixAgreesWithALoopNest) {
  for_seeds(2000, [](Index, Random& random) { Trial(Contraction::any(random), "", random).run(); });
}

struct Family {
  std::string_view pattern;
  std::string_view kinds;
};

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
