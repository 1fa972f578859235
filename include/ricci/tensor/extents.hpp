#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>

#include <ricci/core/operand.hpp>

namespace ricci {
namespace detail {

/// Whether no extent but `dyn` is negative, and the product of the positive ones fits an `Index`.
constexpr bool is_shape(std::span<const Index> extents, bool allow_dyn) {
  Index size = 1;
  for (const Index extent : extents) {
    if (extent < (allow_dyn ? dyn : 0)) return false;
    if (extent > 0 && __builtin_mul_overflow(size, extent, &size)) return false;
  }
  return true;
}

/// Whether `given` is a shape with the rank and the static extents of `wanted`.
constexpr bool fits_shape(std::span<const Index> wanted, std::span<const Index> given) {
  if (wanted.size() != given.size()) return false;
  for (std::size_t axis = 0; axis < given.size(); ++axis) {
    if (wanted[axis] != dyn && wanted[axis] != given[axis]) return false;
  }
  return is_shape(given, false);
}

/// Throws the `Error` that says why `fits_shape` is false.
[[noreturn]] void refuse_shape(const char* verb, std::span<const Index> wanted,
                               std::span<const Index> given);

struct NoExtents {
  friend constexpr bool operator==(NoExtents, NoExtents) = default;
};

}  // namespace detail

/// A shape of static rank. Each of `E...` is an extent or `dyn`, and only the latter take room.
/// The constructors throw `Error` for a negative extent, a size that overflows, or a value that
/// contradicts a static extent.
template <Index... E>
class Extents {
 public:
  static constexpr std::array<Index, sizeof...(E)> static_extents = {E...};

  static_assert(sizeof...(E) <= max_rank, "ricci: a rank is past the limit of 64");
  static_assert(detail::is_shape(static_extents, true),
                "ricci: an extent is negative, or the size overflows 64 bits");

  static constexpr std::size_t rank() { return sizeof...(E); }
  static constexpr std::size_t rank_dynamic() { return dynamic_count; }
  /// The extent in the type, or `dyn`.
  static constexpr Index static_extent(std::size_t axis) { return static_extents[axis]; }

  /// Dynamic extents are 0.
  constexpr Extents() = default;

  /// From the dynamic extents, or from all of them.
  template <std::integral... N>
    requires(sizeof...(N) > 0 && (sizeof...(N) == rank_dynamic() || sizeof...(N) == rank()))
  constexpr Extents(N... extents) {
    const Index given[] = {static_cast<Index>(extents)...};
    const Index* next = given;
    const Index all[] = {(E == dyn || sizeof...(N) == rank() ? *next++ : E)...};
    assign(all);
  }

  /// From all the extents.
  constexpr explicit Extents(std::span<const Index> all) { assign(all); }

  constexpr std::array<Index, sizeof...(E)> all() const {
    if constexpr (dynamic_count == 0) {
      return static_extents;
    } else {
      std::size_t next = 0;
      return {(E == dyn ? dynamic_[next++] : E)...};
    }
  }
  constexpr Index extent(std::size_t axis) const { return all()[axis]; }

  /// The number of elements.
  constexpr Index size() const {
    Index product = 1;
    for (const Index extent : all()) product *= extent;
    return product;
  }

  /// The strides, in elements, under which the last axis runs fastest.
  constexpr std::array<Index, sizeof...(E)> row_major_strides() const {
    std::array<Index, sizeof...(E)> strides = all();
    Index stride = 1;
    for (std::size_t axis = rank(); axis > 0; --axis) {
      const Index extent = strides[axis - 1];
      strides[axis - 1] = stride;
      if (extent > 0) stride *= extent;
    }
    return strides;
  }

  friend constexpr bool operator==(const Extents&, const Extents&) = default;

 private:
  static constexpr std::size_t dynamic_count = (std::size_t{0} + ... + (E == dyn ? 1 : 0));

  constexpr void assign(std::span<const Index> all) {
    if (!detail::fits_shape(static_extents, all)) {
      detail::refuse_shape("extents", static_extents, all);
    }
    if constexpr (dynamic_count > 0) {
      std::size_t next = 0;
      for (std::size_t axis = 0; axis < rank(); ++axis) {
        if (static_extents[axis] == dyn) dynamic_[next++] = all[axis];
      }
    }
  }

  [[no_unique_address]] std::conditional_t<dynamic_count == 0, detail::NoExtents,
                                           std::array<Index, dynamic_count>> dynamic_ = {};
};

namespace detail {

/// Whether every shape of the type `From` is one of the type `To`.
template <class From, class To>
constexpr bool shape_converts() {
  if (From::rank() != To::rank()) return false;
  for (std::size_t axis = 0; axis != To::rank(); ++axis) {
    const Index wanted = To::static_extent(axis);
    if (wanted != dyn && wanted != From::static_extent(axis)) return false;
  }
  return true;
}

}  // namespace detail
}  // namespace ricci
