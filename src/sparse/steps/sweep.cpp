#include "sparse/steps/sweep.hpp"

#include <algorithm>
#include <cstdint>
#include <memory>

#include "sparse/operations.hpp"
#include "sparse/steps/sweep_nest.hpp"

namespace ricci::mixed {
namespace {

/// Longer rows than this are no better for the kernels.
constexpr Index long_row = 32;
/// How much longer a row must be to be worth a transposed copy of one tensor.
constexpr double copy_penalty = 3;

/// How often a factor must be read to be worth an aligned copy, and what a copy costs at least.
constexpr double aligned_reads = 24;
constexpr double least_copy_bytes = 65536;

/// The terms for each element of a private part of the output, so that parts cost little. With far
/// more, there is a part for each chunk, which balances the threads and shortens the sums.
constexpr double terms_per_part = 8;
constexpr double terms_per_small_part = 256;
/// With fewer places for each thread, ranges that keep to places balance badly.
constexpr double few_places = 16;
/// Every owner reads all terms, so more would gain nothing.
constexpr int most_owners = 16;

/// The labels of a tensor that are columns, and the others.
struct Split {
  Split(const Elements& tensor, const Terms& terms) {
    for (const int label : tensor.labels()) {
      (terms.find(label) != nullptr ? columns : loops).push_back(label);
    }
  }

