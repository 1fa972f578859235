#pragma once

// Networks and paths in JSON. The readers throw `Error` with the file, the place and the reason.

#include <optional>
#include <string>

#include "network/network.hpp"

namespace ricci::cli {

struct NetworkFile {
  LabelledNetwork network;
  /// The pattern of einsum, if the file gave the network as one.
  std::optional<std::string> pattern;
  std::optional<Path> path;
};

NetworkFile read_network(const std::string& file);

/// Takes a list as `numpy.einsum_path` gives it, or an object that has one under "path".
Path read_path(const std::string& file);

/// A list that NumPy takes for `optimize`.
std::string path_as_json(const Path& path);

}  // namespace ricci::cli
