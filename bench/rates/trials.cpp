#include "trials.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <istream>
#include <ostream>
#include <random>

#include "cpu/cost.hpp"
#include "cpu/grid.hpp"
#include "cpu/prepare.hpp"
#include "cpu/rounding.hpp"
#include "cpu/search.hpp"

namespace ricci::bench {
namespace {

using cpu::real;

constexpr double max_tensor_bytes = 160 << 20;
constexpr double scratch_bytes = 40 << 20;
/// About ten milliseconds of arithmetic, or four times that for a heavy step.
constexpr double max_multiply_add_bytes = 5e9;

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  double uniform() { return static_cast<double>(engine_() >> 11U) * 0x1p-53; }
  Index below(Index count) { return static_cast<Index>(uniform() * real(count)); }
  double between(double low, double high) { return low * std::pow(high / low, uniform()); }

 private:
  std::mt19937_64 engine_;
};

/// The tensors that have a label: one bit each for A, B and D.
using Holders = SmallVector<unsigned, 24>;

double size_with(const Step& step, const Holders& holders, unsigned tensors) {
  auto size = real(size_of(step.dtype));
  for (std::size_t l = 0; l < holders.size(); ++l) {
    if ((holders[l] & tensors) != 0) size *= real(step.extents[l]);
  }
  return size;
}

Access random_layout(Random& random, const Step& step, const Holders& holders, unsigned tensor,
                     bool records) {
  std::vector<std::size_t> order(holders.size());
  for (std::size_t l = 0; l < order.size(); ++l) {
    order[l] = l;
    std::swap(order[l], order[random.below(static_cast<Index>(l) + 1)]);
  }
  if (records && random.below(4) != 0) std::iter_swap(std::ranges::find(order, 0), order.end() - 1);
  Access access{.dtype = step.dtype, .strides = SmallVector<Index>(holders.size())};
  // Now and then an input is every second element of a larger array.
  Index stride = size_of(step.dtype) * (tensor != 4 && random.below(8) == 0 ? 2 : 1);
  for (const std::size_t l : order) {
    if ((holders[l] & tensor) == 0) continue;
    access.strides[l] = stride;
    stride *= step.extents[l];
  }
  return access;
}

/// Memory that stays, filled with numbers that are ordinary in every dtype.
std::byte* tensor_memory(std::size_t bytes, std::size_t offset) {
  auto* words = static_cast<float*>(default_allocator().allocate(bytes + offset));
  std::fill_n(words, (bytes + offset) / sizeof(float), 1.25F);
  return reinterpret_cast<std::byte*>(words) + offset;
}

/// Trades rows and columns of the block for a longer sum, which single changes seldom do.
void deepen(Random& random, const cpu::Sides& sides, cpu::Schedule& schedule) {
  const double factor = random.between(1.3, 4);
  for (const cpu::Order* side : {&sides.sum, &sides.columns, &sides.rows}) {
    const double count = real(cpu::count_in(schedule.block, *side));
    for (const int l : *side) schedule.block[l] = 1;
    const double wanted = side == &sides.sum ? count * factor : std::max(16.0, count / factor);
    grow_block(schedule.block, sides.nest, *side, static_cast<Index>(wanted));
  }
}

std::vector<cpu::Schedule> draw_schedules(Random& random, const cpu::Nest& nest, int threads) {
  constexpr std::uint16_t best_count = 6;
  constexpr std::size_t total = 18;
  constexpr double worst_factor = 2.5;
  const cpu::Machine machine({}, threads);
  std::vector<cpu::Schedule> best;
  for (std::uint16_t place = 0; place < best_count; ++place) {
    const auto runner_up = static_cast<std::uint16_t>(place < 3 ? place : 3 + random.below(12));
    best.push_back(find_schedule(nest, {{.runner_up = runner_up}, threads}, scratch_bytes));
  }
  std::vector<cpu::Schedule> drawn;
  for (std::size_t attempt = 0; attempt < 10 * total && drawn.size() < total; ++attempt) {
    cpu::Schedule schedule =
        best[attempt < best_count ? attempt : random.below(1 + random.below(best_count))];
    const cpu::Nest oriented = schedule.swapped ? nest.swapped() : nest;
    const cpu::Sides sides(oriented, schedule.form, schedule.lead);
    if (attempt >= best_count) {
      for (Index changes = attempt % 2 == 0 ? 0 : 1 + random.below(3); changes > 0; --changes) {
        const Index l = random.below(std::ssize(nest.loops));
        const auto wanted = static_cast<Index>(real(schedule.block[l]) * random.between(0.12, 8));
        schedule.block[l] = cpu::fit_extent(nest.loops[l].extent, wanted + 1, size_of(nest.lane));
      }
      if (attempt % 2 == 0) deepen(random, sides, schedule);
      limit_ragged_loops(nest, schedule.block);
      estimate(schedule, sides, machine, scratch_bytes);
      if (random.below(4) == 0) {
        const bool fetch = schedule.prefetches == std::array<bool, 3>{};
        schedule.prefetches = {fetch && !nest.is_map, fetch,
                               fetch && (!schedule.streams || schedule.sweep > 1)};
        schedule.cycles = cycles_of(schedule, sides, machine);
      }
    }
    const bool known = std::ranges::count(drawn, schedule.cycles, &cpu::Schedule::cycles) > 0;
    if (!known && schedule.cycles < worst_factor * best[0].cycles &&
        schedule.scratch_bytes <= scratch_bytes) {
      drawn.push_back(schedule);
    }
  }
  return drawn;
}

/// Passes each field of a schedule, as a number, through `exchange`.
template <class Exchange>
void exchange_fields(cpu::Schedule& s, Exchange exchange) {
  const auto all = [&](auto&... fields) {
    ((fields = static_cast<std::remove_reference_t<decltype(fields)>>(
          exchange(static_cast<Index>(fields)))),
     ...);
  };
  std::size_t loops = s.block.size();
  all(s.form, s.swapped, s.lead, s.packs[0], s.packs[1], s.stage, s.streams, s.prefetches[0],
      s.prefetches[1], s.prefetches[2], s.sweep, s.span, s.parts, s.workers, loops);
  s.block.resize(loops);
  for (Index& extent : s.block) all(extent);
}

}  // namespace

