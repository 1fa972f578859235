#include "plan/explain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <vector>

namespace ricci {
namespace {

/// Three digits and a prefix.
std::string scaled(double value, double base, std::span<const std::string_view> units) {
  std::size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= base;
  return fmt::format("{:.3g}{}", value, units[unit]);
}

std::string format_pattern(const Stage& stage, std::span<const std::string> names, bool spaced) {
  if (stage.role == Stage::Role::fill) return "beta * C, where no term falls";
  if (stage.role == Stage::Role::copy) return "copy to the output";
  const std::string_view gap = spaced ? " " : "";
  std::vector<std::string> terms;
  for (const Stage::Source& source : stage.sources) {
    terms.push_back(format_term(source.labels, names, gap));
  }
  return fmt::format("{0}{1}->{1}{2}", fmt::join(terms, spaced ? ", " : ","), gap,
                     format_term(stage.result, names, gap));
}

std::string format_sources(const Stage& stage) {
  std::vector<std::string> sources;
  for (const Stage::Source& source : stage.sources) {
    sources.push_back(fmt::format("{}{}", source.is_stage ? "step " : "#", source.index + 1));
  }
  return fmt::format("{}", fmt::join(sources, ", "));
}

}  // namespace

std::string format_count(double count) {
  constexpr std::string_view units[] = {"", " k", " M", " G", " T", " P", " E"};
  return scaled(count, 1000, units);
}

std::string format_bytes(double bytes) {
  constexpr std::string_view units[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
  return scaled(bytes, 1024, units);
}

std::string format_term(const Labels& labels, std::span<const std::string> names,
                        std::string_view separator) {
  std::vector<std::string_view> parts;
  for (const int label : labels) parts.emplace_back(names[label]);
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string format_table(const std::vector<TableRow>& rows) {
  std::array<std::size_t, std::tuple_size_v<TableRow>> widths{};
  for (const TableRow& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const TableRow& row : rows) {
    fmt::format_to(std::back_inserter(text), "{:>{}}  {:<{}}  {:<{}}  {:>{}}  {:>{}}{}{}\n", row[0],
                   widths[0], row[1], widths[1], row[2], widths[2], row[3], widths[3], row[4],
                   widths[4], row[5].empty() ? "" : "  ", row[5]);
  }
  return text;
}

std::string explain(const Program& program, std::span<const std::string> names, int threads) {
  const bool spaced = std::ranges::any_of(names, [](const auto& name) { return name.size() > 1; });
  std::vector<TableRow> rows{
      {"step", "reads", "labels in memory order", "flops", "bytes", "strategy"}};
  for (const Stage& stage : program.stages()) {
    std::string strategy = program.first_step(stage).describe();
    if (stage.pieces > 1) strategy += fmt::format("; in {} pieces", stage.pieces);
    rows.push_back({std::to_string(rows.size()), format_sources(stage),
                    format_pattern(stage, names, spaced), format_count(stage.flops),
                    format_bytes(stage.bytes), strategy});
  }
  rows.push_back(
      {"total", "", "", format_count(program.flops()), format_bytes(program.bytes_moved()), ""});
  return format_table(rows) +
         fmt::format("workspace: {} ({} of intermediates, {} of scratch)\nthreads: {}\n",
                     format_bytes(static_cast<double>(program.workspace_bytes())),
                     format_bytes(static_cast<double>(program.arena_bytes())),
                     format_bytes(static_cast<double>(program.scratch_bytes())), threads);
}

}  // namespace ricci
