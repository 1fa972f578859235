#pragma once

#include <ricci/notation/pattern.hpp>
#include <ricci/notation/resolved.hpp>

namespace ricci::notation {

/// `check`, with a fault thrown as an `Error`: the verb, one sentence, and the pattern with carets.
Resolved check_or_throw(const Pattern& pattern, const Shapes& shapes);

}  // namespace ricci::notation
