#include "cpu/backend.hpp"

#include <algorithm>
#include <cmath>

#include "cpu/contract.hpp"
#include "cpu/permute.hpp"
#include "cpu/rounding.hpp"
#include "cpu/search.hpp"
#include "cpu/split_sum.hpp"
#include "cpu/tiny.hpp"

namespace ricci::cpu {
namespace {

/// No vector schedule is faster than this, so a cheaper tiny step needs no search.
constexpr double min_schedule_cycles = 350;

class EmptyStep final : public PreparedStep {
 public:
  std::size_t scratch_bytes() const override { return 0; }
  std::size_t footprint() const override { return sizeof(*this); }
  double seconds() const override { return 0; }
  std::string describe() const override { return "empty"; }
  void run(const StepData& /*data*/, const Context& /*context*/,
           Progress& /*progress*/) const override {}
};

bool has_empty_output(const Step& step) {
  for (std::size_t label = 0; label < step.extents.size(); ++label) {
    if (step.extents[label] == 0 && !step.summed[label]) return true;
  }
  return false;
}

std::unique_ptr<const PreparedStep> prepare_nest(const Nest& nest, const Machine& machine,
                                                 double scratch_limit) {
  const Strategy forced = machine.tuning.strategy;
  const double tiny = tiny_cycles(nest);
  const bool free = forced == Strategy::automatic && machine.tuning.sum_parts == 0;
  if (forced == Strategy::tiny ? std::isfinite(tiny) : free && tiny <= min_schedule_cycles) {
    return prepare_tiny(nest);
  }
  const Schedule schedule = find_schedule(nest, machine, scratch_limit, true);
  if ((free && tiny <= schedule.cycles) ||
      (std::isfinite(tiny) && schedule.scratch_bytes > scratch_limit)) {
    return prepare_tiny(nest);
  }
  const Nest oriented = schedule.swapped ? nest.swapped() : nest;
  if (schedule.parts == 1) return prepare_contract(oriented, schedule, machine, 0);

  const SplitSum split(oriented, schedule.parts);
  Machine plain = machine;
  plain.tuning = {};
  const double left = scratch_limit - real(split.parts * split.part_stride);
  return prepare_split_sum(split,
                           prepare_contract(split.partial, schedule, machine, split.part_stride),
                           prepare_nest(split.combine, plain, left));
}

class CpuBackend final : public Backend {
 public:
  CpuBackend(const Tuning& tuning, int threads) : machine_(tuning, threads) {}

  double price(const Step& step) const override {
    if (has_empty_output(step)) return 0;
    const Nest nest(step);
    double cycles = tiny_cycles(nest);
    if (cycles > min_schedule_cycles) {
      cycles = std::min(cycles, find_schedule(nest, machine_, 32 << 20, false).cycles);
    }
    return cycles * seconds_per_cycle;
  }

  std::unique_ptr<const PreparedStep> prepare(const Step& step,
                                              std::size_t scratch_limit) const override {
    if (has_empty_output(step)) return std::make_unique<EmptyStep>();
    const Nest nest(step);
    const auto limit = static_cast<double>(scratch_limit);
    auto general = prepare_nest(nest, machine_, limit);
    if (!nest.is_map || std::ranges::any_of(nest.loops, &Loop::summed)) return general;
    return prepare_permute(nest, machine_, limit, std::move(general));
  }

 private:
  Machine machine_;
};

}  // namespace

std::unique_ptr<const Backend> make_backend(const Tuning& tuning, int threads) {
  return std::make_unique<CpuBackend>(tuning, threads);
}

}  // namespace ricci::cpu
