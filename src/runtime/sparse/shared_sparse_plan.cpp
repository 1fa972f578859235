#include "runtime/sparse/shared_sparse_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include <ricci/core/error.hpp>
#include <ricci/core/refusal.hpp>

#include "device/registry.hpp"
#include "plan/sparse/result_format.hpp"
#include "plan/sparse/sparse_order.hpp"
#include "runtime/run_checks.hpp"
#include "runtime/shared_plan.hpp"
#include "sparse/gpu/resident.hpp"
#include "sparse/steps/factor.hpp"

namespace ricci::detail {
namespace {

Signature checked_sparse_signature(const Request& request) {
  const Options& options = request.options;
  if (!is_contraction(request.formula.verb)) {
    throw Error(
        "only einsum and contract take sparse tensors or make them; contract can also split, merge "
        "and permute their axes");
  }
  if (!request.formula.transforms.empty()) throw Error("only map takes unaries and scales");
  if (options.opaque) throw DTypeError("opaque elements cannot be sparse");
  if (options.format > Format::coo) {
    throw Error(fmt::format("{} is no valid format", static_cast<int>(options.format)));
  }
  if (options.format > Format::dense && request.output != nullptr) {
    throw Error("the format asks for a sparse result, but the output is dense");
  }
  check_dtype_and_precision(options);
  // A job checks the thread count and the instruction set.
  const sparse::Job job({.threads = request.threads}, options.tuning);
  return Signature(request);
}

/// Those that count: each once, and none of extent 1.
Labels labels_of(const Binding::Term& term, const Binding& binding, bool backwards = false) {
  Labels labels;
  for (std::size_t axis = 0; axis < term.size(); ++axis) {
    for (const int label : term[backwards ? term.size() - 1 - axis : axis]) {
      if (binding.extents[label] != 1) labels = mixed::united(labels, {label});
    }
  }
  return labels;
}

std::vector<mixed::Sketch> sketches_of(const Request& request, const Binding& binding) {
  std::vector<mixed::Sketch> sketches(request.inputs.size());
  for (std::size_t i = 0; i < sketches.size(); ++i) {
    const Operand& input = request.inputs[i];
    const SparseKind kind = SparseKind::of(input);
    const Labels labels = labels_of(binding.inputs[i], binding, kind.by_columns);
    if (input.sparse == nullptr) {
      sketches[i].dense = labels;
    } else if (!labels.empty()) {
      sketches[i].sparse = labels;
      sketches[i].entries = std::clamp(static_cast<double>(kind.entries), 1.0,
                                       mixed::volume(labels, binding.extents));
    }
  }
  return sketches;
}

Format result_format(const Request& request, bool sparse_by_rule, std::span<const Index> shape) {
  const Options& options = request.options;
  if (options.format == Format::dense || request.output != nullptr) return Format::dense;
  const bool dense_addend = options.c && options.c->sparse == nullptr;
  if (options.format == Format::automatic && (!sparse_by_rule || dense_addend))
    return Format::dense;
  if (options.format > Format::sparse) return sparse::choose_format(options.format, shape, 0);
  return shape.size() == 2 ? Format::csr : Format::coo;
}

std::optional<DirectProduct> find_direct(const Request& request, const Binding& binding,
                                         const Layout& result) {
  const std::span<const Operand> inputs = request.inputs;
  if (inputs.size() != 2 || request.options.c || std::ranges::count(binding.extents, 0) > 0 ||
      (inputs[0].sparse == nullptr) == (inputs[1].sparse == nullptr)) {
    return std::nullopt;
  }
  const std::size_t matrix = inputs[0].sparse != nullptr ? 0 : 1;
  const Operand& dense = inputs[1 - matrix];
  const Binding::Term& axes = binding.inputs[matrix];
  if (axes.size() != 2 || axes[0].size() != 1 || axes[1].size() != 1) return std::nullopt;
  const auto elements = [&](const Layout& layout, const Binding::Term& term) {
    return mixed::elements_of(nullptr, layout, false, term, binding.extents);
  };
  const mixed::Elements x = elements(dense.layout, binding.inputs[1 - matrix]);
  const mixed::Elements y = elements(result, binding.output);
  const bool transposed = mixed::has(x.labels(), axes[0][0]);
  const int row = axes[transposed ? 1 : 0][0];
  const int summed = axes[transposed ? 0 : 1][0];
  const Labels columns = mixed::without(x.labels(), {summed});
  if (!mixed::has(y.labels(), row) || !mixed::has(x.labels(), summed) ||
      mixed::has(x.labels(), row) || columns.size() > 1 ||
      !(mixed::without(y.labels(), {row}) == columns) || y.modes.size() != columns.size() + 1 ||
      std::ranges::count(x.modes, 0, &Mode::stride) > 0) {
    return std::nullopt;
  }
  const int column = columns.empty() ? -1 : columns[0];
  return DirectProduct{matrix,
                       {.x = {nullptr, x.dtype, x.stride(summed), x.stride(column)},
                        .y = {nullptr, y.dtype, y.stride(row), y.stride(column)},
                        .columns = column < 0 ? 1 : binding.extents[column],
                        .transpose_a = transposed,
                        .conjugate_a = inputs[matrix].conjugate,
                        .conjugate_x = dense.conjugate}};
}

SharedSparsePlan plan_sparse(const Request& request, Signature signature, Binding binding) {
  const Options& options = request.options;
  const DType dtype =
      find_passes(request.formula, binding, request.inputs, request.output, options).dtype;
  const DType step_dtype = sparse::stored_dtype(partial_dtype(dtype, options.precision));
  Layout result{dtype, result_extents(binding), AxisValues(binding.output.size(), 0)};
  const bool sparse_by_rule = mixed::is_sparse_by_rule(binding, request.inputs);
  const Format format = result_format(request, sparse_by_rule, result.extents);

  std::optional<PlannedLayout> output;
  std::size_t result_bytes = 0;
  if (format == Format::dense) {
    result = result_layout(request, binding, dtype);
    output.emplace(result, false, Role{Role::Kind::output});
    if (request.output == nullptr) result_bytes = static_cast<std::size_t>(output->range().end);
  } else if (sparse::stored_dtype(dtype) != dtype) {
    throw DTypeError(fmt::format("a sparse result cannot be {}; set dtype to {}", name_of(dtype),
                                 name_of(sparse::stored_dtype(dtype))));
  }

  mixed::SparseProgram program = mixed::plan_steps(
      sketches_of(request, binding), labels_of(binding.output, binding), binding.extents, options);
  std::optional<DirectProduct> direct;
  if (output && result.dtype == dtype && dtype == step_dtype) {
    direct = find_direct(request, binding, result);
  }
  mixed::MatrixProgram matrices;
  if (const Device device = signature.settings.device; !device.is_cpu()) {
    device::driver_of(device);
    matrices = mixed::lower_to_matrices(program, binding, request.inputs, !output);
    sparse::check_gpu_dtype(dtype);
  }
  return {std::move(signature),
          std::move(binding),
          dtype,
          step_dtype,
          format,
          sparse_by_rule,
          result,
          output,
          result_bytes,
          std::move(program),
          direct,
          std::move(matrices)};
}

}  // namespace

std::size_t SharedSparsePlan::footprint() const {
  std::size_t bytes = sizeof(*this) + signature.footprint() + footprint_of(program.path) +
                      (program.tensors.size() * sizeof(mixed::Sketch)) +
                      (matrices.tensors.size() *
                       (sizeof(mixed::MatrixProgram::Tensor) + sizeof(mixed::MatrixStep)));
  for (const mixed::SparseStep& step : program.steps)
    bytes += sizeof(step) + footprint_of(step.path);
  for (const Binding::Term& term : binding.inputs) {
    bytes += sizeof(Binding::Term) + (term.size() * sizeof(Binding::Axis));
  }
  for (const std::string& name : binding.names) {
    bytes += sizeof(std::string) + name.size() + sizeof(Index);
  }
  return bytes;
}

std::shared_ptr<const SharedSparsePlan> make_shared_sparse_plan(const Request& request) {
  const Formula& formula = request.formula;
  check_verb(formula.verb);
  const std::string_view name = name_of(formula.verb);
  Signature signature = on_behalf_of(name, [&] { return checked_sparse_signature(request); });
  const std::optional<Operand>& c = request.options.c;
  Binding binding =
      ricci::bind(formula, request.inputs, request.output, c ? &c->layout : nullptr, true);
  return on_behalf_of(name, [&] {
    return std::make_shared<const SharedSparsePlan>(
        plan_sparse(request, std::move(signature), std::move(binding)));
  });
}

}  // namespace ricci::detail
