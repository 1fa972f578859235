#pragma once

#include <initializer_list>

#include "sparse/steps/terms.hpp"

namespace ricci::mixed {

/// The most slots of a table with one for each key, if it serves this many terms.
Index table_limit(Index terms, const sparse::Job& job);

/// A group of labels as one index, in some lists of terms. Keys are ordered as the tuples are.
class Keys {
 public:
  /// The keys are positions in row-major order if there are at most `limit` of those. Otherwise
  /// they number the tuples that occur, so extents may have any product. It borrows the lists.
  Keys(const Labels& labels, std::initializer_list<const Terms*> lists, Index limit, Run& run);
  /// Positions in row-major order, whose number is known to fit an `Index`.
  Keys(const Labels& labels, Run& run);

  /// Every key is below this.
  Index extent() const { return extent_; }
  /// Whether the keys are the values of the only label.
  bool is_one_label() const { return labels_.size() == 1 && tuples_ == nullptr; }
  const Labels& labels() const { return labels_; }

  /// The key of each term of one of the lists.
  sparse::Array<Index> of(const Terms& terms) const;
  /// Appends a column for each label, with its values in `count` keys.
  void decode(const Column& keys, Index count, SmallVector<Column, 6>& columns) const;

 private:
  Labels labels_;
  SmallVector<const Terms*, 2> lists_;
  Run& run_;
  Index extent_ = 1;
  /// If tuples are numbered: the distinct ones, and the number of each term of each list in turn.
  sparse::SharedPattern tuples_;
  sparse::Array<Index> numbers_;
};

}  // namespace ricci::mixed
