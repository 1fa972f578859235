#include "plan/planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include <ricci/core/error.hpp>

#include "core/memory.hpp"
#include "plan/cuts.hpp"
#include "plan/fit.hpp"
#include "plan/order/path.hpp"
#include "plan/rival_orders.hpp"
#include "plan/shortfall.hpp"

namespace ricci {
namespace {

/// A plan's own memory counts against `memory_limit` where it exceeds one part in this many of it.
constexpr std::size_t table_allowance = 32;
/// Making room for it may slow the run so many times: if that keeps the limit, and if it only
/// helps.
constexpr double slowdown_to_keep_limit = 32;
constexpr double slowdown_to_near_limit = 4;
/// The workspace keeps at least one part in this many of the limit.
constexpr std::size_t least_workspace_share = 8;
/// Other cuts bring other tables, so room may have to be made several times.
constexpr int table_rounds = 4;

/// What stays resident beside the tables: descriptions of each operand, and the stack and the heap
/// of each thread that has planned.
constexpr std::size_t bytes_per_operand = 2 * kibibyte;
constexpr std::size_t bytes_per_thread = 128 * kibibyte;
constexpr std::size_t operands_per_thread = 32;
/// A limit should have so much for each form of each step, whose tables take about a quarter of it.
constexpr std::size_t limit_per_form = 32 * kibibyte;

/// A program's steps share the effort that so many would take alone. One whose order was given, or
/// searched against the clock, is meant for many runs.
constexpr double thorough_steps = 64;
constexpr double thorough_steps_if_kept = 1024;

/// A run beside which planning twice does not count.
constexpr double long_run_seconds = 1;

double effort_of(const Call& call) {
  const Optimize& optimize = call.options.optimize;
  const bool kept = optimize.path || optimize.seconds > 0;
  const double steps = kept ? thorough_steps_if_kept : thorough_steps;
  return std::min(1.0, steps / static_cast<double>(call.inputs.size()));
}

Surroundings surroundings_of(const Call& call) {
  Surroundings surroundings{.effort = effort_of(call)};
  for (const Operand& input : call.inputs) {
    auto bytes = static_cast<double>(size_of(input.layout.dtype));
    for (std::size_t axis = 0; axis < input.layout.extents.size(); ++axis) {
      if (input.layout.byte_strides[axis] == 0) continue;
      bytes *= static_cast<double>(input.layout.extents[axis]);
    }
    surroundings.operand_bytes += bytes;
  }
  return surroundings;
}

Fitter::Demand demand_of(const Call& call) {
  const Options& options = call.options;
  const Optimize& optimize = options.optimize;
  if (optimize.min_slices < 1 || optimize.min_slices > Index{1} << SliceLoop::max_depth) {
    throw Error(fmt::format("min_slices must be 1 to 2^{}, but is {}", SliceLoop::max_depth,
                            optimize.min_slices));
  }
  if (!optimize.cuts.empty() && !is_contraction(call.formula.verb)) {
    throw Error("only einsum and contract take cuts");
  }
  const std::size_t forms = options.memory_limit / limit_per_form / call.inputs.size();
  return {labels_of(optimize.cuts, call.binding), optimize.min_slices, asks_for_slices(options),
          std::clamp(static_cast<int>(std::bit_width(forms)) - 1, 1, SliceGoal::usual_uneven_cuts),
          call.keeps_cuts};
}

class Planner {
 public:
  Planner(const Call& call, const Backend& backend)
      : call_(call),
        options_(call.options),
        backend_(backend),
        contracts_(is_contraction(call.formula.verb)),
        demand_(demand_of(call)),
        problem_(make_problem(call)),
        network_(network_of(problem_)),
        progress_(options_.context.monitor),
        machine_room_(std::min(backend_.memory_bytes(), call.free_bytes)),
        memory_room_(std::min(machine_room_, options_.memory_limit)) {
    network_.objective = options_.optimize.minimize;
    shortfall_.temporary_bytes = problem_.temporary_bytes;
    if (!call.constants.empty() && !problem_.empty) {
      network_.constants.resize(call.inputs.size());
      for (const int operand : call.constants) network_.constants[operand] = true;
    }
  }

