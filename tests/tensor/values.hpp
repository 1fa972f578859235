#pragma once

#include <cstddef>
#include <cstring>
#include <random>

#include <ricci/ricci.hpp>

#include "support/refusal.hpp"

namespace ricci::test {

/// Filled with small whole numbers, whose sums are exact in any order.
template <class X>
X random_filled(X tensor, unsigned seed) {
  using T = typename X::value_type;
  std::mt19937 generator(seed);
  const auto next = [&] { return static_cast<int>(generator() % 15) - 7; };
  for (T& element : tensor) {
    if constexpr (detail::is_complex<T>) {
      element.real(next());
      element.imag(next());
    } else if constexpr (std::is_same_v<T, bool>) {
      element = next() > 0;
    } else {
      element = static_cast<T>(next());
    }
  }
  return tensor;
}

/// Hands out blocks filled with a pattern, and counts those not yet returned.
class MarkingAllocator : public Allocator {
 public:
  static constexpr unsigned char mark = 0xFF;

  void* allocate(std::size_t bytes) override {
    ++live;
    return std::memset(default_allocator().allocate(bytes), mark, bytes);
  }
  void deallocate(void* block, std::size_t bytes) noexcept override {
    --live;
    default_allocator().deallocate(block, bytes);
  }

  int live = 0;
};

template <class T, Index... E>
Tensor<T, E...> random(unsigned seed) {
  return random_filled(Tensor<T, E...>(), seed);
}

}  // namespace ricci::test
