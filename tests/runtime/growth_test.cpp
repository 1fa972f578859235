// Planning grows with the network. A table over all labels for each step would show in the bytes
// that are allocated, which unlike time are the same in every run.

#include <gtest/gtest.h>

#include <utility>
#include <vector>

#include "array.hpp"
#include "support/allocation_count.hpp"
#include "support/labels.hpp"
#include "support/random.hpp"

namespace ricci::test {
namespace {

/// Each row has a single 1 or -1, and so has each row of a product of any length.
Array selection(Index rows, Index columns, Random& random) {
  Array matrix({rows, columns});
  matrix.values.assign(matrix.values.size(), 0);
  for (Index row = 0; row < rows; ++row) {
    matrix.values[(row * columns) + random.between(0, columns - 1)] = random.pick({1, -1});
  }
  return matrix;
}

/// What planning a chain of matrices allocates for each of them. It also checks the product.
double bytes_per_matrix(int count, const Options& options) {
  Random random(count);
  std::vector<Array> chain{Array({3, 2})};
  Array expected = chain[0];
  for (int i = 1; i < count; ++i) {
    chain.push_back(selection(chain.back().layout.extents[1], random.between(2, 4), random));
    Array product({3, chain.back().layout.extents[1]});
    product.values = loop_nest({"ij", "jk", "ik"}, {expected, chain.back()}, product);
    expected = std::move(product);
  }
  std::vector<Operand> inputs = operands(chain);

  const std::size_t before = allocated_bytes();
  const Plan plan = plan_for(chain_pattern(count), inputs, options);
  const std::size_t bytes = allocated_bytes() - before;

  for (const int constant : options.constants) inputs[constant].data = nullptr;
  std::erase_if(inputs, [](const Operand& input) { return input.data == nullptr; });
  Array result(expected.layout.extents);
  plan.run(result, inputs);
  EXPECT_EQ(result.values, expected.values);
  return static_cast<double>(bytes) / count;
}

/// Joins neighbours in threes, if the count is a power of 3.
Path path_of_triples(int count) { return Path((count - 1) / 2, {0, 1, 2}); }

constexpr int short_chain = 729;
constexpr int long_chain = 9 * short_chain;
/// Vectors that double, and steps that share their plans, move the bytes for each matrix a little.
constexpr double most_growth = 1.2;

TEST(Growth, APathOfTriplesIsPlannedInProportion) {
  const auto bytes = [](int count) {
    return bytes_per_matrix(count, {.optimize = path_of_triples(count)});
  };
  const double usual = bytes(short_chain);
  EXPECT_LT(bytes(long_chain), most_growth * usual);
}

TEST(Growth, ScatteredConstantsAreFoldedInProportion) {
  const auto bytes = [](int count) {
    Options options;
    for (int i = 0; i < count; ++i) {
      if (i % 3 != 2) options.constants.push_back(i);
    }
    return bytes_per_matrix(count, options);
  };
  const double usual = bytes(short_chain);
  EXPECT_LT(bytes(long_chain), most_growth * usual);
}

}  // namespace
}  // namespace ricci::test
