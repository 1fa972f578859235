#pragma once

#include <span>
#include <string>
#include <string_view>

#include <ricci/notation/fault.hpp>

namespace ricci::notation {

/// The text with escapes for whatever a terminal would not show as a character of its own.
std::string printable(std::string_view text);

/// The pattern on one indented line, and carets under `places` on the next, each after a line
/// break. Of a long pattern, only the surroundings of the places are shown.
std::string excerpt(std::string_view text, std::span<const Range> places);

}  // namespace ricci::notation
