#pragma once

#include <array>
#include <random>
#include <string_view>
#include <vector>

#include <ricci/runtime/plan.hpp>

namespace ricci::test {

/// A row-major operand with no elements, which is enough to plan for.
inline Operand shape(const AxisValues& extents, DType dtype = DType::float64) {
  return {.layout = contiguous_layout(dtype, extents)};
}

/// A row-major tensor of small random whole numbers, whose sums are exact in any order.
struct Array {
  explicit Array(const AxisValues& extents)
      : layout(shape(extents).layout), values(contiguous_bytes(DType::int8, extents)) {
    static thread_local std::mt19937 random(1);
    for (double& value : values) value = static_cast<double>(random() % 7) - 3;
  }

  operator Operand() const { return {values.data(), layout}; }
  operator Output() { return {values.data(), layout}; }

  Layout layout;
  std::vector<double> values;
};

/// `alpha * einsum + beta * c` as one loop over all labels. `terms` ends with the output's.
inline std::vector<double> loop_nest(const std::vector<std::string_view>& terms,
                                     const std::vector<Array>& inputs, const Array& c,
                                     double alpha = 1, double beta = 0) {
  std::array<Index, 128> extent{};
  std::array<Index, 128> index{};
  std::vector<std::size_t> labels;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    for (std::size_t axis = 0; axis < terms[i].size(); ++axis) {
      if (extent[terms[i][axis]] == 0) labels.push_back(terms[i][axis]);
      extent[terms[i][axis]] = inputs[i].layout.extents[axis];
    }
  }
  const auto position = [&](std::string_view term) {
    Index flat = 0;
    for (const char label : term) flat = (flat * extent[label]) + index[label];
    return flat;
  };
  std::vector<double> result = c.values;
  for (double& value : result) value *= beta;
  for (bool more = true; more;) {
    double product = alpha;
    for (std::size_t i = 0; i < inputs.size(); ++i) product *= inputs[i].values[position(terms[i])];
    result[position(terms.back())] += product;
    more = false;
    for (const std::size_t label : labels) {
      more = ++index[label] < extent[label];
      if (more) break;
      index[label] = 0;
    }
  }
  return result;
}

inline std::vector<Operand> operands(const std::vector<Array>& arrays) {
  return {arrays.begin(), arrays.end()};
}

inline Plan plan_for(std::string_view pattern, const std::vector<Operand>& inputs,
                     const Options& options = {}) {
  return {pattern, inputs, nullptr, options};
}

}  // namespace ricci::test
