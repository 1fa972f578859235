// Brings the operands of a sparse product into the one form that its phases take: csr, with no
// extent far above the number of entries.

#include "sparse/sparse_product.hpp"

#include <array>
#include <numeric>

#include "sparse/lists.hpp"
#include "sparse/operations.hpp"

namespace ricci::sparse {
namespace {

/// A coo matrix with other indices on one axis, which are in the same order.
SparseTensor relabelled(const SparseTensor& a, std::size_t axis, const Index* indices, Index extent,
                        Job& job) {
  const bool wide = a.pattern()->wide || must_be_wide(std::array{extent}, 0, job);
  auto pattern = std::make_shared<SparsePattern>(*reindexed(a.pattern(), wide, job));
  pattern->extents[axis] = extent;
  pattern->coordinates[axis] = copy_list({indices, a.entries()}, pattern->index_dtype(), job);
  return on_pattern(a, pattern);
}

Numbering number_indices(const ArrayView& indices, Index extent, Job& job) {
  return number_tuples({&indices, 1}, indices.size, {&extent, 1}, Format::coo, job);
}

/// Drops the indices that an axis does not use, and returns those that it does.
SharedPattern squeeze(SparseTensor& a, std::size_t axis, Job& job) {
  a = reformat(a, Format::coo, job);
  const Numbering used = number_indices(a.coordinates(axis), a.extent(axis), job);
  a = relabelled(a, axis, used.positions.get(), used.pattern->entries, job);
  return used.pattern;
}

SparseTensor unsqueezed(const SparseTensor& c, std::size_t axis, const SparsePattern& used,
                        Job& job) {
  const SparseTensor listed = reformat(c, Format::coo, job);
  const auto originals =
      plain_list({used.coordinates[0].get(), used.index_dtype(), used.entries}, DType::int64, job);
  const Array<Index> indices = job.allocate<Index>(c.entries());
  visit_index(listed.pattern()->wide, [&]<class I>(std::type_identity<I>) {
    gather_elements(originals.get(), listed.pattern()->coordinates_as<I>(axis), indices.get(),
                    c.entries(), sizeof(Index));
  });
  return relabelled(listed, axis, indices.get(), used.extents[0], job);
}

/// Two operands in that form, and the way back for their product.
class Factors {
 public:
  Factors(const SparseTensor& a, const SparseTensor& b, Format format, Job& job)
      : format_(format == Format::automatic ? a.format() : format),
        follows_operand_(format == Format::automatic),
        job_(job) {
    choose_format(format_, std::array{a.extent(0), b.extent(1)}, 0);
    transposes = format_ == Format::csc;
    left = transposes ? transposed(b, job) : a;
    right = transposes ? transposed(a, job) : b;
    if (has_mostly_empty_rows(left)) rows_ = squeeze(left, 0, job);
    if (has_mostly_empty_columns(right)) columns_ = squeeze(right, 1, job);
    if (has_mostly_empty_rows(right)) squeeze_summed();
    left = reformat(left, Format::csr, job);
    right = reformat(right, Format::csr, job);
  }

  /// Widens the indices of both operands if those of one, or of the product, need 64 bits.
  Symbolic analyse(Index value_bytes) {
    for (bool wide = left.pattern()->wide || right.pattern()->wide;; wide = true) {
      left = reindex(left, wide, job_);
      right = reindex(right, wide, job_);
      Symbolic symbolic = analyse_product(*left.pattern(), *right.pattern(), value_bytes, job_);
      if (symbolic.pattern != nullptr) return symbolic;
    }
  }

  SparseTensor restore(SparseTensor c) const {
    if (rows_ != nullptr) c = unsqueezed(c, 0, *rows_, job_);
    if (columns_ != nullptr) c = unsqueezed(c, 1, *columns_, job_);
    // The columns of a csc result are those of the second operand, which may be immense.
    const bool too_long = transposes && follows_operand_ && rows_ != nullptr &&
                          !is_affordable(c.extent(0), c.entries());
    return permute_axes(c, transposes ? std::array<Index, 2>{1, 0} : std::array<Index, 2>{0, 1},
                        too_long ? Format::coo : format_, job_);
  }

