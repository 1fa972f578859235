#include "network/figures.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/units.hpp"

namespace ricci::cli {

std::string format_figure(double log2_count) {
  constexpr double exact_digits = 6;
  const double digits = log2_count * std::log10(2.0);
  if (digits < exact_digits) return fmt::format("{:.0f}", std::exp2(log2_count));
  // Whatever would round to 10.00 goes to the next power.
  const double exponent = std::floor(digits - std::log10(0.9995));
  return fmt::format("{:.2f}e+{:02.0f}", std::pow(10, digits - exponent), exponent);
}

std::string format_memory(double log2_bytes) {
  constexpr double past_units = 69;
  return log2_bytes < past_units ? format_bytes(std::exp2(log2_bytes))
                                 : format_figure(log2_bytes) + " B";
}

double log2_sum(double left, double right) {
  const auto [low, high] = std::minmax(left, right);
  return std::isinf(low) ? high : high + std::log2(1 + std::exp2(low - high));
}

}  // namespace ricci::cli
