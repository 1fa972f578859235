#pragma once

// Figures for people to read. They come as base-2 logarithms, since they may be past any double.

#include <string>

namespace ricci::cli {

/// "1200", or "1.09e+18".
std::string format_figure(double log2_count);

/// "96 B", "1.5 GiB", or "2.1e+40 B".
std::string format_memory(double log2_bytes);

/// The logarithm of the sum of two figures.
double log2_sum(double left, double right);

}  // namespace ricci::cli
