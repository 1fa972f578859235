#pragma once

#include <string>
#include <string_view>

#include <ricci/notation/check.hpp>
#include <ricci/notation/pattern.hpp>

namespace ricci::notation {

/// The message for `resolved.fault`: the verb, one sentence, and the pattern with carets.
std::string describe(std::string_view verb, const Pattern& pattern, const Shapes& shapes,
                     const Resolved& resolved);

}  // namespace ricci::notation
