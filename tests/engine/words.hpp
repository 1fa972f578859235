#pragma once

#include <string>
#include <vector>

#include <ricci/core/formula.hpp>

namespace ricci::test {

/// What a call in the word notation says beyond its `Problem`, whose terms list the labels of all
/// groups in turn.
struct Words {
  Verb verb = Verb::einops;
  std::string pattern;
  /// For each label.
  std::vector<Reducer> reducers;
  /// That of `reduce`.
  Reducer reducer = Reducer::sum;
  std::vector<Transform> transforms;
  Join join = Join::add;
  /// The compute dtype.
  DType dtype = DType::float64;
  /// Whether all arithmetic is on integers.
  bool exact = false;

  Formula formula() const { return {pattern, verb, {}, reducer, transforms, join}; }
};

}  // namespace ricci::test
