#pragma once

#include <cstddef>

namespace ricci::test {

/// How often any thread has called any form of `operator new`.
std::size_t allocation_count();
/// What those calls have asked for together, freed since or not.
std::size_t allocated_bytes();

}  // namespace ricci::test
