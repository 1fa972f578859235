#include "values.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <complex>
#include <cstdint>
#include <iterator>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ricci/core/error.hpp>
#include <ricci/runtime/devices.hpp>

namespace ricci::cli {
namespace {

[[noreturn]] void refuse(std::string_view text, std::string_view expected) {
  throw UsageError(fmt::format("expected {}, but got '{}'", expected, text));
}

/// Removes `prefix` from the front of `text`, if it is there.
bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Removes a number from the front of `text`, if one is there and fits a `T`.
template <class T>
std::optional<T> take_number(std::string_view& text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{}) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return value;
}

template <class T>
std::optional<T> as_number(std::string_view text) {
  const std::optional<T> value = take_number<T>(text);
  return text.empty() ? value : std::nullopt;
}

std::optional<std::complex<double>> as_complex(std::string_view text) {
  const std::optional<double> first = take_number<double>(text);
  if (!first) return std::nullopt;
  if (text == "j") return std::complex(0.0, *first);
  if (!take(text, "+") && !text.starts_with('-')) return std::nullopt;
  const std::optional<double> second = take_number<double>(text);
  if (!second || text != "j") return std::nullopt;
  return std::complex(*first, *second);
}

/// Reads a path as Python or JSON spells it, with or without its spaces and outer brackets.
std::optional<Path> as_path(std::string_view text) {
  const auto next = [&text](std::string_view token) {
    while (take(text, " ")) continue;
    const bool found = take(text, token);
    while (take(text, " ")) continue;
    return found;
  };
  const bool bracketed = next("[");
  if (next("'einsum_path'") || next("\"einsum_path\"")) next(",");
  const bool json = text.starts_with('[');
  Path path;
  while (next(json ? "[" : "(")) {
    std::vector<int>& step = path.emplace_back();
    while (const std::optional<int> position = take_number<int>(text)) {
      step.push_back(*position);
      if (!next(",")) break;
    }
    if (step.empty() || !next(json ? "]" : ")")) return std::nullopt;
    next(",");
  }
  if (path.empty() || next("]") != bracketed || !text.empty()) return std::nullopt;
  return path;
}

template <class Parse>
auto parse_list(std::string_view text, Parse parse) {
  std::vector<decltype(parse(text))> items;
  do {
    const std::string_view item = text.substr(0, text.find(','));
    items.push_back(parse(item));
    text.remove_prefix(item.size());
  } while (take(text, ", ") || take(text, ","));
  return items;
}

/// The extents of "100x200" or "scalar", none of them below `least`.
std::optional<AxisValues> as_shape(std::string_view text, Index least) {
  AxisValues extents;
  if (text == "scalar") return extents;
  while (const std::optional<Index> extent = take_number<Index>(text)) {
    if (*extent < least || extents.size() == max_rank) break;
    extents.push_back(*extent);
    if (text.empty()) return extents;
    if (!take(text, "x")) break;
  }
  return std::nullopt;
}

}  // namespace

std::vector<AxisSize> axis_sizes(const Sizes& sizes) {
  std::vector<AxisSize> borrowed;
  borrowed.reserve(sizes.size());
  for (const auto& [name, extent] : sizes) borrowed.push_back({name, extent});
  return borrowed;
}

std::size_t parse_position(std::string_view text, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, text);
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  std::vector<std::string_view> distinct;
  std::ranges::unique_copy(names, std::back_inserter(distinct));
  refuse(text, fmt::format("one of {}", fmt::join(distinct, ", ")));
}

std::vector<Unary> parse_unaries(std::string_view text) {
  return parse_list(text, parse_named<Unary>);
}

std::vector<Scalar> parse_scalars(std::string_view text) { return parse_list(text, parse_scalar); }

Device parse_one_device(std::string_view text) {
  try {
    return parse_device(text);
  } catch (const Error&) {
    refuse(text, "cpu, cuda, or a GPU's number as in cuda:1");
  }
}

std::vector<Device> parse_devices(std::string_view text) {
  std::vector<Device> devices = parse_list(text, parse_one_device);
  if (devices.size() > 1 && std::ranges::any_of(devices, &Device::is_cpu)) {
    refuse(text, "either cpu, or GPUs with commas between");
  }
  return devices;
}

