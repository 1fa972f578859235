#include <limits>
#include <string>
#include <variant>
#include <vector>

#include <fmt/format.h>

#include <ricci/core/error.hpp>

#include "commands.hpp"
#include "file_names.hpp"
#include "network/picture.hpp"
#include "network/report.hpp"
#include "output.hpp"
#include "planned_job.hpp"
#include "progress_bar.hpp"

namespace ricci::cli {
namespace {

struct Explanation {
  std::string text;
  Path path;
  Picture picture;
};

void check_showing(const Job& job, const Showing& showing) {
  const bool bare_network = names_network(job.pattern) && job.operands.empty();
  if (showing.steps && !bare_network) throw UsageError("--steps is for a network without operands");
  if (bare_network &&
      (job.c || !job.sizes.empty() || job.destination.format != Format::automatic)) {
    throw UsageError("--c, --size and --format need operands");
  }
  if (!showing.drawing) return;
  if (!job.contracts()) throw UsageError("only einsum and contract have a tree to draw");
  for (const char* extension : {".svg", ".dot", ".gv"}) {
    if (has_extension(*showing.drawing, extension)) return;
  }
  throw UsageError(fmt::format(
      "--draw: expected a name that ends in .svg, .dot or .gv, but got '{}'", *showing.drawing));
}

/// Needs no plan, and so no memory, however large the tensors are.
Explanation explain_network(const ResolvedJob& resolved, const std::string& file,
                            const Showing& showing) {
  const LabelledNetwork& network = resolved.network->network;
  if (!network.extents) {
    throw Error(fmt::format(R"('{}' has no "sizes" or "shapes", and no operands are given)", file));
  }
  const DType dtype = resolved.job.options.dtype.value_or(DType::float64);
  const Optimize& optimize = resolved.optimize;
  ProgressBar progress("searching");
  const PathOptions options{.search = optimize.search,
                            .minimize = optimize.minimize,
                            .seconds = optimize.seconds,
                            .seed = optimize.seed,
                            .memory_limit = resolved.job.options.memory_limit,
                            .element_bytes = static_cast<std::size_t>(
                                size_of(partial_dtype(dtype, resolved.job.options.precision))),
                            .context = {.monitor = &progress}};
  const FoundPath order =
      optimize.path
          ? evaluate_path(network.inputs, network.output, *network.extents, *optimize.path, options)
          : find_path(network.inputs, network.output, *network.extents, options);
  const std::size_t steps = showing.steps.value_or(std::numeric_limits<std::size_t>::max());
  return {fmt::format("{}order        {}\n{}", format_steps(network, order, steps),
                      optimize.path ? "given" : "searched",
                      format_totals(network, order, dtype, resolved.job.options.precision)),
          order.path, showing.drawing ? picture_of(network, order, file) : Picture()};
}

Explanation explain_plan(const ResolvedJob& resolved, const std::string& title, bool draws) {
  const PlannedJob planned = plan_job(resolved, Purpose::explain);
  Explanation explanation{std::visit([](const auto& plan) { return plan.explain(); }, planned.plan),
                          planned.path(),
                          {}};
  if (!explanation.text.ends_with('\n')) explanation.text += '\n';
  if (!draws) return explanation;

  LabelledNetwork network = network_of(resolved.formula(), planned.inputs);
  // A plan knows the labels of a network by other words, which it numbers in the same order.
  if (resolved.network && !resolved.network->pattern)
    network.names = resolved.network->network.names;
  explanation.picture = picture_of(
      network, evaluate_path(network.inputs, network.output, *network.extents, planned.path()),
      title);
  if (std::holds_alternative<SparsePlan>(planned.plan)) {
    explanation.picture.summary += ", as if all were dense";
  } else if (std::get<io::FilePlan>(planned.plan).is_cut()) {
    explanation.picture.summary += ", without the plan's slices";
  }
  return explanation;
}

}  // namespace

void explain(const Job& job, const Showing& showing) {
  check_showing(job, showing);
  const ResolvedJob resolved(job, showing.drawing);
  const auto [text, path, picture] =
      job.operands.empty() ? explain_network(resolved, job.pattern, showing)
                           : explain_plan(resolved, job.pattern, showing.drawing.has_value());
  std::vector<StagedFile> files;
  if (job.order.saved_path) files.push_back(stage_text(*job.order.saved_path, path_as_json(path)));
  if (const auto& file = showing.drawing) {
    files.push_back(
        stage_text(*file, has_extension(*file, ".svg") ? to_svg(picture) : to_dot(picture)));
  }
  // The files come first, since a reader such as `head` may end the process by closing the pipe.
  commit_all(files);
  fmt::print("{}", text);
}

}  // namespace ricci::cli
