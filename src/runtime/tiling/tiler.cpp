#include "runtime/tiling/tiler.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "core/fork_safe_mutex.hpp"
#include "core/free_memory.hpp"
#include "device/registry.hpp"
#include "device/resources.hpp"
#include "plan/order/path.hpp"
#include "runtime/run_checks.hpp"
#include "runtime/tiling/restated.hpp"
#include "runtime/tiling/rooms.hpp"
#include "runtime/tiling/whole.hpp"

namespace ricci::tiling {

/// A plan's last agenda, and the one before, since runs with and without C often alternate.
struct Memo {
  Situation situation;
  std::shared_ptr<const Agenda> agenda;
  std::shared_ptr<const Memo> older;
};

namespace {

/// A shorter plan gains nothing from further GPUs.
constexpr double least_shared_seconds = 1e-3;

Site site_at(const void* data, Device device) {
  return {{device}, static_cast<std::byte*>(const_cast<void*>(data))};
}

Values values_of(const Run& run) {
  const Device device = run.plan.signature.settings.device;
  Values values{.sites = {},
                .alpha = run.alpha,
                .beta = run.beta,
                .scales = run.scales,
                .constants = run.constants,
                .slices = run.slices,
                .stream_owner = device,
                .efforts = run.efforts};
  const Site output = site_at(run.output.data, run.output.residence.device);
  const bool has_c = run.plan.signature.addend && !run.beta.is_zero();
  values.sites = {output, has_c ? site_at(run.c, run.c_device) : output,
                  site_at(run.constants, run.plan.constants.empty() ? Device::cpu() : device)};
  values.sites.reserve(Spot::operands + run.inputs.size());
  for (const Operand& input : run.inputs)
    values.sites.push_back(site_at(input.data, input.residence.device));

  const auto claim_stream = [&](const Site& site) {
    if (values.stream_owner.is_cpu()) values.stream_owner = site.home.device;
  };
  std::for_each(values.sites.begin() + Spot::operands, values.sites.end(), claim_stream);
  claim_stream(values.sites[Spot::addend]);
  claim_stream(output);
  return values;
}

Situation situation_of(const detail::SharedPlan& plan, const Values& values) {
  const detail::Settings& settings = plan.signature.settings;
  Situation situation{.devices = {settings.device},
                      .homes = {},
                      .reads_c = !values.beta.is_zero(),
                      .workspace_limit = settings.workspace_limit,
                      .tuning = settings.tuning,
                      .threads = settings.threads};
  situation.homes.reserve(values.sites.size());
  for (const Site& site : values.sites) situation.homes.push_back(site.home);
  return situation;
}

Situation situation_of(const Run& run, const Values& values) {
  Situation situation = situation_of(run.plan, values);
  const void* const c = run.plan.signature.addend && situation.reads_c ? run.c : nullptr;
  situation.aliased = find_overlap(run.plan, run.output.data, run.inputs, c).has_value();
  situation.slices = run.slices;
  bool is_on_host = true;
  for (int site = 0; site < std::ssize(situation.homes); ++site) {
    is_on_host &= site == Spot::constants || situation.homes[site].device.is_cpu();
  }
  if (is_on_host) add_devices(situation, run.extra_devices);
  return situation;
}

std::size_t limit_of(const detail::SharedPlan& plan) {
  const std::size_t limit = plan.signature.settings.memory_limit;
  return limit == unlimited ? limit : limit - std::min(limit, plan.planned.constant_bytes());
}

std::optional<Agenda> whole_within_limit(const Run& run, const Situation& situation) {
  const double seconds = run.plan.planned.program.seconds();
  if (situation.devices.size() > 1 && seconds > least_shared_seconds) return {};
  std::optional<Agenda> agenda = whole_agenda(run, situation);
  if (!agenda) return {};
  const std::size_t bytes = agenda->jobs[0].arena_bytes();
  const Device device = situation.devices[0];
  const bool fits = device.is_cpu() ? bytes < min_checked_bytes || !lack_of_memory(bytes)
                                    : bytes <= device::driver_of(device).total_bytes();
  return fits && bytes <= limit_of(run.plan) ? std::move(agenda) : std::nullopt;
}

std::shared_ptr<const Agenda> new_agenda(const detail::SharedPlan& plan, const Situation& situation,
                                         const Context& context) {
  const Planned& planned = plan.planned;
  const Restated call(plan);
  Problem problem = call.problem(situation.aliased);
  Merges merges;
  if (planned.folding) {
    problem = remainder_of(std::move(problem), *planned.folding);
    merges = planned.folding->merges;
  } else if (!problem.empty) {
    const Network network = network_of(problem);
    Tree tree = follow_path(network, planned.path, plan.signature.optimize.search, context);
    merges = (tree.leaves() > 3 ? depth_first(tree) : tree).merges();
  }
  const bool contracts = is_contraction(plan.signature.operators.verb);
  return make_agenda(
      jobs_of(problem, std::move(merges), contracts, planned.program.loop().pieces, situation),
      situation, context);
}

std::shared_ptr<const Agenda> remembered_agenda(const detail::SharedPlan& plan,
                                                const Situation& situation,
                                                const Context& context) {
  ForkSafeMutex<Memo> mutex;
  std::unique_lock lock(mutex);
  const std::shared_ptr<const Memo> last = plan.tilings;
  lock.unlock();
  for (const Memo* memo = last.get(); memo != nullptr; memo = memo->older.get()) {
    if (memo->situation == situation) return memo->agenda;
  }
  const std::shared_ptr<const Agenda> agenda = new_agenda(plan, situation, context);
  auto memo = std::make_shared<const Memo>(
      Memo{situation, agenda,
           last ? std::make_shared<const Memo>(Memo{last->situation, last->agenda, {}}) : nullptr});
  lock.lock();
  plan.tilings.swap(memo);
  lock.unlock();
  return agenda;
}

}  // namespace

void run(const Run& run, const Context& context) {
  const detail::SharedPlan& plan = run.plan;
  if (plan.output.range().empty()) return;
  const Values values = values_of(run);
  Situation situation = situation_of(run, values);
  if (situation.devices[0].is_cpu()) plan.trim_pool(plan.signature.settings.memory_limit);
  if (const std::optional<Agenda> whole = whole_within_limit(run, situation)) {
    situation.room = limit_of(plan);
    try {
      return execute(*whole, situation, values, context);
    } catch (const device::OutOfMemory&) {  // NOLINT(bugprone-empty-catch): smaller tiles may fit.
    }
  }
  execute_within(
      limit_of(plan), std::move(situation),
      [&](const Situation& now) { return remembered_agenda(plan, now, context); }, values, context);
}

void fold_constants(const detail::SharedPlan& plan, std::span<const Operand> operands,
                    std::byte* store, const Context& context) {
  const Output output{store, {}, {plan.signature.settings.device}};
  const Values values = values_of({.plan = plan, .output = output, .inputs = operands});
  const Restated call(plan);
  const Problem problem = call.problem(false);
  const auto make = [&](const Situation& situation) {
    Jobs jobs;
    std::vector<Index> extents;
    for (const Fold& fold : plan.planned.folding->folds) {
      const Problem part = problem_of(problem, fold, extents);
      Jobs one = jobs_of(part, fold.merges, fold.tensor.partial, {}, situation);
      jobs.list.emplace_back(std::move(one.list[0])).spots.back().offset =
          static_cast<Index>(fold.offset);
    }
    return make_agenda(std::move(jobs), situation, context);
  };
  execute_within(limit_of(plan), situation_of(plan, values), make, values, context);
}

std::string explain(const Run& run, const Context& context) {
  const detail::SharedPlan& plan = run.plan;
  if (plan.output.range().empty()) return {};
  Situation situation = situation_of(run, values_of(run));
  if (const std::optional<Agenda> whole = whole_within_limit(run, situation)) {
    return describe(*whole, plan.names, situation.threads);
  }
  const auto make = [&](const Situation& now) { return remembered_agenda(plan, now, context); };
  return describe(*agenda_within(limit_of(plan), situation, make), plan.names, situation.threads);
}

}  // namespace ricci::tiling
