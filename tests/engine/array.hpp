#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <ricci/core/operand.hpp>

namespace ricci::test {

/// An element of any dtype. `bits` is its integer part modulo 2^64, which `number` may round.
struct Value {
  std::complex<double> number;
  std::uint64_t bits = 0;
};

Value value_of(std::complex<double> number);
/// Converts as C++ does: integers wrap, floats round, and a bool says whether it is not zero.
Value cast(Value value, DType dtype);

inline bool is_float(DType dtype) { return kind_of(dtype) >= Kind::real; }
inline bool is_half(DType dtype) { return is_float(dtype) && size_of(dtype) == 2; }

/// Repeated, it is a NaN in every floating-point dtype at every alignment.
inline constexpr std::byte nan_byte{0xFF};

/// Zeroed memory between two pages that fault on any access. Only touched pages take up room.
class Pages {
 public:
  explicit Pages(std::size_t bytes);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  /// The whole pages between the guards.
  std::span<std::byte> bytes() const { return bytes_; }
  void set_writable(bool writable) const;

 private:
  std::span<std::byte> bytes_;
};

/// Where an array lies within its pages.
struct Placement {
  /// Whether its lowest byte follows a guard, or else its highest byte precedes one.
  bool at_start = false;
  /// Bytes between it and that guard.
  Index margin = 0;
};

/// A strided tensor. Copies share their memory.
struct Array {
  Layout layout;
  std::shared_ptr<Pages> pages;
  std::byte* data = nullptr;
  bool conjugate = false;

  Operand operand() const { return {data, layout, conjugate}; }
  Output output() const { return {data, layout}; }
};

/// The bytes that a layout covers, relative to its element at index zero.
struct Reach {
  Index low = 0;
  Index high = 0;
};

Reach reach_of(const Layout& layout);
Index count_of(std::span<const Index> extents);
Layout row_major(DType dtype, const AxisValues& extents);
/// Takes strides in elements.
Layout strided(DType dtype, const AxisValues& extents, const AxisValues& strides);

/// An array in pages of its own that it has not touched.
Array reserve(const Layout& layout, Placement placement = {});
/// An array in pages of its own, all filled with `nan_byte`.
Array allocate(const Layout& layout, Placement placement = {});
/// The same with another byte in the gaps, so that a stray store of NaN shows.
Array allocate_output(const Layout& layout, Placement placement = {});

/// The address of each element, in row-major order.
std::vector<std::byte*> addresses(const Array& array);
/// The elements in row-major order, as stored: `conjugate` is not applied.
std::vector<Value> read(const Array& array);
std::vector<std::byte> read_bytes(const Array& array);
void write(const Array& array, std::span<const Value> values);
/// Sets every byte of every element.
void fill_elements(const Array& array, std::byte byte);

/// A copy of an array's pages, with its elements erased.
std::string surroundings_of(Array array);

/// A copy of all the pages of an array.
class Contents {
 public:
  explicit Contents(const Array& array);

  bool still_there() const;
  void restore() const;

 private:
  std::shared_ptr<Pages> pages_;
  std::string bytes_;
};

}  // namespace ricci::test
