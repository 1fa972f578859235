#include "plan/shortfall.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>

#include <ricci/core/error.hpp>

namespace ricci {
namespace {

/// A figure that may be beyond any integer.
std::string format_power(double log2_value) {
  if (log2_value < 49) return fmt::format("{:.0f}", std::exp2(log2_value));
  return fmt::format("2^{:.1f}", log2_value);
}

std::string lack_for_workspace(const Shortfall& shortfall, const Options& options,
                               std::string_view machine) {
  const std::size_t needed = shortfall.workspace;
  if (needed > options.workspace_limit) {
    return fmt::format("the plan needs {} bytes of workspace, but workspace_limit is {}", needed,
                       options.workspace_limit);
  }
  const std::size_t constants = shortfall.constant_bytes;
  const std::size_t total = needed + constants;
  const std::string purpose =
      constants > 0 ? fmt::format("({} of workspace and {} for the constants)", needed, constants)
                    : "of workspace";
  return fmt::format("the plan needs {} bytes {}, but {}", total, purpose,
                     total > options.memory_limit
                         ? fmt::format("memory_limit is {}", options.memory_limit)
                         : std::string(machine));
}

std::string lack_for_intermediates(const Shortfall& shortfall, std::string_view machine) {
  const double log2_temporary = std::log2(static_cast<double>(shortfall.temporary_bytes));
  const std::string need =
      fmt::format("this contraction order needs {} bytes for its intermediates, but {}",
                  format_power(std::max(shortfall.log2_unsliced_bytes, log2_temporary)), machine);
  if (const std::optional<Slicing>& slicing = shortfall.hopeless) {
    return fmt::format(
        "{}; in {} slices it would fit, with {} multiply-adds, which is {:.3g} times as many. "
        "Set memory_limit to run it all the same",
        need, format_power(slicing->log2_slices), format_power(slicing->log2_multiply_adds),
        std::exp2(slicing->log2_overhead));
  }
  if (shortfall.log2_sliced_bytes > 0) {
    return fmt::format("{}; even in the most slices it needs {} bytes", need,
                       format_power(shortfall.log2_sliced_bytes));
  }
  return fmt::format("{}, and no slicing makes it fit", need);
}

}  // namespace

void refuse_plan(const Shortfall& shortfall, const Call& call, std::size_t memory_bytes) {
  const std::size_t room = std::min(memory_bytes, call.free_bytes);
  const std::string machine = room < memory_bytes
                                  ? fmt::format("only {} bytes of memory can be spared", room)
                                  : fmt::format("the machine has {} bytes of memory", room);
  if (shortfall.workspace != unlimited) {
    throw Error(lack_for_workspace(shortfall, call.options, machine));
  }
  if (shortfall.constant_bytes > room) {
    throw Error(fmt::format("the plan needs {} bytes for the constants, but {}",
                            shortfall.constant_bytes, machine));
  }
  throw Error(lack_for_intermediates(shortfall, machine));
}

}  // namespace ricci
