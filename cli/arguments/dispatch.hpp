#pragma once

#include <string>
#include <vector>

namespace ricci::cli {

/// Runs the command that the arguments name, or prints help. Throws `UsageError`, and whatever the
/// command throws.
void dispatch(std::vector<std::string> arguments);

}  // namespace ricci::cli
