#include "cpu/caches.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <bit>
#include <charconv>
#include <fstream>

namespace ricci::cpu {
namespace {

/// Zero or empty if the file is missing.
template <class T>
T first_word(const std::string& path) {
  T word{};
  std::ifstream(path) >> word;
  return word;
}

/// The bits of a mask such as "00ff,000000ff".
int count_processors(const std::string& mask) {
  int count = 0;
  for (const char& digit : mask) {
    unsigned bits = 0;
    std::from_chars(&digit, &digit + 1, bits, 16);
    count += std::popcount(bits);
  }
  return count;
}

/// The C library knows no caches on ARM, and on AMD adds up the level 3 of a whole socket.
Caches ask_c_library() {
  Caches caches;
#ifdef _SC_LEVEL1_DCACHE_SIZE
  const auto ask = [](int name, std::int64_t& bytes) {
    if (const std::int64_t size = sysconf(name); size > 0) bytes = size;
  };
  ask(_SC_LEVEL1_DCACHE_SIZE, caches.l1_bytes);
  ask(_SC_LEVEL2_CACHE_SIZE, caches.l2_bytes);
  ask(_SC_LEVEL3_CACHE_SIZE, caches.l3_bytes);
#endif
  return caches;
}

}  // namespace

Caches read_caches(const std::string& folder, Caches known) {
  for (int index = 0;; ++index) {
    const auto path = [&](const char* name) {
      return fmt::format("{}/index{}/{}", folder, index, name);
    };
    const int level = first_word<int>(path("level"));
    if (level == 0) return known;
    // Linux gives every size in KiB, as in "32K".
    const std::int64_t bytes = std::int64_t{first_word<int>(path("size"))} * 1024;
    if (bytes <= 0 || first_word<std::string>(path("type")) == "Instruction") continue;
    if (level == 1) known.l1_bytes = bytes;
    if (level == 2) known.l2_bytes = bytes;
    if (level != 3) continue;
    known.l3_bytes = bytes;
    const int processors = count_processors(first_word<std::string>(path("shared_cpu_map")));
    if (processors > 0) known.l3_processors = processors;
  }
}

const Caches& host_caches() {
  static const Caches caches = read_caches("/sys/devices/system/cpu/cpu0/cache", ask_c_library());
  return caches;
}

}  // namespace ricci::cpu
