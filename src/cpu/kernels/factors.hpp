#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <type_traits>

#include <ricci/core/scalar.hpp>

namespace ricci::cpu {

/// The value at an address of any alignment.
template <class T>
inline T read(const std::byte* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class T>
inline void write(std::byte* address, T value) {
  std::memcpy(address, &value, sizeof value);
}

/// How a finished sum enters D. A factor of 1 is skipped, not multiplied: a complex product would
/// turn an infinity into NaN.
struct Factors {
  /// A real and an imaginary part of the kernel's type.
  using Number = std::array<std::byte, 16>;

  Factors() = default;
  Factors(DType lane, const Scalar& alpha_value, const Scalar& beta_value)
      : scales(!alpha_value.is_one()),
        accumulates(!beta_value.is_zero()),
        scales_old(!beta_value.is_one()) {
    visit(lane, [&]<class T>(std::type_identity<T>) {
      if constexpr (sizeof(T) >= 4) {
        write(alpha.data(), alpha_value.as<T>());
        write(beta.data(), beta_value.as<T>());
      }
    });
  }

  bool multiplies() const { return scales || (accumulates && scales_old); }

  Number alpha{};
  Number beta{};
  bool scales = false;
  bool accumulates = false;
  bool scales_old = false;
  bool conjugate_x = false;
  bool conjugate_y = false;
  /// X is the constant 1, whose imaginary part takes no part in the product.
  bool real_x = false;
  /// Whole aligned cache lines go past the cache.
  bool streams = false;
};

/// `D = alpha * sum + beta * D` for one real element.
template <class T>
inline void finish_element(const Factors& factors, std::byte* d, T sum) {
  sum *= read<T>(factors.alpha.data());
  if (factors.accumulates) sum += read<T>(factors.beta.data()) * read<T>(d);
  write(d, sum);
}

/// The same for one complex element.
template <class T>
inline void finish_element(const Factors& factors, std::byte* d, std::array<T, 2> sum) {
  using Pair = std::array<T, 2>;
  const auto times = [](const Factors::Number& number, const Pair& z) {
    const auto factor = read<Pair>(number.data());
    return Pair{(factor[0] * z[0]) - (factor[1] * z[1]), (factor[0] * z[1]) + (factor[1] * z[0])};
  };
  if (factors.scales) sum = times(factors.alpha, sum);
  if (factors.accumulates) {
    const Pair old = factors.scales_old ? times(factors.beta, read<Pair>(d)) : read<Pair>(d);
    sum = {sum[0] + old[0], sum[1] + old[1]};
  }
  write(d, sum);
}

}  // namespace ricci::cpu
