#pragma once

// Cuts a pattern into tokens. Nothing else knows how labels are spelled.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <ricci/core/operand.hpp>
#include <ricci/notation/dialect.hpp>
#include <ricci/notation/fault.hpp>
#include <ricci/notation/utf8.hpp>

namespace ricci::notation {

/// In place of an extent that is neither given nor worked out yet.
inline constexpr Index unknown = -2;

enum class Symbol : std::uint8_t {
  name,
  number,
  ellipsis,
  star,
  comma,
  arrow,
  open,
  close,
  plus,
  equals,
  end,
  malformed,
};

struct Token {
  Symbol symbol = Symbol::end;
  /// Of a name, without its braces or its size.
  Range place = {};
  /// Where the token ends.
  std::size_t end = 0;
  /// The value of a number, or the 2 of `p:2`.
  Index size = unknown;
  bool braced = false;
  /// What is wrong with a malformed token.
  FaultKind fault = FaultKind::none;
};

/// Borrows the text, and keeps no position in it.
class Lexer {
 public:
  constexpr Lexer(std::string_view text, const Dialect& dialect)
      : text_(text.data()),
        size_(text.size()),
        words_(dialect.words),
        stars_(dialect.star != Star::none) {}

  /// The first token at or after byte `at`.
  constexpr Token next(std::size_t at) const {
    while (is_space(peek(at))) ++at;
    if (at == size_) return token(Symbol::end, at, at);
    const char first = text_[at];
    if (first == ',') return token(Symbol::comma, at, at + 1);
    if (first == '-' && peek(at + 1) == '>') return token(Symbol::arrow, at, at + 2);
    if (first == '-' || first == '>') return malformed(FaultKind::broken_arrow, at, at + 1);
    if (!words_) return character(at);
    if (is_in_word(first)) return sized_word(at);
    switch (first) {
      case '(': return token(Symbol::open, at, at + 1);
      case ')': return token(Symbol::close, at, at + 1);
      case '*': return token(Symbol::star, at, at + 1);
      case '+': return token(Symbol::plus, at, at + 1);
      case '=': return token(Symbol::equals, at, at + 1);
      case '{': return braced_name(at);
      default: return malformed(FaultKind::misplaced, at, at + 1);
    }
  }

 private:
  static constexpr Token token(Symbol symbol, std::size_t begin, std::size_t end) {
    return {symbol, {begin, end}, end};
  }
  static constexpr Token malformed(FaultKind fault, std::size_t begin, std::size_t end) {
    return {.symbol = Symbol::malformed, .place = {begin, end}, .end = end, .fault = fault};
  }
  static constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
  static constexpr bool is_beyond_ascii(char c) { return static_cast<unsigned char>(c) >= 0x80U; }
  static constexpr bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_beyond_ascii(c);
  }

  constexpr char peek(std::size_t at) const { return at < size_ ? text_[at] : '\0'; }
  /// As in einops, only the patterns of `pack` and `unpack` may hold tabs and line breaks.
  constexpr bool is_space(char c) const { return c == ' ' || (stars_ && c >= '\t' && c <= '\r'); }
  constexpr bool is_in_word(char c) const {
    return is_letter(c) || is_digit(c) || c == '_' || c == '.' || (stars_ && c == '*');
  }
  /// 0 for a malformed character.
  constexpr std::size_t bytes_at(std::size_t at) const {
    return is_beyond_ascii(text_[at]) ? decode({text_, size_}, at).size : 1;
  }

  constexpr Token character(std::size_t at) const {
    if (text_[at] == '.') {
      if (peek(at + 1) == '.' && peek(at + 2) == '.') return token(Symbol::ellipsis, at, at + 3);
      return malformed(FaultKind::broken_ellipsis, at, at + 1);
    }
    if (!is_letter(text_[at])) return malformed(FaultKind::bad_character, at, at + 1);
    const std::size_t bytes = bytes_at(at);
    if (bytes == 0) return malformed(FaultKind::malformed_utf8, at, at + 1);
    return token(Symbol::name, at, at + bytes);
  }

  /// A name, a number, an ellipsis or a star. Two of them may not touch.
  constexpr Token word(std::size_t at) const {
    std::size_t end = at;
    std::size_t digits = 0;
    std::size_t dots = 0;
    std::size_t stars = 0;
    for (char c = peek(end); is_in_word(c); c = peek(end)) {
      const std::size_t bytes = bytes_at(end);
      if (bytes == 0) return malformed(FaultKind::malformed_utf8, end, end + 1);
      if (is_digit(c)) ++digits;
      if (c == '.') ++dots;
      if (c == '*') ++stars;
      end += bytes;
    }
    const std::size_t length = end - at;
    if (digits == length) return number(at, end);
    if (stars == 1 && length == 1) return token(Symbol::star, at, end);
    if (dots == length) {
      if (dots == 2 || dots == 3) return token(Symbol::ellipsis, at, end);
      return malformed(FaultKind::broken_ellipsis, at, end);
    }
    if (dots + stars > 0 || is_digit(text_[at])) return malformed(FaultKind::bad_name, at, end);
    return token(Symbol::name, at, end);
  }

  constexpr Token number(std::size_t begin, std::size_t end) const {
    Index value = 0;
    bool valid = begin < end;
    for (std::size_t at = begin; valid && at < end; ++at) {
      valid = !__builtin_mul_overflow(value, 10, &value) &&
              !__builtin_add_overflow(value, text_[at] - '0', &value);
    }
    if (!valid) return malformed(FaultKind::bad_size, begin, end);
    return {Symbol::number, {begin, end}, end, value};
  }

  constexpr Token sized_word(std::size_t at) const {
    const Token name = word(at);
    if (name.symbol != Symbol::name || peek(name.end) != ':') return name;
    const Token size = word(name.end + 1);
    if (size.fault == FaultKind::malformed_utf8) return size;
    if (size.symbol != Symbol::number) return malformed(FaultKind::bad_size, at, size.end);
    return {Symbol::name, name.place, size.end, size.size};
  }

  constexpr Token braced_name(std::size_t at) const {
    const Token name = word(at + 1);
    if (name.fault == FaultKind::malformed_utf8) return name;
    if (name.symbol != Symbol::name || peek(name.end) != '}') {
      return malformed(FaultKind::broken_braces, at, name.end);
    }
    return {.symbol = Symbol::name, .place = name.place, .end = name.end + 1, .braced = true};
  }

  const char* text_;
  std::size_t size_;
  bool words_;
  bool stars_;
};

}  // namespace ricci::notation
