#include "runtime/sparse/execution.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <utility>
#include <vector>

#include <ricci/sparse/algebra.hpp>

#include "core/check_in.hpp"
#include "core/overlap.hpp"
#include "runtime/sparse/dense_steps.hpp"
#include "sparse/steps/contract.hpp"
#include "sparse/steps/load.hpp"
#include "sparse/steps/store.hpp"

namespace ricci::detail {
namespace {

using mixed::Elements;
using mixed::Factor;
using mixed::Outcome;
using mixed::Target;

std::size_t tighter_limit(const Settings& settings) {
  return std::min(settings.memory_limit, settings.workspace_limit);
}

/// Bounds what a job holds besides a dense result.
void limit_workspace(const SharedSparsePlan& plan, sparse::Job& job) {
  const Settings& settings = plan.signature.settings;
  if (tighter_limit(settings) == unlimited) return;
  job.set_limit(tighter_limit(settings), settings.workspace_limit < settings.memory_limit
                                             ? "workspace_limit"
                                             : "memory_limit");
}

class Execution {
 public:
  Execution(const SharedSparsePlan& plan, const SparseRunData& data)
      : plan_(plan),
        data_(data),
        settings_(plan.signature.settings),
        extents_(plan.binding.extents),
        progress_(data.context.monitor),
        job_(data.context, settings_.tuning, tighter_limit(settings_), &progress_),
        run_(plan.signature, job_, plan.step_dtype, extents_) {
    limit_workspace(plan, job_);
  }

  void to_dense(const Output& output) {
    Target target{elements_of(output.data, output.layout, false), plan_.dtype, data_.alpha,
                  data_.beta};
    sparse::Storage dense_c;
    if (const auto& c = plan_.signature.addend; c && !data_.beta.is_zero()) {
      Layout layout = c->layout();
      if (data_.sparse_c != nullptr) {
        // C has the size of the result, which is dense anyway.
        layout = contiguous_layout(layout.dtype, layout.extents);
        dense_c = job_.allocate(contiguous_bytes(layout.dtype, layout.extents), 1);
        sparse::densify({dense_c.get(), layout}, *data_.sparse_c, job_);
      }
      target.addend = elements_of(dense_c ? dense_c.get() : data_.c, layout, c->conjugate());
    }

    // Dense intermediates are far quicker to read, but their zeros must not meet an infinity.
    run_.may_pad = true;
    std::vector<Factor> inputs = last_inputs();
    if (inputs.empty()) return run_.begin(target);
    const bool checked = run_.padded && kind_of(plan_.step_dtype) >= Kind::real;
    const bool in_place =
        plan_.dtype == plan_.step_dtype && output.layout.dtype == plan_.dtype &&
        !overlaps_input(plan_, data_.inputs, output) &&
        (!checked || (data_.beta.is_zero() && tighter_limit(settings_) == unlimited));
    const Factor temporary = in_place ? Factor{} : run_.allocate(last_step().labels);
    const Target first = in_place ? target : Target{temporary.values, plan_.step_dtype};
    mixed::contract_into(first, last_step(), std::move(inputs), run_);
    if (checked && may_have_nan(first.output)) {
      run_.may_pad = false;
      inputs = last_inputs();
      if (inputs.empty()) return run_.begin(target);
      mixed::contract_into(first, last_step(), std::move(inputs), run_);
    }
    if (!in_place) run_.dense({&temporary.values, 1}, target, {});
  }

  SparseTensor to_sparse() {
    std::vector<Factor> inputs = last_inputs();
    // What the last step takes cannot be told from the result, which is no workspace.
    if (settings_.workspace_limit != unlimited)
      job_.set_limit(settings_.memory_limit, "memory_limit");
    const Outcome factor =
        inputs.empty() ? std::nullopt : mixed::contract(last_step(), std::move(inputs), run_);
    SparseTensor result = sparse::convert(stored(factor), plan_.dtype, job_, false, data_.alpha);
    const auto& c = plan_.signature.addend;
    if (!c || data_.beta.is_zero()) return sparse::detached(result, job_);

    const SparseTensor addend =
        data_.sparse_c != nullptr ? *data_.sparse_c
                                  : sparse::sparsify({data_.c, c->layout()}, Format::sparse, job_);
    result = sparse::merge(sparse::Merge::add, result,
                           sparse::convert(addend, plan_.dtype, job_, c->conjugate(), data_.beta),
                           plan_.dtype, job_);
    const Format chosen = sparse::choose_format(format(), result.extents(), result.entries());
    return sparse::detached(sparse::reformat(result, chosen, job_), job_);
  }

 private:
  const mixed::SparseStep& last_step() const { return plan_.program.steps.back(); }
  Format format() const { return std::max(settings_.format, Format::sparse); }

  /// Of a tensor with the result's shape.
  Elements elements_of(const void* data, const Layout& layout, bool conjugate) const {
    return mixed::elements_of(data, layout, conjugate, plan_.binding.output, extents_);
  }

