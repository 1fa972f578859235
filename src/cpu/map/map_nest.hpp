#pragma once

#include <span>
#include <vector>

#include "cpu/nest.hpp"

namespace ricci::cpu {

/// One tensor of a general Map.
struct MapTensor {
  DType dtype = DType::float64;
  /// As in `Nest`.
  DType via = DType::float64;
  bool conjugate = false;
  Unary unary = Unary::identity;
  PerLoop strides;
  /// From the step's address to the first element visited.
  Index origin = 0;
};

/// A Map with more tensors or other operators than a `Nest` has. Every extent is at least 2, and no
/// two loops could be one. The loops stand innermost first in the memory order of one tensor, which
/// runs forwards: the largest input if there is a reduction, and otherwise the output.
struct MapNest {
  explicit MapNest(const Step& step);

  /// These loops as a `Nest`, for cutting them into blocks. Its roles are the given tensors in
  /// turn.
  Nest with_roles(std::span<const MapTensor> roles) const;
  std::span<const MapTensor> inputs() const { return {tensors.data(), tensors.size() - 2}; }
  /// D and C.
  std::span<const MapTensor> results() const { return std::span(tensors).last(2); }
  /// The bytes in a tensor's distinct elements.
  double bytes(const MapTensor& tensor) const;

  PerLoop extents;
  /// The inputs, then D and C. Without an addend, C is like D.
  std::vector<MapTensor> tensors;
  Order summed;
  Order kept;
  /// Both of those. A block of inputs lies in this order in a buffer.
  Order computed;
  /// The other loops, along which the result of a reduction is copied.
  Order repeated;
  /// The order of a block of the output in a buffer.
  Order written;
  /// The dtype of the arithmetic. Small integers keep their own, since they are compared.
  DType lane;
  Reducer reducer;
  std::optional<Join> join;
  /// How many elements each reduction takes.
  Index terms = 1;
  bool has_addend;
};

}  // namespace ricci::cpu
