#include <array>
#include <limits>

#include <ricci/ricci.hpp>

#include "heap.hpp"
#include "sparse_samples.hpp"
#include "sweep.hpp"
#include "task_scope.hpp"

namespace ricci::test {
namespace {

class TaskShortage : public testing::Test {
 protected:
  const Array a{{23, 19}};
  const Array b{{19, 29}};
  const Array product = einsum_by_loops("ij,jk->ik", {a, b});
  const Plan multiply = plan_for("ij,jk->ik", {a, b}, on_threads);
  const Plan copy = plan_for("ik->ik", {product});
  // These outlive every failure.
  AnyTensor left{Operand(a)};
  AnyTensor sum{DType::float64, {23, 29}};
};

TEST_F(TaskShortage, AGraphThatAGuardHoldsBack) {
  const auto call = [&] {
    Array lent(product.layout.extents);
    const TaskScope scope;
    {
      const HostAccess<double> guard = left.write<double>();
      const Task first = submit(multiply, sum, {left, b}, {.alpha = 3});
      submit(copy, lent, {sum});
      submit(multiply, sum, {left, b}, {.alpha = -1, .beta = 1, .after = {first}});
      submit(copy, lent, {sum}, {.alpha = -1, .beta = 1});
    }
    wait_all();
    return lent.values;
  };
  EXPECT_TRUE(survives_shortages(product.values, call));
}

TEST_F(TaskShortage, PlainCallsAndGuardsAmongTasks) {
  const auto call = [&] {
    const TaskScope scope;
    submit(multiply, sum, {left, b}, {.alpha = 2});
    einsum_into({.alpha = -2, .beta = 1}, "ij,jk->ik", sum, left, Operand(b));
    submit({.reads = {left}, .updates = {sum}}, [&](const Context& context) {
      einsum_into({.beta = 1, .context = context}, "ij,jk->ik", sum, left, Operand(b));
    });
    const HostAccess<const double> guard = sum.read<double>();
    return Values(guard.begin(), guard.end());
  };
  EXPECT_TRUE(survives_shortages(product.values, call, {.keeps_plans = true}));
}

TEST_F(TaskShortage, ASubmissionCountsWholeOrNotAtAll) {
  // The tasks add 1 to ranges that overlap, and each must follow those that it meets.
  constexpr std::array<std::array<Index, 2>, 6> ranges{
      {{0, 8}, {2, 3}, {1, 5}, {4, 7}, {0, 8}, {3, 6}}};
  const auto call = [&] {
    std::array<double, 8> counts{};
    std::array<double, 8> expected{};
    const TaskScope scope;
    {
      const HostAccess<double> guard = left.write<double>();
      for (const auto& [begin, end] : ranges) {
        const Output range{&counts[begin], {DType::float64, {end - begin}, {8}}};
        const auto add_one = [&counts, expected, first = begin, last = end](const Context&) {
          for (Index i = first; i < last; ++i) counts[i] += counts[i] == expected[i] ? 1 : 100;
        };
        try {
          submit({.reads = {left}, .updates = {range}}, add_one);
        } catch (const std::bad_alloc&) {
          continue;
        }
        for (Index i = begin; i < end; ++i) ++expected[i];
      }
    }
    wait_all();
    return Values{counts == expected ? 1.0 : 0.0};
  };
  EXPECT_TRUE(survives_shortages({1}, call));
}

TEST_F(TaskShortage, ASparsePlan) {
  const Array thin = thin_array({23, 19});
  const SparseTensor matrix = sparse_of(thin);
  const SparsePlan made = plan("ij,jk->ik", matrix, Operand(b));
  const auto call = [&] {
    submit(made, sum, {matrix, b}).wait();
    return values_of(sum);
  };
  EXPECT_TRUE(survives_shortages(einsum_by_loops("ij,jk->ik", {thin, b}).values, call));
}

TEST_F(TaskShortage, TasksAreCancelledAndWaitedForWithNoMemory) {
  std::shared_ptr<void> guard = left.guard(Intent::write);
  const Task first = submit(multiply, sum, {left, b});
  const Task second = submit(multiply, sum, {left, b}, {.beta = 1});
  {
    const Shortage shortage(0, std::numeric_limits<std::int64_t>::max());
    cancel_all();
    guard = nullptr;
    const TaskScope scope;
  }
  EXPECT_EQ(first.status(), TaskStatus::failed);
  EXPECT_EQ(second.status(), TaskStatus::failed);
}

}  // namespace
}  // namespace ricci::test
