// Every kernel of a Map as a plain loop over the operators' scalar definitions.

#include <algorithm>
#include <utility>

#include <ricci/core/operators.hpp>

#include "cpu/kernels/factors.hpp"
#include "cpu/kernels/map_kernels.hpp"

namespace ricci::cpu {
namespace {

template <class T>
T get(const std::byte* elements, Index i) {
  return read<T>(elements + (i * Index{sizeof(T)}));
}

template <class T>
void put(std::byte* elements, Index i, T value) {
  write(elements + (i * Index{sizeof(T)}), value);
}

template <Unary U, class T>
void unary(Source from, std::byte* to, Index count) {
  for (Index i = 0; i < count; ++i) put(to, i, apply_unary<U>(get<T>(from.data, i)));
}

template <Join J, class T>
void join(Source a, Source b, std::byte* to, Index count) {
  for (Index i = 0; i < count; ++i) put(to, i, apply_join<J>(get<T>(a.data, i), get<T>(b.data, i)));
}

template <Join J, class T>
void fold(Source from, std::byte* to, const Fold& shared) {
  const Index inner = shared.inner;
  const Index terms = shared.terms;
  // A long sum is taken in groups, lest it drift.
  const Index group = J == Join::add ? 128 : terms;
  for (Index o = 0; o < shared.outer; ++o) {
    for (Index i = 0; i < inner; ++i) {
      const Index first = (o * terms * inner) + i;
      const auto group_from = [&](Index k) {
        const Index end = std::min(terms, k + group);
        T part = get<T>(from.data, first + (k * inner));
        while (++k < end) part = apply_join<J>(part, get<T>(from.data, first + (k * inner)));
        return part;
      };
      T total = group_from(0);
      for (Index k = group; k < terms; k += group) total = apply_join<J>(total, group_from(k));
      put(to, (o * inner) + i, total);
    }
  }
}

template <class T>
void multiply(Source from, const std::byte* factor, std::byte* to, Index count) {
  const auto number = read<T>(factor);
  for (Index i = 0; i < count; ++i) {
    put(to, i, apply_join<Join::multiply>(number, get<T>(from.data, i)));
  }
}

template <class T>
void divide(Source from, const std::byte* divisor, std::byte* to, Index count) {
  const auto number = read<T>(divisor);
  for (Index i = 0; i < count; ++i) put(to, i, get<T>(from.data, i) / number);
}

template <std::size_t Bytes>
void spread(const std::byte* from, std::byte* to, Index count, Index copies) {
  using Bits = std::conditional_t<Bytes == 16, std::complex<double>,
                                  TypeOf<detail::dtype_with(Kind::unsigned_integer, Bytes)>>;
  for (Index i = 0; i < count; ++i) {
    const auto value = get<Bits>(from, i);
    for (Index k = 0; k < copies; ++k) put(to, (i * copies) + k, value);
  }
}

/// Wrapping arithmetic is the same for both signs.
template <class T>
using Wrapping = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                             std::type_identity<T>>::type;

template <Unary U, class T>
constexpr UnaryKernel find_unary() {
  constexpr bool whole = std::is_integral_v<T>;
  if constexpr (U <= Unary::conj || !result_dtype(U, dtype_of<T>) || (whole && U >= Unary::floor)) {
    return nullptr;
  } else if constexpr (std::is_unsigned_v<T> && (U == Unary::abs || U == Unary::relu)) {
    return nullptr;
  } else if constexpr (U == Unary::neg || U == Unary::square) {
    return unary<U, Wrapping<T>>;
  } else {
    return unary<U, T>;
  }
}

template <Join J, class T>
void set_join(MapKernels& kernels) {
  kernels.join[J] = join<J, T>;
  kernels.fold[J] = fold<J, T>;
}

template <class T, std::size_t... U>
MapKernels plain_kernels(std::index_sequence<U...> /*unaries*/) {
  MapKernels kernels;
  kernels.unary = {{find_unary<static_cast<Unary>(U), T>()...}};
  set_join<Join::add, Wrapping<T>>(kernels);
  set_join<Join::multiply, Wrapping<T>>(kernels);
  if constexpr (!detail::is_complex<T>) {
    set_join<Join::min, T>(kernels);
    set_join<Join::max, T>(kernels);
  }
  kernels.multiply = multiply<Wrapping<T>>;
  if constexpr (std::is_floating_point_v<T>) kernels.divide = divide<T>;
  kernels.spread = spread<sizeof(T)>;
  return kernels;
}

/// A bool is a byte that is true unless it is 0, so "or" is the maximum and "and" the minimum.
MapKernels for_bool(MapKernels bytes) {
  bytes.unary = {};
  for (const auto& [logical, order] :
       {std::pair(Join::add, Join::max), {Join::multiply, Join::min}}) {
    bytes.join[logical] = bytes.join[order];
    bytes.fold[logical] = bytes.fold[order];
  }
  return bytes;
}

}  // namespace

MapKernels map_kernels(Isa isa, DType lane) {
  if (lane == DType::boolean) return for_bool(map_kernels(isa, DType::uint8));
  MapKernels kernels = visit(lane, []<class T>(std::type_identity<T>) {
    if constexpr (std::is_same_v<T, bool> || detail::is_half<T>) {
      return MapKernels();
    } else {
      return plain_kernels<T>(std::make_index_sequence<names_of<Unary>.size()>());
    }
  });
  use_vector_kernels(kernels, isa, lane);
  return kernels;
}

}  // namespace ricci::cpu
