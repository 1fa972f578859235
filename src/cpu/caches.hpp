#pragma once

#include <cstdint>
#include <limits>
#include <string>

namespace ricci::cpu {

/// The data caches of one processor. The defaults are safe guesses for where the system is silent.
struct Caches {
  std::int64_t l1_bytes = 32 << 10;
  std::int64_t l2_bytes = 512 << 10;
  std::int64_t l3_bytes = 8 << 20;
  /// The processors that share one level 3.
  int l3_processors = std::numeric_limits<int>::max();
};

/// Replaces what `known` says by what a folder like Linux's `cpu0/cache` does.
Caches read_caches(const std::string& folder, Caches known);

const Caches& host_caches();

}  // namespace ricci::cpu
