#pragma once

// One element of any dtype, at any alignment.

#include <complex>
#include <cstring>
#include <type_traits>

#include <ricci/core/conversion.hpp>
#include <ricci/core/operand.hpp>

namespace ricci::test {

inline std::complex<double> read_number(const void* data, DType dtype, Index byte_offset) {
  return visit(dtype, [&]<class T>(std::type_identity<T>) {
    T value;
    std::memcpy(static_cast<void*>(&value), static_cast<const char*>(data) + byte_offset,
                sizeof value);
    return detail::convert_element<std::complex<double>>(value);
  });
}

inline void write_number(void* data, DType dtype, Index byte_offset, std::complex<double> number) {
  visit(dtype, [&]<class T>(std::type_identity<T>) {
    const T value = detail::convert_element<T>(number);
    std::memcpy(static_cast<char*>(data) + byte_offset, &value, sizeof value);
  });
}

}  // namespace ricci::test
