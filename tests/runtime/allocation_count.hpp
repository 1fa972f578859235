#pragma once

#include <cstddef>

namespace ricci::test {

/// The calls of `operator new` so far on this thread.
std::size_t allocation_count();

}  // namespace ricci::test
