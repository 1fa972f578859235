#include "core/units.hpp"

#include <fmt/format.h>

#include <cstddef>
#include <span>
#include <string_view>

namespace ricci {
namespace {

std::string with_prefix(double value, double base, std::span<const std::string_view> units) {
  std::size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= base;
  return fmt::format("{:.3g}{}", value, units[unit]);
}

}  // namespace

std::string format_count(double count) {
  constexpr std::string_view units[] = {"", " k", " M", " G", " T", " P", " E"};
  return with_prefix(count, 1000, units);
}

std::string format_bytes(double bytes) {
  constexpr std::string_view units[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
  return with_prefix(bytes, 1024, units);
}

}  // namespace ricci
