#pragma once

// Sparse tensors from triplets: lists of indices and values, in any order. Duplicates are summed in
// the order given, zeros are kept, and the lists are never altered. Indices may have any integer
// dtype; one out of range is an `Error` that names its position. `Options` and devices are as in
// algebra.hpp.

#include <cstddef>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>

#include <ricci/core/options.hpp>
#include <ricci/core/scalar.hpp>
#include <ricci/sparse/array_view.hpp>
#include <ricci/sparse/sparse_tensor.hpp>

namespace ricci::sparse {

/// The matrix with `values[i]` at `(rows[i], columns[i])`.
SparseTensor from_triplets(const ArrayView& rows, const ArrayView& columns, const ArrayView& values,
                           const Indices& extents, const Options& options = {});

/// At any rank, from a list of indices for each axis.
SparseTensor from_triplets(std::span<const ArrayView> coordinates, const ArrayView& values,
                           const Indices& extents, const Options& options = {});

/// Sorts the indices of triplets once, so that reassembly takes only new values. It never changes,
/// so copies are cheap and any number of threads may call it.
class Assembly {
 public:
  Assembly(const ArrayView& rows, const ArrayView& columns, const Indices& extents,
           const Options& options = {});
  Assembly(std::span<const ArrayView> coordinates, const Indices& extents,
           const Options& options = {});

  /// What `from_triplets` gives for these values, bit for bit. All results share one pattern.
  /// Throws `Error` unless there are `triplets()` values.
  SparseTensor operator()(const ArrayView& values, const Options& options = {}) const;

  /// Where the indices were sorted, and so where values are summed.
  Device device() const;
  Index triplets() const;
  /// Of each result.
  Index entries() const;
  std::span<const Index> extents() const;

 private:
  struct Shared;
  const Shared& shared() const;

  std::shared_ptr<const Shared> shared_;
};

/// Collects triplets, at any rank. Any number of threads may call `add` and `add_block` at once:
/// each fills lists of its own, which grow. No other member may run at the same time as those.
/// Triplets keep their order within a thread, but not between threads.
class Builder {
 public:
  /// `capacity` is a hint of how many triplets will come.
  Builder(DType dtype, const Indices& extents, Index capacity = 0);
  Builder(Builder&& other) noexcept;
  Builder& operator=(Builder&& other) noexcept;
  ~Builder();

  // These throw `Error` for an index out of range, and `DTypeError` if the dtype would drop a part
  // of a value. They then add nothing.

  void add(Index row, Index column, Scalar value);
  void add(const Indices& element, Scalar value);
  void add(const ArrayView& rows, const ArrayView& columns, const ArrayView& values);
  void add(std::span<const ArrayView> coordinates, const ArrayView& values);
  /// Adds the dense `block(i, j)` at `(rows[i], columns[j])`, as for an element's matrix.
  void add_block(const ArrayView& rows, const ArrayView& columns, const DenseOperand& block);

  /// The sum of the triplets so far, which stay in the builder.
  SparseTensor build(const Options& options = {}) const;
  /// For later values in the order of the triplets so far. Throws `Error` if several threads added
  /// those, since they have no order then.
  Assembly assembly(const Options& options = {}) const;
  /// Forgets the triplets, and keeps the memory.
  void clear();

  /// How many triplets there are, duplicates included.
  Index size() const;
  DType dtype() const;
  std::span<const Index> extents() const;

  friend std::string to_string(const Builder& builder);

 private:
  class State;
  State& state() const;

  std::unique_ptr<State> state_;
};

/// A line of shape, dtype and count, then the triplets as they were added.
std::string to_string(const Builder& builder);
std::ostream& operator<<(std::ostream& stream, const Builder& builder);

}  // namespace ricci::sparse
