#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <ricci/core/formula.hpp>
#include <ricci/core/options.hpp>

#include "output.hpp"
#include "values.hpp"

namespace ricci::cli {

/// What the command line says about the order of a contraction.
struct OrderChoice {
  /// A search, or a path.
  std::optional<Optimize> optimize;
  std::optional<std::string> path_file;
  std::optional<double> seconds;
  std::optional<std::uint64_t> seed;
  std::optional<Objective> minimize;
  /// Where the path that is taken is written.
  std::optional<std::string> saved_path;

  bool tunes_search() const { return seconds || seed || minimize; }
  bool is_empty() const { return !optimize && !path_file && !tunes_search() && !saved_path; }
};

/// A call as the command line gives it.
struct Job {
  Verb verb = Verb::einsum;
  /// Or the path of a network.
  std::string pattern;
  /// Paths of files; for `explain`, also shapes.
  std::vector<std::string> operands;
  std::optional<std::string> c;
  FileShapes shapes;
  Sizes sizes;
  std::optional<Reducer> reducer;
  /// Each of these two has no entry, one for all operands, or one for each.
  std::vector<Unary> unaries;
  std::vector<Scalar> scales;
  std::optional<Join> join;
  OrderChoice order;
  /// `memory_limit` is that of the whole process. `optimize` and `format` are not read.
  Options options;
  /// For `explain`, without a path.
  Destination destination;

  /// For `convert`: a sparse vector too stays sparse, unless the destination says otherwise.
  bool keeps_storage = false;

  bool contracts() const { return is_contraction(verb); }
};

/// Throws `UsageError` for options that do not suit the verb or each other.
void check_usage(const Job& job);

/// Throws `UsageError` if a file that is no tensor would take an input's place, or a tensor that of
/// a network or a path, and `Error` if an output cannot be written.
void check_files(const Job& job, const std::optional<std::string>& drawing = std::nullopt);

/// The order that the options ask for. A network's `own` path stands unless they ask for any other.
Optimize choose_order(const OrderChoice& choice, const std::optional<Path>& own);

}  // namespace ricci::cli
