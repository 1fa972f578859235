#pragma once

// Random contractions of sparse and dense operands, and their results by a plain loop nest.

#include <complex>
#include <string>
#include <string_view>
#include <vector>

#include <ricci/ricci.hpp>

#include "support/random.hpp"

namespace ricci::test {

using Value = std::complex<double>;

/// Every element of a tensor in row-major order, and whether it is stored.
struct Table {
  std::vector<Index> shape;
  std::vector<Value> values;
  std::vector<char> present;
};

/// The labels of each axis, as letters. A capital is a label along which the axis is broadcast.
using Term = std::vector<std::string>;

struct Contraction {
  std::vector<Term> inputs;
  Term output;
  /// For `a`, `b` and so on.
  std::vector<Index> extents = std::vector<Index>(26, 1);

  /// With one letter for each axis, as in `ij,jk->ik`. Its extents are random, with a product of
  /// at most `volume`.
  static Contraction parse(std::string_view pattern, Index volume, Random& random);
  /// With diagonals, groups, broadcasts, and extents of 0 and 1.
  static Contraction any(Random& random);

  /// For `contract`.
  std::string pattern() const;
  std::vector<Index> shape_of(const Term& term) const;
  /// The sum over those values of the labels at which every input is present.
  Table evaluate(const std::vector<Table>& tables) const;
  /// What the rule says of the result, if these inputs are sparse.
  bool is_sparse(const std::vector<char>& sparse) const;
};

/// Small whole numbers that `dtype` holds, so that every order of summation is exact.
Table random_table(const std::vector<Index>& shape, DType dtype, double fill, Random& random);

/// In a random format and index type.
SparseTensor as_sparse(const Table& table, DType dtype, Random& random);

/// A dense tensor with permuted, reversed, padded and unaligned strides.
class StridedArray {
 public:
  StridedArray(const Table& table, DType dtype, Random& random);

  Output output() { return {bytes_.data() + start_, layout_}; }
  Operand operand() const { return {bytes_.data() + start_, layout_}; }

 private:
  std::vector<std::byte> bytes_;
  Index start_ = 0;
  Layout layout_;
};

/// Of a dense or sparse tensor. It fails the test unless the entries are sorted and distinct.
Table table_of(const Operand& given);

}  // namespace ricci::test
