#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plan/planner.hpp"

namespace ricci {

/// The step, what it reads, its labels, its flops, its bytes and its strategy.
using TableRow = std::array<std::string, 6>;

std::string format_table(const std::vector<TableRow>& rows);
/// These two give three digits and a prefix.
std::string format_count(double count);
std::string format_bytes(double bytes);
std::string format_term(const Labels& labels, std::span<const std::string> names,
                        std::string_view separator);

/// A table of a plan's stages, then its totals, its slices and its constants. `names` is indexed by
/// label.
std::string explain(const Planned& planned, std::span<const std::string> names, int threads);

}  // namespace ricci
