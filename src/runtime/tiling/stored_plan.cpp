#include "runtime/tiling/stored_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include <ricci/core/refusal.hpp>

#include "plan/order/order.hpp"
#include "plan/order/path.hpp"
#include "runtime/run_checks.hpp"

namespace ricci::tiling {
namespace {

/// The light work on the host gets no less beside a GPU, whatever the limit.
constexpr std::size_t least_host_room = 4 * mebibyte;

}  // namespace

StoredPlan::StoredPlan(const Formula& formula, std::span<const Operand> inputs,
                       const Layout* output, const Options& options)
    : optimize_(options.optimize), verb_(formula.verb), alpha_(options.alpha), beta_(options.beta) {
  const detail::Request request{formula, inputs, output,
                                options, false,  threads_of(options.context)};
  detail::check_verb(verb_);
  on_behalf_of(name_of(verb_), [&] { detail::checked_signature(request); });
  binding_ = detail::bind_request(request);
  on_behalf_of(name_of(verb_), [&] {
    const Passes passes = find_passes(formula, binding_, inputs, output, options);
    result_ = detail::result_layout(request, binding_, passes.dtype);
    for (std::size_t i = 0; i < formula.transforms.size(); ++i)
      scales_[i] = formula.transforms[i].scale;
    detail::check_fits("alpha", alpha_, passes.dtype);
    detail::check_fits("beta", beta_, passes.dtype);
    for (const Scalar& scale : scales_) detail::check_fits("scale", scale, passes.list[0].dtype);
    if (options.opaque && !alpha_.is_one())
      throw DTypeError("opaque elements can be moved, but take no alpha");
    if (!beta_.is_zero() && !options.c)
      throw Error("beta is not 0, but there is no C for it to scale");
    problem_ = make_problem({formula, binding_, inputs, result_, passes, false, options});
    heading_ = fmt::format("{} {} in {}, result {}\n", name_of(verb_), formula.pattern,
                           name_of(passes.dtype), format_tuple(result_.extents));
    situation_ = {.devices = {options.device.value_or(Device::cpu())},
                  .homes = {},
                  .spare_home = {.in_store = true},
                  .reads_c = !beta_.is_zero(),
                  .workspace_limit = options.workspace_limit,
                  .tuning = options.tuning,
                  .threads = request.threads};
    add_devices(situation_, options.extra_devices);
  });
}

void StoredPlan::fit(const std::vector<bool>& in_store, std::size_t limit, const Context& context) {
  on_behalf_of(name_of(verb_), [&] {
    situation_.homes.clear();
    for (const bool is_stored : in_store) situation_.homes.push_back({.in_store = is_stored});
    situation_.host_room = std::clamp(limit / 2, least_host_room, Situation().host_room);
    bool searched = false;
    agenda_ = agenda_within(limit, situation_, [&](const Situation& situation) {
      if (std::exchange(searched, true)) return agenda_for(situation, context);
      Network network = network_of(problem_);
      network.objective = optimize_.minimize;
      const auto element = static_cast<double>(size_of(problem_.partial()));
      const Order order = search_order(network, optimize_, context,
                                       static_cast<double>(situation.room) / 2 / element);
      const Tree tree = order.tree.leaves() > 3 ? depth_first(order.tree) : order.tree;
      merges_ = tree.merges();
      advice_ = order.sliced;
      path_ = optimize_.path ? *optimize_.path : path_of(tree);
      return agenda_for(situation, context);
    });
  });
}

std::shared_ptr<const Agenda> StoredPlan::agenda_for(const Situation& situation,
                                                     const Context& context) const {
  Jobs jobs = jobs_of(problem_, merges_, is_contraction(verb_), {}, situation);
  if (!problem_.empty) jobs.list[0].advice = advice_;
  return make_agenda(std::move(jobs), situation, context);
}

std::string StoredPlan::explain() const {
  return heading_ + describe(*agenda_, binding_.names, situation_.threads);
}

void StoredPlan::run(Values values, const Context& context) const {
  values.alpha = alpha_;
  values.beta = beta_;
  values.scales = scales_.data();
  values.stream_owner = situation_.devices[0];
  // Pooled blocks count against the limit.
  if (values.stream_owner.is_cpu()) release_pooled_memory();
  on_behalf_of(name_of(verb_), [&] {
    execute_fitted(
        agenda_, situation_, [&](const Situation& now) { return agenda_for(now, context); }, values,
        context);
  });
}

}  // namespace ricci::tiling
