#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "core/memory.hpp"

namespace ricci {

/// A need below this is taken to fit. Asking the system would cost more than 1% of touching it.
inline constexpr std::size_t min_checked_bytes = 32 * mebibyte;

/// What Linux could give the process without swapping: the least of what the machine has available
/// and what the process's control groups, of version 1 or 2, leave. `root` holds /proc and /sys.
std::size_t available_memory(const std::string& root = "");

/// Nothing if `bytes` more will fit in memory and under the process's resource limits, and else the
/// bytes that will. It empties the pool before it gives up.
std::optional<std::size_t> lack_of_memory(std::size_t bytes);

/// Gives the pages that `malloc` keeps for reuse back to the system, where it can be asked to.
void release_free_heap();

/// Throws `Error`, which starts with `what`, unless `bytes` more will fit.
void check_free_memory(std::size_t bytes, std::string_view what);

}  // namespace ricci
