#pragma once

// Networks for the order tests, and prices worked out without the code under test.

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <random>
#include <set>
#include <vector>

#include <ricci/order/find_path.hpp>

#include "plan/order/tree.hpp"

namespace ricci {

/// A network that owns its extents.
struct Example {
  std::vector<Index> extents;
  std::vector<Term> inputs;
  Term output = {};

  Network network(Objective objective = Objective::time) const {
    Network result{extents, {}, LabelSet(std::span(output)), objective};
    for (const Term& input : inputs) result.inputs.emplace_back(std::span(input));
    return result;
  }

  void bond(std::initializer_list<int> holders, Index extent) {
    for (const int holder : holders) inputs[holder].push_back(static_cast<int>(extents.size()));
    extents.push_back(extent);
  }

  FoundPath find(const PathOptions& options = {}) const {
    return find_path(inputs, output, extents, options);
  }
};

/// With hyperedges, labels of one input only, scalars and several components.
inline Example random_example(std::mt19937& random, int inputs, unsigned extents = 40) {
  Example example{.extents = {}, .inputs = std::vector<Term>(inputs)};
  for (int label = 0; label < 2 * inputs; ++label) {
    example.extents.push_back(2 + (random() % extents));
    std::set<std::size_t> holders;
    for (auto count = 1 + (random() % 3); count > 0; --count) holders.insert(random() % inputs);
    for (const std::size_t holder : holders) example.inputs[holder].push_back(label);
    if (random() % 5 == 0) example.output.push_back(label);
  }
  return example;
}

inline Example chain(std::vector<Index> extents) {
  Example example{.extents = std::move(extents), .inputs = {}};
  const int links = static_cast<int>(example.extents.size()) - 1;
  for (int i = 0; i < links; ++i) example.inputs.push_back({i, i + 1});
  example.output = {0, links};
  return example;
}

/// A square lattice. With `random`, its sites come in no order.
inline Example lattice(int side, Index extent, std::mt19937* random = nullptr) {
  const int sites = side * side;
  Example example{.extents = {}, .inputs = std::vector<Term>(sites)};
  for (int site = 0; site < sites; ++site) {
    if ((site + 1) % side != 0) example.bond({site, site + 1}, extent);
    if (site + side < sites) example.bond({site, site + side}, extent);
  }
  if (random != nullptr) std::ranges::shuffle(example.inputs, *random);
  return example;
}

/// A ring with a random chord at every site.
inline Example cubic_graph(std::mt19937& random, int sites, Index extent) {
  Example example{.extents = {}, .inputs = std::vector<Term>(sites)};
  std::vector<int> ends(sites);
  std::iota(ends.begin(), ends.end(), 0);
  std::ranges::shuffle(ends, random);
  for (int site = 0; site < sites; ++site) {
    example.bond({site, (site + 1) % sites}, extent);
    if (site % 2 == 1) example.bond({ends[site - 1], ends[site]}, extent);
  }
  return example;
}

struct Walk {
  double multiply_adds = 0;
  /// Of the products but the last.
  double largest = 1;
  std::vector<Term> products;
};

/// Follows a path as NumPy does.
inline Walk walk(const Example& example, const Path& path) {
  std::vector<std::set<int>> terms;
  std::map<int, int> uses;
  for (const Term& input : example.inputs) {
    for (const int label : terms.emplace_back(input.begin(), input.end())) ++uses[label];
  }
  for (const int label : example.output) ++uses[label];
  Walk result;
  for (std::vector<int> entry : path) {
    std::ranges::sort(entry, std::greater{});
    std::set<int> involved;
    for (const int position : entry) {
      for (const int label : terms.at(position)) --uses[label];
      involved.merge(terms[position]);
      terms.erase(terms.begin() + position);
    }
    double volume = 1;
    double size = 1;
    Term& kept = result.products.emplace_back();
    for (const int label : involved) {
      volume *= static_cast<double>(example.extents[label]);
      if (uses[label] == 0) continue;
      size *= static_cast<double>(example.extents[label]);
      kept.push_back(label);
      ++uses[label];
    }
    terms.emplace_back(kept.begin(), kept.end());
    result.multiply_adds += volume;
    if (terms.size() > 1) result.largest = std::max(result.largest, size);
  }
  EXPECT_EQ(terms.size(), 1U);
  return result;
}

/// Every node but the root is merged once, after it is made.
inline void expect_finished(const Merges& merges, std::size_t leaves) {
  ASSERT_EQ(merges.size(), leaves - 1);
  std::vector<int> uses(2 * merges.size());
  int node = static_cast<int>(leaves);
  for (const auto [left, right] : merges) {
    ASSERT_GE(std::min(left, right), 0);
    ASSERT_LT(std::max(left, right), node++);
    ++uses[left];
    ++uses[right];
  }
  EXPECT_EQ(std::ranges::count(uses, 1), std::ssize(uses));
}

inline void expect_finished(const Tree& tree) { expect_finished(tree.merges(), tree.leaves()); }

}  // namespace ricci
