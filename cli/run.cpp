#include <string>
#include <variant>
#include <vector>

#include <ricci/core/refusal.hpp>
#include <ricci/sparse/sparse_tensor.hpp>

#include "commands.hpp"
#include "output.hpp"
#include "planned_job.hpp"
#include "progress_bar.hpp"

namespace ricci::cli {
namespace {

/// A sparse plan meets the memory limit only as it runs, and knows it by another name.
template <class Run>
auto with_progress(bool may_meet_limit, Run run) {
  ProgressBar progress("running");
  const auto watched = [&] { return run(Context{.monitor = &progress}); };
  return may_meet_limit ? on_behalf_of("under --memory-limit", watched) : watched();
}

StagedFile compute(const PlannedJob& planned, const Job& job) {
  const Destination& destination = job.destination;
  const auto* sparse_plan = std::get_if<SparsePlan>(&planned.plan);
  const bool may_meet_limit = sparse_plan != nullptr && job.options.memory_limit != unlimited;
  if (sparse_plan != nullptr && sparse_plan->format() != Format::dense) {
    return stage_tensor(destination, with_progress(may_meet_limit, [&](const Context& context) {
                          return sparse_plan->with_context(context).run(planned.inputs);
                        }));
  }
  const auto compute_dense = [&](const auto& plan) {
    DenseResult result(destination, plan.result_layout(), planned.opaque);
    with_progress(may_meet_limit, [&](const Context& context) {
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
  files.push_back(compute(planned, job));
  if (job.order.saved_path) {
    files.push_back(stage_text(*job.order.saved_path, path_as_json(planned.path())));
  }
  commit_all(files);
}

}  // namespace ricci::cli
