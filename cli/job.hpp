#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <ricci/core/formula.hpp>
#include <ricci/core/options.hpp>
#include <ricci/io/npy.hpp>
#include <ricci/runtime/plan.hpp>

#include "values.hpp"

namespace ricci::cli {

/// A call as the command line gives it.
struct Job {
  Verb verb = Verb::einsum;
  std::string pattern;
  /// Paths of files; for `explain`, also shapes.
  std::vector<std::string> operands;
  std::optional<std::string> c;
  Sizes sizes;
  std::optional<Reducer> reducer;
  /// Each of these two has no entry, one for all operands, or one for each.
  std::vector<Unary> unaries;
  std::vector<Scalar> scales;
  std::optional<Join> join;
  /// `memory_limit` leaves out the files, which are mapped.
  Options options;
};

/// A file that a plan reads.
struct Source {
  std::string path;
  bool conjugate = false;
};

struct PlannedJob {
  Plan plan;
  /// The destination of an assignment is not among them: `+=` reads it as C.
  std::vector<Source> inputs;
  std::optional<std::string> c;
  /// The type of the input and the result, if the plan moves elements that are no numbers.
  std::optional<NpyOpaqueType> opaque;
};

/// Gives the header for an operand's argument.
using Describe = std::function<NpyHeader(const std::string&, NpyElements)>;

/// Plans a job from the layouts of its operands alone, so that a job is refused before it costs
/// anything. Throws `UsageError` for options that do not suit the verb.
PlannedJob plan_job(const Job& job, const Describe& describe);

}  // namespace ricci::cli