Step random_step(std::uint64_t seed) {
  using enum DType;
  constexpr std::array dtypes = {float64, float64, float64,   float64,   float32,
                                 float32, float32, complex64, complex128};
  constexpr std::array<unsigned, 10> kinds = {3, 3, 3, 5, 5, 5, 6, 6, 6, 7};
  Random random(seed);
  Step step;
  step.kind = random.below(12) == 0 ? StepKind::map : StepKind::contract;
  step.dtype = dtypes[random.below(dtypes.size())];
  Holders holders(static_cast<std::size_t>(random.between(2, 14)));
  // Every side of a heavy step is long.
  const bool heavy = seed % 6 == 2;
  if (heavy) holders.resize(3 + random.below(4));
  // Or one long label counts records, such as points or small matrices.
  const bool records = !heavy && seed % 7 == 3;
  if (records) holders.resize(2 + random.below(3));
  std::vector<double> appetites;
  for (std::size_t l = 0; l < holders.size(); ++l) {
    holders[l] = holders.size() > 2 && l < 3 && seed % 2 == 0 ? kinds[3 * l]
                                                              : kinds[random.below(kinds.size())];
    if (heavy) holders[l] = kinds[3 * (l % 3)];
    if (records && l == 0) holders[l] = random.below(3) == 0 ? 5 : 7;
    if (step.kind == StepKind::map)
      holders[l] = l == (records ? 1 : 0) || random.below(3) == 0 ? 1 : 5;
    step.extents.push_back(2);
    step.summed.push_back((holders[l] & 4U) == 0);
    appetites.push_back(random.between(seed % 4 == 0 || heavy ? 0.7 : 0.1, 1));
    if (!records) continue;
    step.extents[l] = static_cast<Index>(random.between(2, 20));
    appetites[l] = l == 0 ? 1 : -1;
  }
  const double limit =
      std::max(random.between(3e4, max_tensor_bytes), random.between(3e4, max_tensor_bytes));
  for (bool room = true; room;) {
    const Index l = random.below(std::ssize(holders));
    if (random.uniform() > appetites[l]) continue;
    const Index before =
        std::exchange(step.extents[l], step.extents[l] + 1 + (step.extents[l] / 5));
    const double largest = std::max(
        {size_with(step, holders, 1), size_with(step, holders, 2), size_with(step, holders, 4)});
    room = largest <= (heavy ? max_tensor_bytes : limit) &&
           size_with(step, holders, 7) * cpu::parts_of(step.dtype) <=
               (heavy ? 4 : 1) * max_multiply_add_bytes;
    if (!room) step.extents[l] = before;
  }
  for (Index& extent : step.extents) {
    if (extent > 8 && seed % 3 == 0) extent = extent / 8 * 8;
    if (seed % 5 == 1)
      extent = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(extent)));
  }
  step.inputs = {random_layout(random, step, holders, 1, records)};
  if (step.kind == StepKind::contract)
    step.inputs.push_back(random_layout(random, step, holders, 2, records));
  step.output = random_layout(random, step, holders, 4, records);
  return step;
}

