#include <string>
#include <variant>
#include <vector>

#include <ricci/core/error.hpp>
#include <ricci/sparse/sparse_tensor.hpp>

#include "commands.hpp"
#include "output.hpp"
#include "planned_job.hpp"
#include "progress_bar.hpp"

namespace ricci::cli {
namespace {

template <class Run>
auto with_progress(Run run) {
  ProgressBar progress("running");
  try {
    return run(Context{.monitor = &progress});
  } catch (const Error& error) {
    // A sparse plan meets the limit only as it runs, and knows it by another name.
    const std::string reason = error.what();
    if (reason.find("workspace_limit") == std::string::npos) throw;
    throw Error(limit_too_low + reason);
  }
}

StagedFile compute(const PlannedJob& planned, const Destination& destination) {
  const auto* sparse_plan = std::get_if<SparsePlan>(&planned.plan);
  if (sparse_plan != nullptr && sparse_plan->format() != Format::dense) {
    return stage_tensor(destination, with_progress([&](const Context& context) {
                          return sparse_plan->with_context(context).run(planned.inputs);
                        }));
  }
  const auto compute_dense = [&](const auto& plan) {
    DenseResult result(destination, plan.result_layout(), planned.opaque);
    with_progress([&](const Context& context) {
      plan.with_context(context).run(result.output(), planned.inputs);
    });
    return result.stage();
  };
  return std::visit(compute_dense, planned.plan);
}

}  // namespace

void run(const Job& job) {
  const ResolvedJob resolved(job);

  const PlannedJob planned = plan_job(resolved, Purpose::run);
  std::vector<StagedFile> files;
  files.push_back(compute(planned, job.destination));
  if (job.order.saved_path) {
    files.push_back(stage_text(*job.order.saved_path, path_as_json(planned.path())));
  }
  commit_all(files);
}

}  // namespace ricci::cli
