#include "case.hpp"

#include <ostream>
#include <sstream>

#include "allocation_count.hpp"
#include "executors.hpp"

namespace ricci::test {
namespace {

std::ostream& operator<<(std::ostream& text, const AxisValues& values) {
  text << '(';
  for (std::size_t i = 0; i < values.size(); ++i) text << (i == 0 ? "" : ", ") << values[i];
  return text << ')';
}

std::ostream& operator<<(std::ostream& text, const Array& array) {
  return text << name_of(array.layout.dtype) << (array.conjugate ? " conjugated" : "")
              << ", extents " << array.layout.extents << ", byte strides "
              << array.layout.byte_strides << ", at " << static_cast<const void*>(array.data);
}

}  // namespace

DType Case::compute_dtype() const {
  if (words) return words->dtype;
  std::vector<DType> dtypes{output.layout.dtype};
  for (const Array& input : inputs) dtypes.push_back(input.layout.dtype);
  if (c) dtypes.push_back(c->layout.dtype);
  return options.dtype.value_or(promote(dtypes));
}

std::vector<Operand> Case::operands() const {
  std::vector<Operand> all;
  all.reserve(inputs.size());
  for (const Array& input : inputs) all.push_back(input.operand());
  return all;
}

Options Case::call_options() const {
  Options all = options;
  all.c = c ? std::optional(c->operand()) : std::nullopt;
  return all;
}

Plan Case::plan() const {
  if (words) return plan_for_output(words->formula(), operands(), output.output(), call_options());
  return plan_for_output(problem.pattern(), operands(), output.output(), call_options());
}

std::size_t Case::run(const Plan& plan, const RunOptions& overrides) const {
  const std::size_t bytes = plan.workspace_bytes();
  const Array workspace =
      allocate(row_major(DType::uint8, {static_cast<Index>(bytes)}), {.margin = workspace_margin});
  const std::vector<Operand> all = operands();
  const std::size_t before = allocation_count();
  plan.run(output.output(), all, {workspace.data, bytes}, overrides);
  return allocation_count() - before;
}

std::string Case::describe() const {
  std::ostringstream text;
  text << origin << "\npattern " << (words ? words->pattern : problem.pattern()) << '\n';
  if (words) {
    text << "  reducer " << name_of(words->reducer) << ", join " << name_of(words->join);
    for (const auto& [unary, scale] : words->transforms) {
      text << ", " << scale.value() << ' ' << name_of(unary);
    }
    text << '\n';
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    text << "  input " << i + 1 << ": " << inputs[i] << '\n';
  }
  if (c) text << "  C:       " << *c << '\n';
  text << "  output:  " << output << '\n';

  text << "  alpha " << options.alpha.value() << ", beta " << options.beta.value() << ", compute "
       << name_of(compute_dtype()) << (options.dtype ? " (given)" : "")
       << (options.precision == Precision::float64 ? ", Precision::float64" : "") << ", search "
       << static_cast<int>(options.optimize.search);
  if (options.workspace_limit != unlimited) text << ", workspace_limit " << options.workspace_limit;

  const Tuning& tuning = options.tuning;
  text << "\n  isa " << name_of(tuning.isa) << ", strategy " << name_of(tuning.strategy)
       << ", runner_up " << tuning.runner_up << ", sum_parts " << tuning.sum_parts
       << ", cache_bytes " << tuning.cache_bytes << ", threads " << options.context.threads
       << ", executor " << executor_name(options.context.executor) << '\n';
  return text.str();
}

}  // namespace ricci::test
