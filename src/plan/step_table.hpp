#pragma once

// The table of steps that dense and sparse plans explain themselves with.

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ricci {

/// The step, what it reads, its labels, its flops, its bytes and its strategy.
using TableRow = std::array<std::string, 6>;

/// One line for each row, in aligned columns.
std::string format_table(const std::vector<TableRow>& rows);

/// Writes labels by their names: with spaces between them, unless every name is one byte.
class LabelNames {
 public:
  /// Borrows the names, which are indexed by label.
  explicit LabelNames(std::span<const std::string> names);

  /// What stands between two labels.
  std::string_view gap() const { return gap_; }
  std::string term(std::span<const int> labels) const;
  std::string pattern(std::span<const std::string> inputs, std::string_view result) const;

 private:
  std::span<const std::string> names_;
  std::string_view gap_;
};

}  // namespace ricci
