#pragma once

#include <cstddef>
#include <string_view>

#include <ricci/core/small_vector.hpp>

namespace ricci::notation {

/// What a pattern such as `D(a,b)+=L+(a,k)*R(k,b)` says besides its axes. A front end takes the
/// first operand for the output, and plans the same pattern with the others.
struct Assignment {
  /// False for a pattern with an arrow, and then the rest has no meaning.
  bool present = false;
  /// `+=`, which is `beta = 1`.
  bool accumulates = false;
  /// For each factor on the right, whether a `+` follows its name.
  SmallVector<bool> conjugated;
};

/// Reads the signs of a pattern of `contract`. Whether it is well-formed is left to the parser.
constexpr Assignment read_assignment(std::string_view text) {
  Assignment assignment;
  for (const char sign : text) {
    if (sign == '+') {
      (assignment.present ? assignment.conjugated.back() : assignment.accumulates) = true;
    } else if (sign == '=' || (sign == '*' && assignment.present)) {
      assignment.present = true;
      assignment.conjugated.push_back(false);
    }
  }
  return assignment;
}

}  // namespace ricci::notation
