#pragma once

#include <vector>

#include <ricci/ricci.hpp>

#include "runtime/array.hpp"

namespace ricci::test {

/// An array of which about two elements in seven are not zero.
inline Array thin_array(const AxisValues& extents) {
  Array array(extents);
  for (double& value : array.values) value = value > 1 ? value : 0;
  return array;
}

inline SparseTensor sparse_of(const Array& array) { return sparse::from_dense(Operand(array)); }

}  // namespace ricci::test
