#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "job.hpp"

namespace ricci::cli {

/// Runs the job, and writes its result.
void run(const Job& job);

/// What `explain` shows besides.
struct Showing {
  /// A file for the tree: .svg, .dot or .gv.
  std::optional<std::string> drawing;
  /// Of a network without operands, only so many of the costliest steps are listed.
  std::optional<std::size_t> steps;
};

/// Prints the job's plan, or the order of a network that has no operands.
void explain(const Job& job, const Showing& showing);

/// Prints a line about each file; without files, the version and the processor.
void info(const std::vector<std::string>& files);

}  // namespace ricci::cli
