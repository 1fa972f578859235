#pragma once

#include <string>
#include <vector>

#include "job.hpp"

namespace ricci::cli {

/// Runs the job, and writes its result to the file `output`.
void run(const Job& job, const std::string& output);

/// Prints the job's plan.
void explain(const Job& job);

/// Prints a line about each file; without files, the version and the processor.
void info(const std::vector<std::string>& files);

}  // namespace ricci::cli