  /// Whether these are the transposes, in the other order.
  bool transposes = false;
  SparseTensor left;
  SparseTensor right;

 private:
  /// Whether making offsets for a matrix would cost more than numbering its rows.
  static bool has_mostly_empty_rows(const SparseTensor& x) {
    constexpr Index rows_for_a_sort = 4096;
    constexpr Index rows_for_an_entry = 32;
    return x.format() != Format::csr &&
           x.extent(0) > rows_for_a_sort + (rows_for_an_entry * x.entries());
  }

  /// Whether an accumulator for each thread would outweigh both the caches and the matrix.
  static bool has_mostly_empty_columns(const SparseTensor& x) {
    return !is_affordable(x.extent(1) - (2 * x.entries()), 0);
  }

  void squeeze_summed() {
    left = reformat(left, Format::coo, job_);
    right = reformat(right, Format::coo, job_);
    const Index count = left.entries();
    const Array<Index> both = job_.allocate<Index>(count + right.entries());
    const auto put = [&](const ArrayView& list, Index* to) {
      Cast(list.dtype, DType::int64, false, job_)
          .run(list.data, list.byte_stride, to, sizeof(Index), list.size);
    };
    put(left.coordinates(1), both.get());
    put(right.coordinates(0), both.get() + count);
    const Numbering used =
        number_indices({both.get(), count + right.entries()}, left.extent(1), job_);
    left = relabelled(left, 1, used.positions.get(), used.pattern->entries, job_);
    right = relabelled(right, 0, used.positions.get() + count, used.pattern->entries, job_);
  }

  Format format_;
  bool follows_operand_;
  Job& job_;
  SharedPattern rows_;
  SharedPattern columns_;
};

/// A tensor whose values are their own positions, and so show where any conversion takes them.
SparseTensor tracer(const SharedPattern& pattern, Job& job) {
  const Array<Index> positions = job.allocate<Index>(pattern->entries);
  std::iota(positions.get(), positions.get() + pattern->entries, 0);
  return {pattern, DType::int64, positions};
}

}  // namespace

SparseTensor multiply_sparse(const SparseTensor& a, const SparseTensor& b, DType dtype,
                             Format format, Job& job) {
  Factors factors(convert(a, dtype, job), convert(b, dtype, job), format, job);
  const Symbolic symbolic = factors.analyse(size_of(dtype));
  return factors.restore(compute_product(symbolic, factors.left, factors.right, job));
}

PreparedProduct::PreparedProduct(const SharedPattern& a, const SharedPattern& b, Format format,
                                 Job& job) {
  const auto traced = [](const SparseTensor& after, const SparseTensor& before) {
    const bool moved = after.shared_values() != before.shared_values();
    return Reordered{after.pattern(), moved ? after.shared_values() : nullptr};
  };
  const SparseTensor first = tracer(a, job);
  const SparseTensor second = tracer(b, job);
  Factors factors(first, second, format, job);
  symbolic_ = factors.analyse(sizeof(Index));
  transposes_ = factors.transposes;
  left_ = traced(factors.left, transposes_ ? second : first);
  right_ = traced(factors.right, transposes_ ? first : second);
  const SparseTensor product = tracer(symbolic_.pattern, job);
  result_ = traced(factors.restore(product), product);
}

SparseTensor PreparedProduct::run(const SparseTensor& a, const SparseTensor& b, Job& job) const {
  const SparseTensor left = left_.apply(transposes_ ? b : a, job);
  const SparseTensor right = right_.apply(transposes_ ? a : b, job);
  return result_.apply(compute_product(symbolic_, left, right, job), job);
}

SparseTensor PreparedProduct::Reordered::apply(const SparseTensor& original, Job& job) const {
  if (sources == nullptr) return on_pattern(original, pattern);
  const Index bytes = size_of(original.dtype());
  const Storage values = job.allocate(pattern->entries, bytes);
  constexpr double gather_cycles = 3;
  job.for_ranges(pattern->entries, gather_cycles, [&](Index begin, Index end) {
    gather_elements(original.shared_values().get(),
                    static_cast<const Index*>(sources.get()) + begin,
                    byte_at(values.get(), begin * bytes), end - begin, bytes);
  });
  return {pattern, original.dtype(), values};
}

}  // namespace ricci::sparse