  /// Runs all steps but the last, and returns the inputs of that. There are none once a tensor
  /// turns out to have no entries, for then the result has none.
  std::vector<Factor> last_inputs() {
    if (std::ranges::count(extents_, 0) > 0) return {};
    const std::vector<mixed::SparseStep>& steps = plan_.program.steps;
    const std::size_t operands = data_.inputs.size();
    double total = 0;
    for (const mixed::SparseStep& step : steps) total += step.estimate.cost;
    std::vector<Outcome> results;
    results.reserve(steps.size());
    for (double done = 0;;) {
      const mixed::SparseStep& step = steps[results.size()];
      progress_.enter(done, std::min(step.estimate.cost / total, 1 - done));
      done = std::min(1.0, done + (step.estimate.cost / total));
      check_in(progress_);

      std::vector<Factor> inputs;
      inputs.reserve(step.inputs.size());
      for (const std::size_t input : step.inputs) {
        Outcome factor = input >= operands
                             ? std::move(results[input - operands])
                             : mixed::load(data_.inputs[input], plan_.binding.inputs[input],
                                           extents_, plan_.dtype, run_);
        if (!factor) return {};
        inputs.push_back(std::move(*factor));
      }
      if (&step == &last_step()) return inputs;
      if (!results.emplace_back(mixed::contract(step, std::move(inputs), run_))) return {};
    }
  }

  /// A sum keeps any NaN, and may turn infinities into one.
  bool may_have_nan(const Elements& elements) {
    const Factor sum = run_.allocate({});
    run_.dense({&elements, 1}, {sum.values, plan_.step_dtype}, {});
    return sparse::visit_value(plan_.step_dtype, [&]<class T>(std::type_identity<T>) {
      const std::complex<double> value = Scalar(*static_cast<const T*>(sum.owner.get())).value();
      return std::isnan(value.real()) || std::isnan(value.imag());
    });
  }

  SparseTensor stored(const Outcome& factor) {
    const std::span<const Index> shape = plan_.result.extents;
    const Binding::Term& term = plan_.binding.output;
    if (plan_.sparse_by_rule) return mixed::store(factor, term, shape, format(), run_);
    double elements = 1;
    for (const Index extent : shape) elements *= static_cast<double>(extent);
    const Labels& labels = last_step().labels;
    if (factor && !factor->is_sparse() && factor->values.labels() == labels &&
        run_.volume(labels) == elements) {
      const Operand whole{factor->values.data, contiguous_layout(plan_.step_dtype, shape)};
      return sparse::sparsify(whole, format(), job_);
    }
    Options options{
        .memory_limit = job_.room(), .context = data_.context, .tuning = settings_.tuning};
    options.context.monitor = nullptr;
    return sparse::drop_zeros(mixed::store(factor, term, shape, format(), run_), 0, options);
  }

  const SharedSparsePlan& plan_;
  const SparseRunData& data_;
  const Settings& settings_;
  std::span<const Index> extents_;
  Progress progress_;
  sparse::Job job_;
  PlannedRun run_;
};

}  // namespace

bool overlaps_input(const SharedSparsePlan& plan, std::span<const Operand> inputs,
                    const Output& output) {
  const ByteRange range = plan.output->range();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Operand& input = inputs[i];
    if (const SparseTensor* tensor = input.sparse) {
      if (!output.residence.device.is_cpu()) continue;
      const ByteRange values{0, tensor->entries() * size_of(input.layout.dtype)};
      if (ranges_meet(output.data, range, tensor->shared_values().get(), values)) return true;
    } else if (ranges_meet(output.data, range, input.data, plan.signature.inputs[i].range()) &&
               overlap(output.data, output.layout, input.data, input.layout)) {
      return true;
    }
  }
  return false;
}

sparse::DenseProduct direct_product(const SharedSparsePlan& plan, const SparseRunData& data,
                                    const Output& output) {
  const DirectProduct& direct = plan.direct.value();
  sparse::DenseProduct product = direct.product;
  product.a = data.inputs[direct.matrix].sparse;
  product.x.data = data.inputs[1 - direct.matrix].data;
  product.y.data = output.data;
  product.alpha = data.alpha;
  product.beta = data.beta;
  return product;
}

void run_to_dense(const SharedSparsePlan& plan, const SparseRunData& data, const Output& output) {
  if (!plan.direct || overlaps_input(plan, data.inputs, output)) {
    return Execution(plan, data).to_dense(output);
  }
  const Settings& settings = plan.signature.settings;
  sparse::Job job(data.context, settings.tuning, tighter_limit(settings));
  limit_workspace(plan, job);
  sparse::multiply_dense(direct_product(plan, data, output), job);
}

SparseTensor run_to_sparse(const SharedSparsePlan& plan, const SparseRunData& data) {
  return Execution(plan, data).to_sparse();
}

}  // namespace ricci::detail