Trial run_trial(std::uint64_t seed, int threads) {
  constexpr auto bytes = static_cast<std::size_t>(max_tensor_bytes);
  // The inputs are aligned as malloc leaves them, and the result as Ricci does.
  static const std::array<const std::byte*, 2> inputs = {tensor_memory(2 * bytes, 16),
                                                         tensor_memory(2 * bytes, 12848)};
  static const StepData data{
      .inputs = inputs, .output = tensor_memory(bytes, 1024), .scratch = tensor_memory(bytes, 0)};

  Random random(~seed);
  const cpu::Nest nest(random_step(seed));
  Trial trial{.seed = seed,
              .threads = threads,
              .schedules = draw_schedules(random, nest, threads),
              .seconds = {}};
  std::vector<std::unique_ptr<const PreparedStep>> steps;
  steps.reserve(trial.schedules.size());
  for (const cpu::Schedule& schedule : trial.schedules) {
    steps.push_back(prepare_schedule(nest, schedule, {{}, threads}, scratch_bytes));
  }
  // The schedules take turns, so that they share whatever else the machine is doing.
  const auto runs = static_cast<int>(std::clamp(1e-3 / steps[0]->seconds(), 1.0, 30.0));
  trial.seconds.assign(steps.size(), 1e9);
  Progress progress(nullptr);
  for (int round = 0; round < (steps[0]->seconds() > 0.01 ? 2 : 3); ++round) {
    for (std::size_t i = 0; i < steps.size() * runs; ++i) {
      const auto start = std::chrono::steady_clock::now();
      steps[i / runs]->run(data, {}, progress);
      const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
      trial.seconds[i / runs] = std::min(trial.seconds[i / runs], took.count());
    }
  }
  return trial;
}

std::ostream& operator<<(std::ostream& stream, const Trial& trial) {
  stream << trial.seed << ' ' << trial.threads << ' ' << trial.schedules.size();
  for (std::size_t i = 0; i < trial.schedules.size(); ++i) {
    stream << "  " << trial.seconds[i];
    cpu::Schedule schedule = trial.schedules[i];
    exchange_fields(schedule, [&](Index value) {
      stream << ' ' << value;
      return value;
    });
  }
  return stream << '\n';
}

std::istream& operator>>(std::istream& stream, Trial& trial) {
  std::size_t count = 0;
  stream >> trial.seed >> trial.threads >> count;
  trial.schedules.resize(count);
  trial.seconds.resize(count);
  for (std::size_t i = 0; i < count; ++i) {
    stream >> trial.seconds[i];
    exchange_fields(trial.schedules[i], [&](Index value) {
      stream >> value;
      return value;
    });
  }
  return stream;
}

}  // namespace ricci::bench
