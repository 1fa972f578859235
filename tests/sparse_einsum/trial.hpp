#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>

#include "sparse_einsum/case.hpp"
#include "support/executors.hpp"
#include "support/seeds.hpp"

namespace ricci::test {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

inline bool is_nan(Value value) { return std::isnan(value.real()) || std::isnan(value.imag()); }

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

/// A pattern, and the `kinds` of a `Trial` for it.
struct Family {
  std::string_view pattern;
  std::string_view kinds;
};

}  // namespace ricci::test
