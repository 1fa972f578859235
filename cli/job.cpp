#include "job.hpp"

#include <cstddef>
#include <span>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include <ricci/core/error.hpp>
#include <ricci/notation/assignment.hpp>
#include <ricci/verbs/erased.hpp>

namespace ricci::cli {
namespace {

void check_usage(const Job& job) {
  if (job.reducer.has_value() != (job.verb == Verb::reduce)) {
    throw UsageError("reduce needs --reduction NAME, which no other verb takes");
  }
  if (job.verb != Verb::map && (job.join || !job.unaries.empty() || !job.scales.empty())) {
    throw UsageError("only map takes --unary, --scale and --join");
  }
}

template <class T>
T entry(const std::vector<T>& list, std::string_view option, const Job& job, std::size_t operand,
        T otherwise) {
  if (list.size() <= 1) return list.empty() ? otherwise : list[0];
  if (list.size() == job.operands.size()) return list[operand];
  throw UsageError(fmt::format("{} has {} entries, but needs one, or one for each operand", option,
                               list.size()));
}

std::vector<Transform> transforms_of(const Job& job) {
  std::vector<Transform> transforms;
  if (job.verb != Verb::map) return transforms;
  for (std::size_t i = 0; i < job.operands.size(); ++i) {
    transforms.push_back({entry(job.unaries, "--unary", job, i, Unary::identity),
                          entry(job.scales, "--scale", job, i, Scalar(1))});
  }
  return transforms;
}

/// Whether the job may turn out to compute nothing. Only its plan shows the reducers of `einops`.
bool may_only_move(const Job& job) {
  return (job.verb == Verb::rearrange || job.verb == Verb::repeat || job.verb == Verb::einops) &&
         job.operands.size() == 1 && !job.c && !job.options.dtype && job.options.alpha.is_one();
}

/// The result lives in its file, so the limit is shared by the copies and the workspace only.
Plan plan_within_limit(const Formula& formula, std::span<const Operand> inputs,
                       const Layout* output, Options options, std::size_t copied_bytes) {
  if (options.memory_limit == unlimited) return {formula, inputs, output, options};
  if (copied_bytes > options.memory_limit) {
    throw Error(
        fmt::format("copying the byte-swapped files takes {} bytes, but --memory-limit is {}",
                    copied_bytes, options.memory_limit));
  }
  const std::size_t room = std::exchange(options.memory_limit, unlimited) - copied_bytes;
  // Once a plan without the limit is made, only the limit can be to blame for a refusal.
  Plan fastest(formula, inputs, output, options);
  if (fastest.workspace_bytes() <= room) return fastest;
  options.workspace_limit = room;
  try {
    return {formula, inputs, output, options};
  } catch (const Error& refusal) {
    throw Error(fmt::format("--memory-limit is too low: {}", refusal.what()));
  }
}

}  // namespace

PlannedJob plan_job(const Job& job, const Describe& describe) {
  check_usage(job);
  const std::vector<Transform> transforms = transforms_of(job);
  std::vector<AxisSize> sizes;
  sizes.reserve(job.sizes.size());
  for (const auto& [name, extent] : job.sizes) sizes.push_back({name, extent});
  const Formula formula{.pattern = job.pattern,
                        .verb = job.verb,
                        .sizes = sizes,
                        .reducer = job.reducer.value_or(Reducer::sum),
                        .transforms = transforms,
                        .join = job.join.value_or(Join::add)};

  const NpyElements accepted = may_only_move(job) ? NpyElements::fixed_size : NpyElements::numbers;
  std::optional<NpyOpaqueType> opaque;
  std::size_t copied_bytes = 0;
  const auto operand_for = [&](const std::string& argument) {
    const NpyHeader header = describe(argument, accepted);
    opaque = header.opaque;
    const Layout& layout = header.layout;
    if (header.byte_swapped) copied_bytes += contiguous_bytes(layout.dtype, layout.extents);
    return Operand{nullptr, layout};
  };
  const bool assigns = job.verb == Verb::contract && notation::read_assignment(job.pattern).present;
  const auto paths = std::span(job.operands).subspan(assigns ? 1 : 0);
  std::vector<Operand> inputs;
  inputs.reserve(paths.size());
  for (const std::string& path : paths) inputs.push_back(operand_for(path));

  Options options = job.options;
  options.opaque = opaque.has_value();
  std::optional<std::string> c = job.c;
  if (c) options.c = operand_for(*c);
  std::optional<Layout> output;
  if (assigns) {
    erased::apply_assignment(job.pattern, inputs, options);
    const Layout destination = describe(job.operands[0], accepted).layout;
    output = contiguous_layout(destination.dtype, destination.extents);
    if (!options.beta.is_zero()) options.c = operand_for(c.emplace(job.operands[0]));
  }

  std::vector<Source> sources;
  sources.reserve(paths.size());
  for (std::size_t i = 0; i < paths.size(); ++i) sources.push_back({paths[i], inputs[i].conjugate});
  return {plan_within_limit(formula, inputs, output ? &*output : nullptr, options, copied_bytes),
          std::move(sources), std::move(c), std::move(opaque)};
}

}  // namespace ricci::cli