  Labels columns;
  Labels loops;
};

/// Calls the kernels of a compressed matrix times a dense one, if that is what the sweep is.
bool try_matrix_product(const Terms& terms, std::span<const Factor> factors, const Target& target,
                        Run& run) {
  if (factors.size() != 2 || !factors[0].is_plain_sparse()) return false;
  if (terms.find(factors[0].entry)->kind != Column::Kind::counted) return false;
  const Elements& x = factors[1].values;
  const Elements& y = target.output;
  const Split from(x, terms);
  const Split to(y, terms);
  if (from.columns.size() != 1 || to.columns.size() != 1 || from.loops.size() > 1 ||
      !(from.loops == to.loops) || y.modes.size() != to.loops.size() + 1) {
    return false;
  }
  // Those kernels would expand a broadcast.
  if (std::ranges::count(x.modes, 0, &Mode::stride) > 0) return false;
  const bool transposed = terms.find(to.columns[0])->kind != Column::Kind::compressed;
  const Column& outer = *terms.find(transposed ? from.columns[0] : to.columns[0]);
  const Column& inner = *terms.find(transposed ? to.columns[0] : from.columns[0]);
  if (outer.kind != Column::Kind::compressed || inner.kind != Column::Kind::listed ||
      inner.label != terms.order.back() || outer.depth + 1 != inner.depth ||
      outer.wide != inner.wide) {
    return false;
  }
  const SparseTensor matrix(
      std::make_shared<const SparsePattern>(SparsePattern{.format = Format::csr,
                                                          .extents = {outer.extent, inner.extent},
                                                          .entries = terms.count,
                                                          .wide = outer.wide,
                                                          .offsets = outer.data,
                                                          .coordinates = {nullptr, inner.data}}),
      run.dtype(), {factors[0].owner, factors[0].values.data});
  const int loop = from.loops.empty() ? -1 : from.loops[0];
  if (target.addend) run.begin(target);
  sparse::multiply_dense({.a = &matrix,
                          .x = {x.data, x.dtype, x.stride(from.columns[0]), x.stride(loop)},
                          .y = {target.data(), y.dtype, y.stride(to.columns[0]), y.stride(loop)},
                          .columns = loop < 0 ? 1 : run.extent(loop),
                          .transpose_a = transposed,
                          .conjugate_x = x.conjugate,
                          .alpha = target.alpha,
                          .beta = target.addend ? 1 : target.beta},
                         run.job());
  return true;
}

/// The dense label for the vectors to run along, or -1. A factor that is not contiguous along it
/// is copied, which its reads must outweigh.
int choose_inner(const Terms& terms, std::span<const Factor> factors, const Elements& output,
                 const Labels& loops, const Run& run) {
  const double reads = static_cast<double>(terms.count) * run.volume(loops);
  int best = -1;
  double best_score = 0;
  for (const int label : loops) {
    double score = static_cast<double>(std::min(run.extent(label), long_row));
    const auto judge = [&](const Elements& tensor) {
      const Index stride = tensor.stride(label);
      if (stride == 0 || stride == size_of(tensor.dtype)) return;
      score = run.volume(tensor.labels()) <= reads ? score / copy_penalty : 0;
    };
    bool varies = false;
    for (const Factor& factor : factors) {
      judge(factor.values);
      varies = varies || factor.values.stride(label) != 0;
    }
    judge(output);
    if (!varies || score <= best_score) continue;
    best = label;
    best_score = score;
  }
  return best;
}

/// Whether to copy rows that straddle cache lines, whose loads take half as long again. That
/// changes no bit of the result, so it may depend on addresses. Under a limit, nothing is copied
/// for speed.
bool is_worth_aligning(const Elements& rows, int inner, Index terms, const Run& run) {
  const auto element = static_cast<double>(size_of(rows.dtype));
  const double bytes = run.volume(rows.labels()) * element;
  const double read = static_cast<double>(terms) * static_cast<double>(run.extent(inner)) * element;
  return reinterpret_cast<std::uintptr_t>(rows.data) % Allocator::alignment != 0 &&
         run.extent(inner) * rows.stride(inner) % Index{Allocator::alignment} == 0 &&
         read >= aligned_reads * std::max(bytes, least_copy_bytes) && run.job().room() == unlimited;
}

Labels with_last(const Labels& labels, int last) {
  return has(labels, last) ? united(without(labels, {last}), {last}) : labels;
}

/// Whether the terms with one place in the output are neighbours.
bool has_runs(const Terms& terms, const Labels& columns) {
  const Labels sparse = common(columns, terms.order);
  if (sparse.size() == columns.size()) return terms.is_sorted_by(sparse);
  return terms.find(columns[0])->kind != Column::Kind::listed;
}

}  // namespace

void sweep(const Terms& terms, std::span<Factor> factors, const Target& target, Run& run) {
  if (try_matrix_product(terms, factors, target, run)) return;
  sparse::Job& job = run.job();
  const Index element = size_of(run.dtype());
  Labels loops;
  for (const Factor& factor : factors) loops = united(loops, Split(factor.values, terms).loops);
  const int inner = choose_inner(terms, factors, target.output, loops, run);
  const auto is_strided = [&](const Elements& tensor) {
    return tensor.stride(inner) != 0 && tensor.stride(inner) != element;
  };
  for (Factor& factor : factors) {
    const Elements& values = factor.values;
    const Split own(values, terms);
    if (values.dtype == run.dtype() && !values.conjugate && !is_strided(values) &&
        !(own.loops == Labels{inner} && is_worth_aligning(values, inner, terms.count, run))) {
      continue;
    }
    factor = run.copy(factor, united(own.columns, with_last(own.loops, inner)), run.dtype());
  }

  const SweepNest nest(terms, factors, target.output, inner, run);
  const Split out(target.output, terms);
  const bool runs = has_runs(terms, out.columns);
  const double places = run.volume(out.columns);
  const double terms_per_place = static_cast<double>(terms.count) / places;
  SweepNest::Schedule schedule{.chunks = std::min(job.chunks(nest.cycles()), terms.count),
                               .workers = job.workers(nest.cycles())};
  const auto part_bytes = run.volume(target.output.labels()) * static_cast<double>(element);
  const auto affords = [&](Index parts, double terms_needed) {
    return parts > 1 && terms_per_place >= terms_needed * static_cast<double>(parts) &&
           2 * part_bytes * static_cast<double>(parts) <= static_cast<double>(job.room());
  };
  Index parts = 1;
  if (!runs || places < few_places * schedule.workers) {
    if (affords(schedule.workers, terms_per_part)) parts = schedule.workers;
    if (affords(schedule.chunks, terms_per_small_part)) parts = schedule.chunks;
  }
  if (parts > 1) {
    schedule.deal = Deal::parts;
    schedule.chunks = parts;
  } else if (!runs) {
    schedule.workers = inner < 0 ? 1 : std::min(schedule.workers, most_owners);
    schedule.deal = schedule.workers > 1 ? Deal::owners : Deal::parts;
    schedule.chunks = schedule.workers;
  }

  if (parts == 1 && !is_strided(target.output)) {
    schedule.assign = nest.can_assign() && target.beta.is_zero();
    if (!schedule.assign) run.begin(target);
    return nest.run(schedule, target.alpha, job);
  }
  const int part = run.add_label(parts);
  const Factor sums =
      run.allocate(united(united({part}, out.columns), with_last(out.loops, inner)));
  if (parts > 1) schedule.part_stride = sums.values.stride(part);
  run.begin({sums.values, run.dtype()});
  SweepNest(terms, factors, sums.values, inner, run).run(schedule, 1, job);
  run.dense({&sums.values, 1}, target, {});
}

}  // namespace ricci::mixed
