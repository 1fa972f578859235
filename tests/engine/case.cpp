#include "case.hpp"

#include <ostream>
#include <sstream>

#include "mirror.hpp"
#include "support/allocation_count.hpp"
#include "support/executors.hpp"
#include "target.hpp"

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

std::vector<Operand> Case::host_operands() const {
  std::vector<Operand> all;
  all.reserve(inputs.size());
  for (const Array& input : inputs) all.push_back(input.operand());
  return all;
}

std::vector<Operand> Case::operands() const {
  std::vector<Operand> all = host_operands();
  for (Operand& input : all) input = targeted(input);
  return all;
}

Options Case::call_options() const {
  Options all = options;
  all.c = c ? std::optional(c->operand()) : std::nullopt;
  return targeted(all);
}

Plan Case::plan() const {
  const std::string pattern = problem.pattern();
  return plan_for_output(words ? words->formula() : Formula{pattern}, operands(),
                         targeted(output.output()), call_options());
}

std::size_t Case::run(const Plan& plan, const RunOptions& overrides) const {
  std::vector<Operand> tensors = operands();
  if (c) tensors.push_back(c->operand());
  std::size_t allocations = 0;
  const auto work = [&](const Staged& there) {
    RunOptions settings = overrides;
    if (c && !on_cpu()) settings.c = there.inputs.back().data;
    const std::size_t before = allocation_count();
    plan.run(there.output, {there.inputs.data(), inputs.size()}, there.workspace, settings);
    allocations = allocation_count() - before;
  };
  on_target(output.output(), tensors, work,
            {overrides.context.value_or(options.context).stream, plan.workspace_bytes(),
             workspace_margin});
  return on_cpu() ? allocations : 0;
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
  text << "\n  isa " << name_of(tuning.isa) << ", strategy " << strategy_name(tuning)
       << ", runner_up " << tuning.runner_up << ", sum_parts " << tuning.sum_parts
       << ", cache_bytes " << tuning.cache_bytes << ", threads " << options.context.threads
       << ", executor " << executor_name(options.context.executor) << '\n';
  return text.str();
}

}  // namespace ricci::test
