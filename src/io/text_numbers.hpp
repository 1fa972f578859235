#pragma once

// Numbers as C, Fortran and Python write them, whatever the locale. The readers take a whole word,
// and throw `Error` with the reason.

#include <cstdint>
#include <string_view>

namespace ricci::io {

/// Rounds correctly. It takes `+1`, `1.0D+03`, `1.0+100`, `inf`, and `nan` with or without a
/// payload. A number that is too small gives zero, and one that is too large is refused.
double read_real(std::string_view word);

/// For `int64_t` and `uint64_t`. It also takes a real that is whole, such as `1.000e+03`.
template <class Integer>
Integer read_integer(std::string_view word);

/// The most characters that `write_number` writes.
inline constexpr int longest_number = 24;

/// The shortest text that reads back as the same bits. Returns its end.
char* write_number(char* text, double value);
char* write_number(char* text, std::int64_t value);
char* write_number(char* text, std::uint64_t value);

}  // namespace ricci::io
