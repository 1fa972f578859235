#pragma once

#include <optional>
#include <string>
#include <vector>

#include <ricci/core/options.hpp>

namespace ricci::cli {

/// A contraction as the command line gives it.
struct Job {
  std::string pattern;
  /// Paths of files; for `explain`, also shapes.
  std::vector<std::string> operands;
  std::optional<std::string> c;
  /// `memory_limit` leaves out the files, which are mapped.
  Options options;
};

/// Runs the job, and writes its result to the file `output`.
void einsum(const Job& job, const std::string& output);

/// Prints the job's plan.
void explain(const Job& job);

/// Prints a line about each file; without files, the version and the processor.
void info(const std::vector<std::string>& files);

}  // namespace ricci::cli
