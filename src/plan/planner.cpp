#include "plan/planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include <ricci/core/error.hpp>

#include "core/memory.hpp"
#include "plan/lower.hpp"
#include "plan/order/order.hpp"
#include "plan/order/path.hpp"

namespace ricci {
namespace {

// A contraction of two operands has no other workspace than these, which keeps it under 64 MiB.
constexpr std::size_t max_scratch = 40 * mebibyte;
constexpr std::size_t max_reduction_budget = 20 * mebibyte;

Network network_of(const Problem& problem) {
  const auto label_set = [](const Strided& tensor) {
    LabelSet labels = tensor.labels();
    std::ranges::sort(labels);
    return labels;
  };
  Network network{.extents = problem.extents, .inputs = {}, .output = label_set(problem.output)};
  network.inputs.reserve(problem.inputs.size());
  for (const Strided& input : problem.inputs) network.inputs.push_back(label_set(input));
  return network;
}

class Planner {
 public:
  Planner(const Call& call, const Backend& backend)
      : call_(call),
        options_(call.options),
        backend_(backend),
        problem_(make_problem(call)),
        network_(network_of(problem_)),
        room_(std::min({options_.workspace_limit, memory_room(), physical_memory()})) {}

  /// Tries the fastest plan, then ever more frugal ones.
  Planned run() && {
    const Tree fastest = order();
    if (auto planned = attempt(fastest, max_reduction_budget, Scratch::most))
      return std::move(*planned);
    const std::size_t budget = std::min(max_reduction_budget, room_ / 2);
    if (auto planned = attempt(fastest, budget, Scratch::spare)) return std::move(*planned);
    if (auto planned = squeeze(fastest)) return std::move(*planned);
    if (fastest.leaves() > 2) {
      network_.objective = Objective::size;
      if (auto planned = squeeze(order())) return std::move(*planned);
    }
    throw Error(refusal());
  }

 private:
  /// The plans with the most and the least scratch do not depend on the limits. So a limit is
  /// enough if the plan without one keeps it, or if a refusal named it.
  enum class Scratch : std::uint8_t { most, spare, least };

  std::optional<Planned> squeeze(const Tree& tree) {
    auto planned = attempt(tree, 0, Scratch::spare);
    return planned ? std::move(planned) : attempt(tree, 0, Scratch::least);
  }

  std::size_t memory_room() const {
    return options_.memory_limit - std::min(options_.memory_limit, call_.result_bytes);
  }

  Tree order() const {
    const Search search = options_.optimize.search;
    const std::optional<Path>& path = options_.optimize.path;
    Tree tree = path ? follow_path(network_, *path, search) : search_order(network_, search);
    if (tree.leaves() <= 3) return tree;  // Two merges have only one order.
    return depth_first(tree);
  }

  double largest_intermediate(const Tree& tree) const {
    if (problem_.empty || problem_.join) return 0;
    double size = 0;
    for (int node = tree.leaves(); node < tree.nodes() - 1; ++node) {
      size = std::max(size, tree.size(node));
    }
    return size * static_cast<double>(size_of(problem_.partial()));
  }

  std::optional<Planned> attempt(const Tree& tree, std::size_t reduction_budget, Scratch scratch) {
    const double largest = largest_intermediate(tree);
    if (largest > static_cast<double>(physical_memory())) {
      least_intermediate_ = std::min(least_intermediate_, largest);
      return {};
    }
    Schedule schedule = lower(problem_, tree, backend_, reduction_budget);
    const Arena arena = pack_arena(schedule.buffers);
    const std::size_t spare = room_ - std::min(room_, arena.bytes + Allocator::alignment);
    const std::size_t limit = scratch == Scratch::most ? max_scratch : std::min(max_scratch, spare);
    Program program(std::move(schedule), arena, backend_, scratch == Scratch::least ? 0 : limit);
    if (program.workspace_bytes() > room_ || call_.result_bytes > options_.memory_limit) {
      if (scratch != Scratch::spare)
        least_workspace_ = std::min(least_workspace_, program.workspace_bytes());
      return {};
    }
    return Planned{std::move(program),
                   options_.optimize.path ? *options_.optimize.path : path_of(tree)};
  }

  std::string refusal() const {
    const std::size_t needed = least_workspace_;
    if (needed == unlimited) {
      return fmt::format(
          "this contraction order needs an intermediate of {} bytes, but the machine has "
          "{} bytes of memory",
          least_intermediate_ < 0x1p63 ? fmt::format("{:.0f}", least_intermediate_) : "over 2^63",
          physical_memory());
    }
    if (needed > options_.workspace_limit) {
      return fmt::format("the plan needs {} bytes of workspace, but workspace_limit is {}", needed,
                         options_.workspace_limit);
    }
    if (needed + call_.result_bytes > options_.memory_limit) {
      return fmt::format(
          "the call needs {} bytes ({} of workspace and {} for the result), but "
          "memory_limit is {}",
          needed + call_.result_bytes, needed, call_.result_bytes, options_.memory_limit);
    }
    return fmt::format(
        "the plan needs {} bytes of workspace, but the machine has {} bytes of memory", needed,
        physical_memory());
  }

  const Call& call_;
  const Options& options_;
  const Backend& backend_;
  Problem problem_;
  Network network_;
  /// The most bytes of workspace.
  std::size_t room_;
  // The least that the failed attempts needed.
  std::size_t least_workspace_ = unlimited;
  double least_intermediate_ = std::numeric_limits<double>::infinity();
};

}  // namespace

Planned plan_call(const Call& call, const Backend& backend) { return Planner(call, backend).run(); }

}  // namespace ricci
