#pragma once

#include "sparse/symbolic.hpp"

namespace ricci::sparse {

/// The product of two patterns of any formats and extents, for any values.
class PreparedProduct {
 public:
  PreparedProduct(const SharedPattern& a, const SharedPattern& b, Format format, Job& job);

  Index entries() const { return result_.pattern->entries; }
  /// The operands have those patterns, and one dtype.
  SparseTensor run(const SparseTensor& a, const SparseTensor& b, Job& job) const;

 private:
  /// A pattern that was made from another, and for each of its entries the position in that. The
  /// list is null if the order has stayed.
  struct Reordered {
    SharedPattern pattern;
    std::shared_ptr<const void> sources;

    SparseTensor apply(const SparseTensor& original, Job& job) const;
  };

  bool transposes_ = false;
  Reordered left_;
  Reordered right_;
  Symbolic symbolic_;
  Reordered result_;
};

}  // namespace ricci::sparse
