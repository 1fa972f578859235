#pragma once

// The program's heap and its mappings, measured and made to fail.

#include <cstdint>

namespace ricci::test {

/// What is allocated and not yet freed. Only differences have a meaning.
struct HeapUse {
  std::int64_t blocks = 0;
  std::int64_t bytes = 0;
  std::int64_t mapped_bytes = 0;
};

HeapUse heap_use();

/// While it lives, the allocations of all threads are numbered from 0, and `count` of them fail
/// from number `first` on.
class Shortage {
 public:
  Shortage(std::int64_t first, std::int64_t count);
  Shortage(const Shortage&) = delete;
  Shortage& operator=(const Shortage&) = delete;
  ~Shortage();

  /// How many the latest shortage has seen, failed or not.
  static std::int64_t allocations();
};

/// While it lives, a shortage passes over this thread: for the work of the test itself.
class Respite {
 public:
  Respite();
  Respite(const Respite&) = delete;
  Respite& operator=(const Respite&) = delete;
  ~Respite();
};

}  // namespace ricci::test
