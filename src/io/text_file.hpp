#pragma once

// Lines and words of the text formats. A line ends in LF, CRLF or CR. Blanks separate its words,
// and a word that starts with % or # begins a comment.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include <ricci/core/operand.hpp>

#include "io/file.hpp"

namespace ricci::io {

/// A mapped file of ASCII or UTF-8. Throws `Error` for UTF-16, archives and other binary files.
class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path);

  std::string_view text() const { return chars_of(mapping_); }

 private:
  Mapping mapping_;
};

inline bool ends_line(char c) { return c == '\n' || c == '\r'; }

/// Walks through text line by line.
class Lines {
 public:
  /// `before` lines precede the text.
  explicit Lines(std::string_view text, Index before = 0) : rest_(text), number_(before) {}

  /// Without its line end.
  std::optional<std::string_view> next();
  /// Of the line that `next` gave last, counted from 1.
  Index number() const { return number_; }
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
  Index number_;
};

/// How many line ends the text has. It does not stop between a CR and its LF.
Index count_line_ends(std::string_view text);

/// Takes the next word from the front of a line. It is empty at the end of the line.
std::string_view take_word(std::string_view& line);
/// The same, but a comment counts as the end.
std::string_view take_field(std::string_view& line);
Index count_fields(std::string_view line);

/// In ASCII, whatever the locale.
std::string lower_case(std::string_view word);

/// For a message: in quotes, escaped, and cut short.
std::string quoted_text(std::string_view text);

[[noreturn]] void refuse_line(Index line, std::string_view reason);

}  // namespace ricci::io
