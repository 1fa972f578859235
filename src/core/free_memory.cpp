#include "core/free_memory.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <fstream>
#include <limits>

#include <ricci/core/context.hpp>
#include <ricci/core/error.hpp>

namespace ricci {
namespace {

/// One part in this many of the free memory is left for page tables, stacks and other processes.
constexpr std::size_t headroom = 16;

/// For this long, a reading serves needs that add up to one part in `credit_share` of it.
constexpr std::chrono::milliseconds reading_lifetime{250};
constexpr std::size_t credit_share = 8;

std::atomic<std::int64_t> credit = 0;
std::atomic<std::chrono::steady_clock::duration> credit_end{};

/// The number after `key` at the start of a line, or without a key the first in the file.
std::optional<std::size_t> read_number(const std::string& path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
    file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  std::size_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

/// The names of one version of control groups.
struct GroupFiles {
  const char* mount;
  const char* limit;
  const char* usage;
  /// Cached files count as used, but give way.
  const char* cached[2];
};

constexpr GroupFiles version_1{"/sys/fs/cgroup/memory",
                               "/memory.limit_in_bytes",
                               "/memory.usage_in_bytes",
                               {"total_inactive_file", "total_active_file"}};
constexpr GroupFiles version_2{
    "/sys/fs/cgroup", "/memory.max", "/memory.current", {"inactive_file", "active_file"}};

/// Over a group and those above it. In a container, only the last of these may be visible.
std::size_t left_in_group(const std::string& root, const GroupFiles& files, std::string group) {
  std::size_t least = physical_memory();
  while (true) {
    const std::string folder = fmt::format("{}{}{}", root, files.mount, group);
    const std::size_t limit = read_number(folder + files.limit).value_or(physical_memory());
    if (limit < physical_memory()) {
      std::size_t used = read_number(folder + files.usage).value_or(0);
      for (const char* key : files.cached) {
        used = left_of(used, read_number(folder + "/memory.stat", key).value_or(0));
      }
      least = std::min(least, left_of(limit, used));
    }
    const std::size_t slash = group.rfind('/');
    if (slash == std::string::npos) return least;
    group.resize(slash);
  }
}

std::size_t left_under(decltype(RLIMIT_AS) resource, std::string_view usage) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
    return std::numeric_limits<std::size_t>::max();
  }
  return left_of(limit.rlim_cur, read_number("/proc/self/status", usage).value_or(0) * kibibyte);
}

std::size_t left_under_limits() {
  return std::min(left_under(RLIMIT_AS, "VmSize:"), left_under(RLIMIT_DATA, "VmData:"));
}

std::size_t usable(std::size_t bytes) { return bytes - (bytes / headroom); }

bool take_credit(std::size_t bytes) {
  if (bytes > physical_memory() ||
      std::chrono::steady_clock::now().time_since_epoch() > credit_end.load()) {
    return false;
  }
  const auto amount = static_cast<std::int64_t>(bytes);
  return credit.fetch_sub(amount) >= amount;
}

}  // namespace

std::size_t available_memory(const std::string& root) {
  const std::optional<std::size_t> machine = read_number(root + "/proc/meminfo", "MemAvailable:");
  std::size_t least = machine ? *machine * kibibyte : physical_memory();
  // Each line is `number:controllers:group`.
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string number, controllers, group; std::getline(groups, number, ':') &&
                                               std::getline(groups, controllers, ':') &&
                                               std::getline(groups, group);) {
    if (controllers.empty()) {
      least = std::min(least, left_in_group(root, version_2, group));
    } else if (controllers.find("memory") != std::string::npos) {
      least = std::min(least, left_in_group(root, version_1, group));
    }
  }
  return least;
}

std::optional<std::size_t> lack_of_memory(std::size_t bytes) {
  if (bytes < min_checked_bytes) return {};
  if (bytes <= usable(left_under_limits()) && take_credit(bytes)) return {};
  for (bool emptied = false;; emptied = true) {
    const std::size_t free = usable(std::min(available_memory(), left_under_limits()));
    if (bytes <= free) {
      credit = static_cast<std::int64_t>((free - bytes) / credit_share);
      credit_end = std::chrono::steady_clock::now().time_since_epoch() + reading_lifetime;
      return {};
    }
    if (emptied || pooled_bytes() == 0) return free;
    release_pooled_memory();
  }
}

void release_free_heap() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void check_free_memory(std::size_t bytes, std::string_view what) {
  if (const std::optional<std::size_t> free = lack_of_memory(bytes)) {
    throw Error(
        fmt::format("{} needs {} bytes, but only {} bytes of memory are free", what, bytes, *free));
  }
}

}  // namespace ricci