  Planned run() && {
    const Order order = search(options_.optimize, fitter(problem_).elements_in(room(0)));
    if (auto planned = plan_with_tables(order)) return std::move(*planned);
    const bool limited = room(0) < machine_room_;
    if (!limited && order.tree.leaves() > 2)
      refuse_plan(shortfall_, call_, backend_.memory_bytes());

    // Nothing from here on depends on the limits. So one is enough if the plan without it keeps it,
    // or if a refusal named it.
    Optimize untimed = options_.optimize;
    untimed.seconds = 0;
    const bool searched = order.tree.leaves() > 2 && !untimed.path && call_.folding == nullptr;
    const Order usual =
        searched ? search(untimed, fitter(problem_).elements_in(backend_.memory_bytes())) : order;
    if (usual.tree.merges() != order.tree.merges()) {
      if (auto planned = plan_order(usual, Aim::speed)) return std::move(*planned);
    }
    if (auto planned = plan_order(usual, Aim::least_memory)) return std::move(*planned);
    refuse_plan(shortfall_, call_, backend_.memory_bytes());
  }

 private:
  enum class Aim : std::uint8_t { speed, least_memory };

  /// The most bytes of workspace, beside those that the plan holds.
  std::size_t room(std::size_t held) const {
    if (call_.is_boundless) return unlimited / 2;
    return std::min(options_.workspace_limit, left_of(memory_room_, held));
  }

  Fitter fitter(const Problem& problem, Fitter::Demand demand = {}) {
    return {problem,          contracts_, std::move(demand), backend_,
            options_.context, progress_,  shortfall_};
  }

  Order search(const Optimize& optimize, double elements) const {
    Order order = search_order(network_, optimize, options_.context, elements);
    // Two merges have only one order.
    if (order.tree.leaves() > 3) order.tree = depth_first(order.tree);
    const bool is_free = !optimize.path && optimize.search == Search::automatic &&
                         optimize.seconds == 0 && optimize.minimize == Objective::time;
    if (is_free && chooses_cuts() && network_.is_plain() && !problem_.empty) {
      order.tree = fastest_rival(problem_, std::move(order.tree), elements, backend_);
    }
    return order;
  }

  /// Otherwise the cuts must not depend on this machine, since others may run some of the slices.
  bool chooses_cuts() const {
    return contracts_ && !call_.keeps_cuts && demand_.cuts.empty() && demand_.min_slices == 1;
  }

  std::size_t bytes_beside_tables() const {
    const std::size_t operands = call_.inputs.size();
    const std::size_t threads =
        std::min<std::size_t>(backend_.threads(), 1 + (operands / operands_per_thread));
    return (operands * bytes_per_operand) + (threads * bytes_per_thread);
  }

  std::size_t resident_bytes(const Planned& planned) const {
    // The heap that the tables are scattered over is a quarter larger.
    return (planned.footprint() / 4 * 5) + bytes_beside_tables();
  }

  bool keeps_limit(const Planned& planned) const {
    const std::size_t limit = options_.memory_limit;
    const std::size_t taken =
        planned.most_workspace() + planned.constant_bytes() + resident_bytes(planned);
    return taken <= limit || taken - limit <= limit / table_allowance;
  }

  std::optional<Planned> plan_with_tables(const Order& order) {
    const std::size_t limit = options_.memory_limit;
    std::optional<Planned> planned = plan_order(order, Aim::speed);
    if (!planned || limit == unlimited || call_.is_boundless || keeps_limit(*planned))
      return planned;
    // No plan would keep it.
    if (bytes_beside_tables() > limit / 2) return planned;
    const double seconds = planned->program.seconds();
    const std::vector<Cut> cuts = planned->cuts;
    std::size_t nearest_room = memory_room_;
    for (int round = 0; round < table_rounds; ++round) {
      // Smaller slices often have smaller tables, so the first step is a short one.
      const std::size_t least = limit / (round == 0 ? 2 : least_workspace_share);
      const std::size_t left = limit - std::min(resident_bytes(*planned), limit - least);
      if (left >= memory_room_) break;
      memory_room_ = left;
      planned.reset();  // Two sets of tables at once would make the peak.
      planned = plan_order(order, Aim::speed);
      if (!planned || (call_.keeps_cuts && planned->cuts != cuts)) break;
      const double slowed = planned->program.seconds();
      if (slowed > slowdown_to_keep_limit * seconds) break;
      if (keeps_limit(*planned)) return planned;
      if (slowed <= slowdown_to_near_limit * seconds) nearest_room = left;
    }
    if (std::exchange(memory_room_, nearest_room) == nearest_room) return planned;
    planned.reset();
    return plan_order(order, Aim::speed);
  }

