#include "values.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

namespace ricci::test {
namespace {

struct Recipe {
  DType compute;
  Numbers numbers;
  /// The share of true elements, where the compute dtype is bool.
  double density = 0.5;
  bool positive = false;
};

Value any_integer(DType dtype, Random& random) {
  const std::uint64_t bits = random.bits();
  return cast({static_cast<double>(bits & 1U), bits}, dtype);
}

/// Never near zero, so that no term is too small to be missed.
double part(const Recipe& recipe, bool whole, Random& random) {
  const std::uint64_t bits = random.bits();
  const double size = whole ? static_cast<double>(1 + ((bits >> 1U) % 3))
                            : 0.5 + (static_cast<double>(bits >> 11U) * 0x1p-53);
  return recipe.positive || (bits & 1U) == 0 ? size : -size;
}

Value draw(DType dtype, const Recipe& recipe, Random& random) {
  const Kind kind = kind_of(dtype);
  if (recipe.compute == DType::boolean) {
    return value_of(random.chance(recipe.density) ? static_cast<double>(random.between(1, 4)) : 0);
  }
  if (!is_float(recipe.compute)) {
    // A float outside an integer's range has no defined cast.
    return is_float(dtype) ? value_of(100 * random.fraction()) : any_integer(dtype, random);
  }
  if (kind == Kind::boolean) return value_of(recipe.positive || random.chance(0.7) ? 1 : 0);
  const bool fractions = recipe.numbers == Numbers::fractions;
  if (!is_float(dtype)) {
    // Products of several 16-bit integers stay within the range of a float32.
    const bool fits = size_of(dtype) <= 2 || recipe.compute == DType::float64 ||
                      recipe.compute == DType::complex128;
    if (fractions && fits && !is_half(recipe.compute)) return any_integer(dtype, random);
    const double number = part(recipe, true, random);
    return value_of(kind == Kind::unsigned_integer ? std::abs(number) : number);
  }
  const double real = part(recipe, !fractions, random);
  return value_of({real, kind == Kind::complex ? part(recipe, !fractions, random) : 0});
}

void fill_array(const Array& array, const Recipe& recipe, Random& random) {
  std::vector<Value> values(static_cast<std::size_t>(count_of(array.layout.extents)));
  for (Value& value : values) value = draw(array.layout.dtype, recipe, random);

  if (recipe.numbers == Numbers::non_finite && is_float(array.layout.dtype) && !values.empty()) {
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const auto count = recipe.positive ? random.pick({0, 0, 0, 1}) : random.pick({1, 1, 2, 3});
    for (int i = 0; i < count; ++i) {
      // Kernels treat the last elements apart, and pad them with zeros that must not meet these.
      const std::size_t at = random.chance(0.3) ? values.size() - 1 : random.below(values.size());
      values[at] = value_of(recipe.positive ? nan : random.pick({nan, infinity, -infinity}));
    }
  }
  write(array, values);
}

}  // namespace

void fill(const Case& call, Numbers numbers, Random& random) {
  Recipe recipe{.compute = call.compute_dtype(), .numbers = numbers};
  if (!call.options.beta.is_zero()) fill_array(call.c.value_or(call.output), recipe, random);

  if (recipe.compute == DType::boolean) {
    const auto terms = static_cast<double>(std::max<Index>(call.problem.sum_length(), 1));
    recipe.density = std::pow(0.6 / terms, 1 / static_cast<double>(call.inputs.size()));
  }
  // Infinity times (2 - 1) is not the sum of the two products. With infinities in one operand and
  // positive numbers in the rest, every order of evaluation gives the same.
  const Array& signed_input = call.inputs[random.below(call.inputs.size())];
  for (const Array& input : call.inputs) {
    recipe.positive = numbers == Numbers::non_finite && &input != &signed_input;
    fill_array(input, recipe, random);
  }
}

}  // namespace ricci::test
