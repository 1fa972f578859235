#pragma once

#include <cstddef>

namespace ricci::test {

/// How often any thread has called any form of `operator new`.
std::size_t allocation_count();

}  // namespace ricci::test
