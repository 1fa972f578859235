#include "runtime/shared_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include <ricci/core/error.hpp>
#include <ricci/core/refusal.hpp>

#include "core/free_memory.hpp"
#include "cpu/backend.hpp"
#include "device/registry.hpp"
#include "notation/binding.hpp"
#include "plan/view.hpp"
#include "runtime/constants.hpp"
#include "runtime/opaque.hpp"
#include "runtime/run_checks.hpp"

namespace ricci::detail {
namespace {

/// Planning a network may leave this much on the heap, free but resident. It is given back if a
/// memory limit has no room for it, unless the plan is too small for pages to matter.
constexpr std::size_t planning_heap = 32 * mebibyte;
constexpr std::size_t few_pages = 256 * kibibyte;

std::unique_ptr<const Backend> choose_backend(const Request& request, Device device) {
  if (device.is_cpu() && !request.options.extra_devices.empty()) {
    throw Error("extra_devices share the work of a GPU, but the call runs on the host");
  }
  for (const Device extra : request.options.extra_devices) device::driver_of(extra);
  return backend_of(device, request.options.tuning, request.threads);
}

template <Named Enum>
void check_known(Enum value, std::string_view what) {
  if (static_cast<std::size_t>(value) < names_of<Enum>.size()) return;
  throw Error(fmt::format("{} is no valid {}", static_cast<int>(value), what));
}

}  // namespace

std::unique_ptr<const Backend> backend_of(Device device, const Tuning& tuning, int threads) {
  if (device.is_cpu()) return cpu::make_backend(tuning, threads);
  return device::driver_of(device).backend(tuning);
}

void check_verb(Verb verb) { check_known(verb, "verb"); }

Signature checked_signature(const Request& request) {
  const Formula& formula = request.formula;
  check_known(formula.reducer, "reducer");
  check_known(formula.join, "join");
  for (const Transform& transform : formula.transforms) check_known(transform.unary, "unary");
  const std::size_t operands = request.inputs.size();
  if (formula.verb != Verb::map) {
    if (!formula.transforms.empty()) throw Error("only map takes unaries and scales");
  } else if (operands > max_map_operands) {
    throw Error(
        fmt::format("{} operands were given, but the most is {}", operands, max_map_operands));
  } else if (!formula.transforms.empty() && formula.transforms.size() != operands) {
    throw Error(fmt::format("{} transforms were given for {} operands", formula.transforms.size(),
                            operands));
  }
  check_dtype_and_precision(request.options);
  Signature signature(request);
  if (request.options.opaque) check_opaque(request.inputs, request.output, request.options);
  return signature;
}

AxisValues result_extents(const Binding& binding) {
  AxisValues extents;
  for (const Binding::Axis& axis : binding.output) {
    Index extent = 1;
    for (const int label : axis) extent *= binding.extents[label];
    extents.push_back(extent);
  }
  return extents;
}

Layout result_layout(const Request& request, const Binding& binding, DType dtype) {
  if (request.output == nullptr) return contiguous_layout(dtype, result_extents(binding));
  check_distinct_elements(*request.output);
  return *request.output;
}

Binding bind_request(const Request& request) {
  const Formula& formula = request.formula;
  if (request.options.opaque) return bind_opaque(formula, request.inputs, request.output);
  const std::optional<Operand>& c = request.options.c;
  return ricci::bind(formula, request.inputs, request.output, c ? &c->layout : nullptr);
}

namespace {

SharedPlan plan_bound(const Request& request, Signature signature, Binding binding) {
  const std::unique_ptr<const Backend> backend = choose_backend(request, signature.settings.device);
  const Passes passes =
      find_passes(request.formula, binding, request.inputs, request.output, request.options);
  const Layout result = result_layout(request, binding, passes.dtype);
  const PlannedLayout output(result, false, {Role::Kind::output});
  const auto result_bytes =
      static_cast<std::size_t>(request.output == nullptr ? output.range().end : 0);

  std::vector<int> constants = checked_constants(request.constants, request.inputs.size());
  std::vector<int> variables;
  for (int i = 0; !constants.empty() && i < std::ssize(request.inputs); ++i) {
    if (!std::ranges::binary_search(constants, i)) variables.push_back(i);
  }

  const Call call{.formula = request.formula,
                  .binding = binding,
                  .inputs = request.inputs,
                  .output = result,
                  .passes = passes,
                  .may_alias = request.may_alias && !request.only_tiled,
                  .options = request.options,
                  .constants = constants,
                  .folding = request.folding,
                  .free_bytes = request.free_bytes,
                  .keeps_cuts = request.keeps_cuts,
                  .is_boundless = request.only_tiled && passes.list.size() > 1};
  Planned planned = plan_call(call, *backend);
  const std::size_t own = planned.most_workspace() + planned.constant_bytes();
  if (request.inputs.size() > 2 && own >= few_pages &&
      own + planning_heap > request.options.memory_limit) {
    release_free_heap();
  }
  const std::optional<Operand>& c = request.options.c;
  return {.signature = std::move(signature),
          .dtype = passes.dtype,
          .scale_dtype = passes.list[0].dtype,
          .result = result,
          .output = output,
          .result_bytes = result_bytes,
          .own_bytes = own,
          .addend_like_output = c && output.matches(c->layout),
          .view = view_layout(call),
          .repeats = has_repeats(binding),
          .names = std::move(binding.names),
          .constants = std::move(constants),
          .variables = std::move(variables),
          .planned = std::move(planned)};
}

}  // namespace

Optimize SharedPlan::choices() const {
  Optimize optimize = planned.path;
  optimize.search = signature.optimize.search;
  optimize.minimize = signature.optimize.minimize;
  optimize.cuts = planned.cuts;
  return optimize;
}

std::size_t SharedPlan::footprint() const {
  std::size_t bytes = sizeof(*this) + signature.footprint() + planned.footprint() +
                      ((constants.size() + variables.size()) * sizeof(int)) +
                      footprint_of(planned.path) + (view ? sizeof(Layout) : 0);
  for (const std::string& name : names) bytes += sizeof(std::string) + name.size();
  return bytes;
}

std::shared_ptr<const SharedPlan> make_shared_plan(const Request& request) {
  const Formula& formula = request.formula;
  check_verb(formula.verb);
  const std::string_view name = request.name.empty() ? name_of(formula.verb) : request.name;
  Signature signature = on_behalf_of(name, [&] { return checked_signature(request); });
  Binding binding = bind_request(request);
  return on_behalf_of(name, [&] {
    return std::make_shared<const SharedPlan>(
        plan_bound(request, std::move(signature), std::move(binding)));
  });
}

}  // namespace ricci::detail