  std::optional<Planned> plan_order(const Order& order, Aim aim) {
    std::optional<Planned> planned = network_.constants.empty()
                                         ? plan_tree(problem_, order.tree, order.sliced, 0, aim)
                                         : plan_folded(order, aim);
    if (!planned) return {};
    if (aim == Aim::least_memory) {
      const std::size_t held = planned->constant_bytes();
      shortfall_.constant_bytes = held;
      shortfall_.workspace = planned->most_workspace();
      if (shortfall_.workspace > room(held) || held > memory_room_) return {};
    }
    planned->path = options_.optimize.path ? *options_.optimize.path : path_of(order.tree);
    planned->cuts = cuts_of(planned->program.loop().pieces, call_.binding);
    return planned;
  }

  std::optional<Planned> plan_tree(const Problem& problem, const Tree& tree, const LabelSet& advice,
                                   std::size_t held, Aim aim) {
    Fitter fit = fitter(problem, demand_);
    std::optional<Fitted> fitted =
        aim == Aim::speed ? fit.fit(tree, advice, room(held)) : fit.leanest(tree);
    if (!fitted) return {};
    if (aim == Aim::speed && is_worth_cutting_for_caches(tree, fitted->program)) {
      if (auto cached = fit.fit_in_caches(tree, fitted->program)) fitted = std::move(cached);
    }
    return Planned{.program = std::move(fitted->program), .overhead = fitted->overhead};
  }

  /// That means planning once more, which a long program must earn.
  bool is_worth_cutting_for_caches(const Tree& tree, const Program& program) const {
    return chooses_cuts() && tree.leaves() > 2 &&
           (effort_of(call_) == 1 || program.seconds() > long_run_seconds);
  }

  std::optional<Planned> plan_folded(const Order& order, Aim aim) {
    const std::shared_ptr<const Folding> folding =
        call_.folding != nullptr ? call_.folding->shared_from_this()
                                 : fold_constants(problem_, order.tree, contracts_,
                                                  aim == Aim::speed ? memory_room_ / 2 : 0);
    // The folds are partial sums, so they also serve a call that asks for those.
    const bool serves = folding->dtype == problem_.dtype ||
                        call_.options.dtype == partial_dtype(folding->dtype, folding->precision);
    if (!serves || folding->precision != problem_.precision) {
      throw DTypeError(fmt::format(
          "the constants were taken in for {}, and cannot serve {}; make a new plan",
          name_of(folding->dtype),
          folding->dtype != problem_.dtype ? name_of(problem_.dtype) : "another precision"));
    }
    shortfall_.constant_bytes = folding->bytes;
    if (aim == Aim::speed && folding->bytes > memory_room_) return {};

    const Problem rest = remainder_of(problem_, *folding);
    Network network = network_of(rest);
    network.objective = network_.objective;
    std::optional<Planned> planned =
        plan_tree(rest, Tree(network, folding->merges), order.sliced, folding->bytes, aim);
    if (!planned) return {};
    planned->folding = folding;
    if (call_.folding != nullptr) return planned;

    planned->folders.reserve(folding->folds.size());
    std::vector<Index> extents;
    for (const Fold& fold : folding->folds) {
      const Problem part = problem_of(problem_, fold, extents);
      const Network branch = network_of(part);
      const Tree tree(branch, fold.merges);
      Fitter fit = fitter(part, {.at_any_cost = demand_.at_any_cost});
      std::optional<Fitted> fitted =
          aim == Aim::speed ? fit.fit(tree, {}, room(folding->bytes)) : fit.leanest(tree);
      if (!fitted) return {};
      planned->folders.push_back(std::move(fitted->program));
    }
    return planned;
  }

  const Call& call_;
  const Options& options_;
  const Backend& backend_;
  bool contracts_;
  Fitter::Demand demand_;
  Problem problem_;
  Network network_;
  Progress progress_;
  /// These two bound the workspace and the constants together.
  std::size_t machine_room_;
  std::size_t memory_room_;
  /// What the failed attempts needed.
  Shortfall shortfall_;
};

}  // namespace

std::size_t Planned::folding_workspace() const {
  std::size_t bytes = 0;
  for (const Program& folder : folders) bytes = std::max(bytes, folder.workspace_bytes());
  return bytes;
}

std::size_t Planned::footprint() const {
  std::size_t bytes = program.footprint() + (cuts.size() * sizeof(Cut));
  if (folding) bytes += folding->footprint();
  for (const Program& folder : folders) bytes += sizeof(Program) + folder.footprint();
  return bytes;
}

bool asks_for_slices(const Options& options) {
  return std::min(options.memory_limit, options.workspace_limit) != unlimited ||
         !options.optimize.cuts.empty() || options.optimize.min_slices > 1;
}

Planned plan_call(const Call& call, const Backend& backend) {
  if (call.inputs.size() <= 2) return Planner(call, backend).run();
  return Planner(call, *backend.within(surroundings_of(call))).run();
}

}  // namespace ricci
