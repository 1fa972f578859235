#pragma once

// What a text format cannot say, `save` notes in a comment, which other programs pass over:
//
//   #ricci: dtype=float32 shape=(3,4,5)

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ricci/core/operand.hpp>

namespace ricci::io {

struct Note {
  /// Takes in a line if it is a note. Throws `Error` if it is a garbled one.
  void read(std::string_view line);

  /// The note's line if it says anything, and then the lines of `comment`, each after `mark`.
  std::string with_comment(char mark, std::string_view comment) const;

  std::optional<DType> dtype = std::nullopt;
  std::optional<std::vector<Index>> shape = std::nullopt;
};

}  // namespace ricci::io
