#pragma once

// What a text format cannot say, `save` notes in a comment, which other programs pass over:
//
//   #ricci: dtype=float32 shape=(3,4,5)

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ricci/core/context.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/tensor/any_tensor.hpp>

namespace ricci::io {

struct Note {
  /// Takes in a line if it is a note. Throws `Error` if it is a garbled one.
  void read(std::string_view line);

  /// The note's line if it says anything, and then the lines of `comment`, each after `mark`.
  std::string with_comment(char mark, std::string_view comment) const;

  std::optional<DType> dtype = std::nullopt;
  std::optional<std::vector<Index>> shape = std::nullopt;
};

/// The dtype in which elements are written and parsed: float64, complex128, int64 or uint64.
constexpr DType text_dtype(DType dtype) {
  if (kind_of(dtype) == Kind::complex) return DType::complex128;
  if (kind_of(dtype) == Kind::real) return DType::float64;
  return dtype == DType::uint64 ? dtype : DType::int64;
}

/// A row-major copy.
AnyTensor converted(const Operand& source, DType dtype, const Context& context);

/// A copy of contiguous elements in the dtype that was noted, if that is narrower and holds them
/// all. An edited file may have outgrown its note.
std::optional<AnyTensor> narrowed(const Operand& wide, DType noted, const Context& context);

}  // namespace ricci::io
