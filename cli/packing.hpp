#pragma once

// The verbs whose patterns have one term and no arrow.

#include <string>
#include <vector>

#include <ricci/verbs/erased.hpp>

namespace ricci::cli {

/// Packs the files into `output`, and prints their shapes as `parse_packed_shapes` reads them.
void pack_files(const std::string& pattern, const std::vector<std::string>& files,
                const std::string& output);

/// Cuts a file into one output for each shape. No output appears before all are computed.
void unpack_file(const std::string& pattern, const std::string& file, const PackedShapes& shapes,
                 const std::vector<std::string>& outputs);

/// Prints the extents of the named axes, as `parse_sizes` reads them.
void print_sizes(const std::string& pattern, const std::string& file);

}  // namespace ricci::cli
