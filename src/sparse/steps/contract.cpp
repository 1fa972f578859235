#include "sparse/steps/contract.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "sparse/operations.hpp"
#include "sparse/steps/grouping.hpp"
#include "sparse/steps/join.hpp"
#include "sparse/steps/matrix_product.hpp"
#include "sparse/steps/sweep.hpp"

namespace ricci::mixed {
namespace {

std::vector<Elements> values_of(std::span<const Factor> factors) {
  std::vector<Elements> values;
  values.reserve(factors.size());
  for (const Factor& factor : factors) values.push_back(factor.values);
  return values;
}

/// The element-wise product of two plain sparse factors with the same labels.
Outcome intersect(const Factor& left, const Factor& right, Run& run) {
  const SparseTensor aligned = sparse::permute_axes(right.tensor(), right.positions_of(left.axes),
                                                    left.pattern->format, run.job());
  return run.adopt(
      sparse::merge(sparse::Merge::multiply, left.tensor(), aligned, run.dtype(), run.job()),
      left.axes);
}

/// Blocks times dense tensors that no entry indexes: a dense step, with the entries as one label.
Factor multiply_blocks(std::span<const Factor> inputs, const Labels& kept, Run& run) {
  const Factor& first = inputs[0];
  Factor result = run.allocate(united({first.entry}, without(kept, first.axes)));
  run.dense(values_of(inputs), {result.values, run.dtype()}, {});
  return {result.values, result.owner, false, first.pattern, first.axes, first.entry};
}

/// Replaces the first two inputs by their product. Returns false if that has no entries.
bool replace_pair(std::vector<Factor>& inputs, Outcome product) {
  if (!product) return false;
  inputs[1] = std::move(*product);
  inputs.erase(inputs.begin());
  return true;
}

/// Whether the entries of `few` select at most half of the rows of a compressed matrix.
bool selects_rows(const Factor& few, const Factor& matrix, const Run& run) {
  const Labels shared = common(few.axes, matrix.axes);
  return matrix.is_compressed_by(shared) && few.pattern->entries <= run.extent(shared[0]) / 2;
}

/// Returns how many are sparse. The one with the most sparse labels leads, since the others are
/// then more often mere look-ups, unless the next spares it most of its rows.
std::size_t put_sparse_first(std::vector<Factor>& inputs, const Run& run) {
  std::size_t sparse = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].is_sparse()) continue;
    std::swap(inputs[sparse], inputs[i]);
    if (inputs[sparse].axes.size() > inputs[0].axes.size()) std::swap(inputs[sparse], inputs[0]);
    ++sparse;
  }
  if (sparse > 1 && selects_rows(inputs[1], inputs[0], run)) std::swap(inputs[0], inputs[1]);
  return sparse;
}

/// Does what has kernels of its own, and puts the sparse inputs first. What is left is one sweep,
/// or one dense step. Returns false if the result has no entries.
bool simplify(const SparseStep& step, std::vector<Factor>& inputs, Run& run) {
  const auto plain = [&](std::size_t count) {
    return inputs.size() >= count && std::all_of(inputs.begin(), inputs.begin() + count,
                                                 std::mem_fn(&Factor::is_plain_sparse));
  };
  if ((step.method == Method::product || step.method == Method::masked) && plain(2)) {
    const Factor* mask = inputs.size() > 2 ? &inputs[2] : nullptr;
    const Labels kept = mask != nullptr
                            ? united(united(step.labels, mask->axes), mask->values.labels())
                            : step.labels;
    const Roles roles(inputs[0].axes, inputs[1].axes, kept);
    Outcome product = multiply_grouped(inputs[0], inputs[1], roles, plain(3) ? mask : nullptr, run);
    if (!replace_pair(inputs, std::move(product))) return false;
  }
  if (plain(2) && inputs[0].axes.size() == inputs[1].axes.size() &&
      without(inputs[0].axes, inputs[1].axes).empty() &&
      !replace_pair(inputs, intersect(inputs[0], inputs[1], run))) {
    return false;
  }

  const std::size_t sparse = put_sparse_first(inputs, run);
  if (inputs.size() == 1 && common(inputs[0].axes, step.labels).empty()) {
    // A sum over all entries reads only their values.
    inputs[0] = {inputs[0].values, inputs[0].owner};
    return true;
  }
  if (sparse != 1 || inputs.size() == 1 || inputs[0].is_plain_sparse()) return true;
  const Labels& axes = inputs[0].axes;
  const auto indexed = [&](const Factor& input) {
    return !common(axes, input.values.labels()).empty();
  };
  if (without(axes, step.labels).empty() && std::ranges::none_of(inputs, indexed)) {
    inputs = {multiply_blocks(inputs, step.labels, run)};
  }
  return true;
}

/// The terms in which every sparse input has an entry.
Terms matching_terms(std::span<const Factor> inputs, Run& run) {
  Terms terms = terms_of(inputs[0]);
  for (const Factor& input : inputs.subspan(1)) {
    if (input.is_sparse() && terms.count > 0) terms = join(terms, input, run);
  }
  return terms;
}

}  // namespace

Outcome contract(const SparseStep& step, std::vector<Factor> inputs, Run& run) {
  if (!simplify(step, inputs, run)) return std::nullopt;
  const Factor& first = inputs[0];
  if (!first.is_sparse()) {
    Factor result = run.allocate(step.labels);
    run.dense(values_of(inputs), {result.values, run.dtype()}, step.path);
    return result;
  }
  const Labels labels = without(united(first.axes, first.values.labels()), {first.entry});
  if (inputs.size() == 1 && labels.size() == step.labels.size()) return std::move(inputs[0]);

  Terms terms = matching_terms(inputs, run);
  if (terms.count == 0) return std::nullopt;
  Factor result = group(terms, step.labels, run);
  sweep(terms, inputs, {result.values, run.dtype()}, run);
  return result;
}

void contract_into(const Target& target, const SparseStep& step, std::vector<Factor> inputs,
                   Run& run) {
  if (!simplify(step, inputs, run)) return run.begin(target);
  if (!inputs[0].is_sparse()) return run.dense(values_of(inputs), target, step.path);
  const Terms terms = matching_terms(inputs, run);
  if (terms.count == 0) return run.begin(target);
  sweep(terms, inputs, target, run);
}

}  // namespace ricci::mixed
