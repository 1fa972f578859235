#include "plan/step_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace ricci {

std::string format_table(const std::vector<TableRow>& rows) {
  std::array<std::size_t, std::tuple_size_v<TableRow>> widths{};
  for (const TableRow& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const TableRow& row : rows) {
    text += fmt::format("{:>{}}  {:<{}}  {:<{}}  {:>{}}  {:>{}}{}{}\n", row[0], widths[0], row[1],
                        widths[1], row[2], widths[2], row[3], widths[3], row[4], widths[4],
                        row[5].empty() ? "" : "  ", row[5]);
  }
  return text;
}

LabelNames::LabelNames(std::span<const std::string> names) : names_(names) {
  const bool spaced = std::ranges::any_of(names, [](const auto& name) { return name.size() > 1; });
  gap_ = spaced ? " " : "";
}

std::string LabelNames::term(std::span<const int> labels) const {
  std::vector<std::string_view> parts;
  parts.reserve(labels.size());
  for (const int label : labels) parts.emplace_back(names_[label]);
  return fmt::format("{}", fmt::join(parts, gap_));
}

std::string LabelNames::pattern(std::span<const std::string> inputs,
                                std::string_view result) const {
  return fmt::format("{0}{1}->{1}{2}", fmt::join(inputs, gap_.empty() ? "," : ", "), gap_, result);
}

}  // namespace ricci