Sizes parse_sizes(std::string_view text) {
  return parse_list(text, [](std::string_view item) {
    const std::string_view name = item.substr(0, item.find('='));
    std::string_view rest = item.substr(name.size());
    const std::optional<Index> extent = take(rest, "=") ? as_number<Index>(rest) : std::nullopt;
    if (name.empty() || !extent || *extent < 0) refuse(item, "a name and an extent, such as p=2");
    return std::pair(std::string(name), *extent);
  });
}

DType parse_dtype(std::string_view text) {
  std::array<std::string_view, dtype_count> names;
  for (std::size_t i = 0; i < dtype_count; ++i) names[i] = name_of(static_cast<DType>(i));
  return static_cast<DType>(parse_position(text, names));
}

Optimize parse_optimize(std::string_view text) {
  if (text == "auto") return Search::automatic;
  if (text == "none") return Search::none;
  if (text == "greedy") return Search::greedy;
  if (text == "optimal") return Search::optimal;
  if (std::optional<Path> path = as_path(text)) return std::move(*path);
  refuse(text, "auto, none, greedy, optimal or a path such as (1,2),(0,1)");
}

double parse_amount(std::string_view text) {
  const std::optional<double> value = as_number<double>(text);
  if (value && std::isfinite(*value) && *value >= 0) return *value;
  refuse(text, "a number of at least 0, such as 2.5 or 1e-8");
}

Index parse_count(std::string_view text) { return parse_count_between(text, 0, greatest_count); }

Index parse_count_between(std::string_view text, Index least, Index most) {
  const std::optional<Index> value = as_number<Index>(text);
  if (value && *value >= least && *value <= most) return *value;
  refuse(text, fmt::format("a whole number from {} to {}", least,
                           most == greatest_count ? "2^63 - 1" : std::to_string(most)));
}

std::uint64_t parse_seed(std::string_view text) {
  if (const auto value = as_number<std::uint64_t>(text)) return *value;
  refuse(text, "a whole number from 0 to 2^64 - 1");
}

Scalar parse_scalar(std::string_view text) {
  if (const auto value = as_number<std::int64_t>(text)) return *value;
  if (const auto value = as_number<std::uint64_t>(text)) return *value;
  if (const auto value = as_number<double>(text)) return *value;
  if (const auto value = as_complex(text)) return *value;
  refuse(text, "a number such as 2, -0.5 or 1+2j");
}

std::size_t parse_bytes(std::string_view text) {
  constexpr std::pair<std::string_view, double> units[] = {
      {"", 1},         {"B", 1},      {"kB", 1e3},     {"KB", 1e3},     {"MB", 1e6},
      {"GB", 1e9},     {"TB", 1e12},  {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30},
      {"TiB", 0x1p40}, {"K", 0x1p10}, {"M", 0x1p20},   {"G", 0x1p30},   {"T", 0x1p40},
  };
  std::string_view rest = text;
  if (const std::optional<double> count = take_number<double>(rest)) {
    take(rest, " ");
    for (const auto& [unit, size] : units) {
      const double bytes = *count * size;
      if (rest == unit && bytes >= 0 && bytes < 0x1p64) return static_cast<std::size_t>(bytes);
    }
  }
  refuse(text, "a size such as 4096, 256MiB or 1.5GB");
}

std::optional<AxisValues> parse_shape(std::string_view text) {
  if (std::optional<AxisValues> extents = as_shape(text, 0)) return extents;
  if (text.find_first_of("0123456789") != 0 ||
      text.find_first_not_of("0123456789x,-") != std::string_view::npos) {
    return std::nullopt;
  }
  refuse(text, fmt::format("a shape such as 100x200, of at most {} extents below 2^63", max_rank));
}

FileShape parse_file_shape(std::string_view text) {
  const std::size_t sign = text.rfind('=');
  const bool named = sign != std::string_view::npos;
  const std::optional<AxisValues> extents = as_shape(named ? text.substr(sign + 1) : text, 0);
  if (!extents) refuse(text, "a shape such as 10x20x30, or a.tns=10x20x30");
  return {std::string(text.substr(0, named ? sign : 0)), {extents->begin(), extents->end()}};
}

PackedShapes parse_packed_shapes(std::string_view text) {
  return parse_list(text, [](std::string_view item) {
    const std::optional<AxisValues> extents = as_shape(item, -1);
    if (!extents) refuse(item, "a shape such as 4x5, -1x5 or scalar");
    return std::vector<Index>(extents->begin(), extents->end());
  });
}

}  // namespace ricci::cli
