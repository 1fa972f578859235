#include "plan/program.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/memory.hpp"
#include "core/rounding.hpp"
#include "plan/step_set.hpp"

namespace ricci {
namespace {

/// What starting and joining the lanes' threads takes.
constexpr double fork_seconds = 3e-6;

/// How many forms a task's step takes from slice to slice.
std::size_t variant_count(const PlacedStep& task) {
  const Motion& motion = task.motion;
  return std::size_t{1} << (motion.tails.size() + (motion.sums && task.step.addend ? 1 : 0));
}

/// The step of a task, as `Program::Variants` numbers them.
Step variant_of(const PlacedStep& task, std::size_t number) {
  SmallVector<Range> box;
  for (const Index extent : task.step.extents) box.push_back({0, extent});
  for (const Motion::Tail& tail : task.motion.tails) {
    if (number % 2 == 1) box[tail.label].end = tail.extent;
    number /= 2;
  }
  Step step = sub_range(task.step, box).step;
  if (number == 1) step.addend.reset();
  return step;
}

}  // namespace

Program::Program(Schedule schedule, const Arena& arena, const Backend& backend,
                 std::size_t scratch_limit, const Context& context, Progress& progress)
    : sections_(schedule.loop.epilogue() + 1),
      stages_(std::move(schedule.stages)),
      loop_(std::move(schedule.loop)),
      arena_bytes_(arena.bytes) {
  const auto locate = [&](Place& place) {
    if (!place.in_arena()) return;
    place.offset += static_cast<Index>(arena.offsets[place.index]);
  };
  const auto lanes = static_cast<std::size_t>(loop_.lanes.count);
  const std::unique_ptr<const Backend> alone = lanes > 1 ? backend.for_one_thread() : nullptr;
  const auto is_in_lane = [&](const PlacedStep& task) {
    return loop_.is_in_lanes(stages_[task.stage].section);
  };
  StepSet distinct;
  SmallVector<std::size_t> numbers;
  for (PlacedStep& task : schedule.tasks) {
    const bool in_lane = is_in_lane(task);
    for (std::size_t variant = 0; variant < variant_count(task); ++variant) {
      Step step = task.motion.empty() ? std::move(task.step) : variant_of(task, variant);
      numbers.push_back(distinct.add({std::move(step), in_lane ? alone.get() : &backend,
                                      in_lane ? scratch_limit : scratch_limit * lanes}));
    }
  }
  steps_ = distinct.prepare(backend.threads(), context, progress);

  std::size_t lane_scratch = 0;
  const std::size_t* number = numbers.begin();
  instructions_.reserve(schedule.tasks.size());
  for (PlacedStep& task : schedule.tasks) {
    const PreparedStep* const step = steps_[*number].get();
    std::unique_ptr<Variants> variants =
        task.motion.empty() ? nullptr : std::make_unique<Variants>();
    std::size_t& scratch = is_in_lane(task) ? lane_scratch : scratch_bytes_;
    for (const std::size_t* end = number + variant_count(task); number != end; ++number) {
      scratch = std::max(scratch, steps_[*number]->scratch_bytes());
      if (variants) variants->steps.push_back(steps_[*number].get());
    }
    if (variants) variants->motion = std::move(task.motion);
    std::ranges::for_each(task.arguments.inputs, locate);
    locate(task.arguments.output);

    Section& section = sections_[stages_[task.stage].section];
    if (section.end == 0) section.begin = instructions_.size();
    instructions_.push_back({step, std::move(task.arguments), step->seconds(), std::move(variants),
                             task.step.kind == StepKind::contract});
    section.end = instructions_.size();
    section.seconds += instructions_.back().seconds;
  }
  lane_scratch = round_up(lane_scratch, Allocator::alignment);
  lane_bytes_ = arena_bytes_ + lane_scratch;
  const std::size_t other_arenas = arena_bytes() - arena_bytes_;
  scratch_bytes_ = std::max(left_of(scratch_bytes_, other_arenas), lanes * lane_scratch);
  seconds_ = seconds({0, loop_.pieces.count()});
}

double Program::seconds(Range slices) const {
  const auto [lanes, split_sums] = loop_.lanes;
  const Range pieces = loop_.pieces_of(slices);
  const auto piece_count = static_cast<double>(pieces.end - pieces.begin);
  // What is dealt to the lanes at one time, how often, and the busiest lane's share of it.
  const double units = split_sums
                           ? static_cast<double>(std::min(loop_.terms(), slices.end - slices.begin))
                           : piece_count;
  const double deals = split_sums ? piece_count : 1;
  const double share = std::ceil(units / lanes) / units;

  double total = lanes > 1 ? deals * fork_seconds : 0;
  for (int section = 0; section <= loop_.epilogue(); ++section) {
    const double runs = loop_.runs(section, slices);
    const bool dealt = loop_.is_in_lanes(section) && section < loop_.blank();
    total += sections_[section].seconds * (dealt ? std::max(runs * share, deals) : runs);
  }
  return total;
}

double Program::contract_share() const {
  double all = 0;
  double contracting = 0;
  for (int section = 0; section <= loop_.epilogue(); ++section) {
    const double runs = loop_.runs(section, {0, loop_.pieces.count()});
    for (std::size_t i = sections_[section].begin; i < sections_[section].end; ++i) {
      all += runs * instructions_[i].seconds;
      if (instructions_[i].contracts) contracting += runs * instructions_[i].seconds;
    }
  }
  return all > 0 ? contracting / all : 0;
}

double Program::flops() const {
  double flops = 0;
  for (const Stage& stage : stages_) flops += stage.flops;
  return flops;
}

double Program::bytes_moved() const {
  double bytes = 0;
  for (const Stage& stage : stages_) bytes += stage.bytes;
  return bytes;
}

std::size_t Program::footprint() const {
  std::size_t bytes = (steps_.capacity() * sizeof(void*)) +
                      (instructions_.capacity() * sizeof(Instruction)) +
                      (stages_.capacity() * sizeof(Stage));
  for (const auto& step : steps_) bytes += step->footprint();
  for (const Instruction& instruction : instructions_) {
    if (!instruction.variants) continue;
    const auto& [motion, steps] = *instruction.variants;
    bytes += sizeof(Variants) + (motion.moves.capacity() * sizeof(Motion::Move)) +
             (motion.tails.capacity() * sizeof(Motion::Tail)) + (steps.capacity() * sizeof(void*));
  }
  for (const Stage& stage : stages_) {
    bytes += stage.result.size() * sizeof(int);
    for (const Stage::Source& source : stage.sources) bytes += source.labels.size() * sizeof(int);
  }
  return bytes;
}

}  // namespace ricci
