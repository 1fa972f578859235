#include "trip.hpp"

#include <algorithm>
#include <map>

#include "crash_note.hpp"
#include "device/registry.hpp"
#include "device/resources.hpp"
#include "runtime/plan_cache.hpp"

namespace ricci::test {
namespace {

/// Copies of pages on the GPUs. Arrays that share pages share their copy.
class Placer {
 public:
  explicit Placer(const Trip& trip) : trip_(trip) {}

  Operand operand(const Array& array) {
    const auto [entry, is_new] = copies_.try_emplace(array.pages.get());
    Copy& copy = entry->second;
    const std::span<std::byte> pages = array.pages->bytes();
    if (is_new && trip_.place) copy.device = trip_.place(array);
    if (copy.device.is_cpu()) return array.operand();
    if (is_new) {
      device::Driver& driver = device::driver_of(copy.device);
      copy.memory = device::Memory(driver, pages.size(), nullptr, "an array");
      driver.copy(copy.memory.data(), pages.data(), pages.size(), nullptr);
      driver.synchronize_stream(nullptr);
    }
    return {copy.memory.data() + (array.data - pages.data()),
            array.layout,
            array.conjugate,
            nullptr,
            {copy.device}};
  }

  void bring_back(const Array& array) const {
    const Copy& copy = copies_.at(array.pages.get());
    if (copy.device.is_cpu()) return;
    device::Driver& driver = device::driver_of(copy.device);
    const std::span<std::byte> pages = array.pages->bytes();
    driver.copy(pages.data(), copy.memory.data(), pages.size(), nullptr);
    driver.synchronize_stream(nullptr);
  }

 private:
  struct Copy {
    Device device;
    device::Memory memory;
  };

  const Trip& trip_;
  std::map<const Pages*, Copy> copies_;
};

}  // namespace

Index Trip::tiles() const {
  Index count = 0;
  for (const tiling::Effort& effort : efforts) count += effort.tiles;
  return count;
}

Formula formula_of(const Case& call, const std::string& pattern) {
  return call.words ? call.words->formula() : Formula{pattern};
}

std::shared_ptr<const detail::SharedPlan> shared_plan_of(const Case& call) {
  Options options = call.options;
  options.device = options.device.value_or(Device::cuda());
  if (call.c) options.c = call.c->operand();
  const std::vector<Operand> inputs = call.host_operands();
  const std::string pattern = call.problem.pattern();
  return detail::plan_cache().get({formula_of(call, pattern),
                                   inputs,
                                   &call.output.layout,
                                   options,
                                   options.may_alias,
                                   threads_of(options.context),
                                   {},
                                   options.constants});
}

void run_in_tiles(const Case& call, Trip& trip) {
  const std::shared_ptr<const detail::SharedPlan> plan = shared_plan_of(call);
  const Context& context = call.options.context;
  Placer placer(trip);
  std::vector<Operand> all;
  std::vector<Operand> inputs;
  for (int i = 0; i < std::ssize(call.inputs); ++i) {
    all.push_back(placer.operand(call.inputs[i]));
    if (std::ranges::count(plan->constants, i) == 0) inputs.push_back(all.back());
  }
  const Operand c = call.c ? placer.operand(*call.c) : Operand();
  const Operand result = placer.operand(call.output);
  const Output output{const_cast<void*>(result.data), result.layout, result.residence};

  device::Memory constants;
  if (plan->planned.folding) {
    constants = device::Memory(device::driver_of(plan->signature.settings.device),
                               plan->planned.constant_bytes(), nullptr, "the constants");
    tiling::fold_constants(*plan, all, constants.data(), context);
  }
  std::vector<Scalar> scales(max_map_operands, 1);
  for (std::size_t i = 0; call.words && i < call.words->transforms.size(); ++i) {
    scales[i] = call.words->transforms[i].scale;
  }
  trip.efforts.clear();
  tiling::Run run{.plan = *plan,
                  .output = output,
                  .inputs = inputs,
                  .c = c.data,
                  .c_device = c.residence.device,
                  .alpha = call.options.alpha,
                  .beta = call.options.beta,
                  .scales = scales.data(),
                  .constants = constants.data(),
                  .extra_devices = call.options.extra_devices,
                  .efforts = &trip.efforts};
  trip.explanation = tiling::explain(run, context);
  const CrashNote note(trip.explanation);
  if (trip.slices.empty()) tiling::run(run, context);
  for (const Range slices : trip.slices) {
    run.slices = slices;
    tiling::run(run, context);
    run.beta = 1;
  }
  placer.bring_back(call.output);
}

testing::AssertionResult is_right_after(const Case& call, const std::function<void()>& run) {
  const std::string description =
      call.describe() + "  memory_limit " + std::to_string(call.options.memory_limit) + '\n';
  const CrashNote note(description);
  const Oracle oracle(call);
  const std::string before = surroundings_of(call.output);
  run();
  if (surroundings_of(call.output) != before) {
    return testing::AssertionFailure() << "the run wrote outside the output's elements\n"
                                       << description;
  }
  return oracle.accepts(call.output) << description;
}

testing::AssertionResult tiles_right(const Case& call, Trip& trip) {
  testing::AssertionResult result = is_right_after(call, [&] { run_in_tiles(call, trip); });
  return result << trip.explanation;
}

std::size_t bytes_in(const Array& array) {
  return count_of(array.layout.extents) * size_of(array.layout.dtype);
}

std::size_t bytes_in(const Case& call) {
  std::size_t bytes = bytes_in(call.output) + (call.c ? bytes_in(*call.c) : 0);
  for (const Array& input : call.inputs) bytes += bytes_in(input);
  return bytes;
}

Case product_case(Index rows, Index terms, Index columns, std::size_t limit, DType dtype) {
  Case call = plain_case(
      problem_of({"ij", "jk"}, "ik", {{'i', rows}, {'j', terms}, {'k', columns}}), dtype);
  call.options.memory_limit = limit;
  return call;
}

}  // namespace ricci::test
