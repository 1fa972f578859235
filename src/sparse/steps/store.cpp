#include "sparse/steps/store.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "sparse/operations.hpp"
#include "sparse/steps/terms.hpp"

namespace ricci::mixed {
namespace {

/// Cycles to write one index.
constexpr double index_cycles = 1.5;

SparseTensor without_entries(std::span<const Index> shape, Format format, Run& run) {
  const std::vector<sparse::ArrayView> none(shape.size());
  return sparse::assemble(none, {nullptr, run.dtype(), 0}, shape, format, run.job());
}

/// The labels of the output's axes, or fewer unless each axis is one label of its own.
Labels plain_axes(const Binding::Term& term, const Run& run) {
  Labels labels;
  for (const Binding::Axis& axis : term) {
    if (axis.size() == 1 && run.extent(axis[0]) != 1) labels = united(labels, {axis[0]});
  }
  return labels;
}

/// Writes the indices of every element of every block, on one axis. An index is the sum of a part
/// that the entry gives, and one that the position in the block gives.
void write_axis(const sparse::NewPattern& pattern, std::size_t axis, const Binding::Axis& parts,
                const Terms& terms, const Labels& block, Run& run) {
  Elements weights;
  Index stride = 1;
  for (std::size_t part = parts.size(); part-- > 0; stride *= run.extent(parts[part])) {
    weights.modes.push_back({parts[part], stride});
  }
  const auto size = static_cast<Index>(run.volume(block));
  sparse::Job& job = run.job();
  sparse::visit_index(pattern.wide(), [&]<class I>(std::type_identity<I>) {
    const sparse::Array<I> within = job.allocate<I>(size);
    within[0] = 0;
    Index filled = 1;
    for (std::size_t at = block.size(); at-- > 0; filled *= run.extent(block[at])) {
      const auto step = static_cast<I>(weights.stride(block[at]));
      for (Index i = filled; i < filled * run.extent(block[at]); ++i) {
        within[i] = within[i - filled] + step;
      }
    }
    const double cycles = index_cycles * static_cast<double>(size + 1);
    for_batches(terms.count, cycles, job, [&](Index first, Index count) {
      std::array<Index, batch_size> bases = {};
      for (const Column& column : terms.columns) {
        const Index weight = weights.stride(column.label);
        if (weight != 0) column.read(first, count, weight, true, bases.data());
      }
      I* out = pattern.coordinates<I>(axis) + (first * size);
      const I* steps = within.get();
      for (Index t = 0; t < count; ++t, out += size) {
        for (Index i = 0; i < size; ++i) out[i] = static_cast<I>(bases[t]) + steps[i];
      }
    });
  });
}

}  // namespace

SparseTensor store(const Outcome& factor, const Binding::Term& term, std::span<const Index> shape,
                   Format format, Run& run) {
  sparse::Job& job = run.job();
  if (!factor) return without_entries(shape, format, run);
  const Labels plain = plain_axes(term, run);
  if (factor->is_plain_sparse() && plain.size() == term.size()) {
    const Format chosen = sparse::choose_format(format, shape, factor->pattern->entries);
    return sparse::permute_axes(factor->tensor(), factor->positions_of(plain), chosen, job);
  }

  Labels labels;
  for (const Binding::Axis& axis : term) {
    for (const int label : axis) {
      if (run.extent(label) != 1) labels = united(labels, {label});
    }
  }
  const Labels block = without(labels, factor->axes);
  const Labels row_major = united(factor->is_sparse() ? Labels{factor->entry} : Labels{}, block);
  const Factor compact =
      factor->values.labels() == row_major ? *factor : run.copy(*factor, row_major, run.dtype());
  const Terms terms = factor->is_sparse() ? terms_of(*factor) : Terms{1, {}, {}, nullptr, {}};
  const Index entries = terms.count * static_cast<Index>(run.volume(block));

  const sparse::NewPattern pattern(Format::coo, shape, entries, false, job);
  for (std::size_t axis = 0; axis < term.size(); ++axis) {
    write_axis(pattern, axis, term[axis], terms, block, run);
  }
  const SparseTensor listed(pattern.finish(), run.dtype(), {compact.owner, compact.values.data},
                            compact.borrowed);
  const Format chosen = sparse::choose_format(format, shape, entries);
  if (united(terms.order, block) == labels) return sparse::reformat(listed, chosen, job);
  std::vector<sparse::ArrayView> coordinates;
  coordinates.reserve(term.size());
  for (std::size_t axis = 0; axis < term.size(); ++axis) {
    coordinates.push_back(listed.coordinates(axis));
  }
  return sparse::assemble(coordinates, listed.values(), shape, chosen, job);
}

}  // namespace ricci::mixed
