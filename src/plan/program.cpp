#include "plan/program.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "core/check_in.hpp"
#include "core/hash.hpp"
#include "core/memory.hpp"

namespace ricci {
namespace {

/// What starting and joining the lanes' threads takes.
constexpr double fork_seconds = 3e-6;

struct StepHash {
  std::size_t operator()(const Step& step) const {
    std::uint64_t hash = 0;
    const auto add = [&](std::span<const Index> values) {
      for (const Index value : values) hash = mix(hash, static_cast<std::uint64_t>(value));
    };
    add(step.extents);
    for (const Access& input : step.inputs) add(input.strides);
    return hash;
  }
};

/// The step of a task, as `Program::Variants` numbers them.
Step variant_of(const Task& task, std::size_t number) {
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
                 std::size_t scratch_limit, Progress* progress)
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
  std::size_t lane_scratch = 0;
  // Pieces, chains and lattices repeat a few steps. Those in the lanes are the second.
  std::array<std::unordered_map<Step, const PreparedStep*, StepHash>, 2> prepared;
  const auto prepare = [&](Step step, bool in_lane) {
    const auto [entry, is_new] = prepared[in_lane ? 1 : 0].try_emplace(std::move(step));
    if (!is_new) return entry->second;
    if (progress != nullptr) check_in(*progress);
    steps_.push_back(in_lane ? alone->prepare(entry->first, scratch_limit)
                             : backend.prepare(entry->first, scratch_limit * lanes));
    std::size_t& scratch = in_lane ? lane_scratch : scratch_bytes_;
    scratch = std::max(scratch, steps_.back()->scratch_bytes());
    return entry->second = steps_.back().get();
  };

  instructions_.reserve(schedule.tasks.size());
  for (Task& task : schedule.tasks) {
    const bool in_lane = loop_.is_in_lanes(stages_[task.stage].section);
    std::unique_ptr<Variants> variants;
    if (!task.motion.empty()) {
      variants = std::make_unique<Variants>();
      const std::size_t bits =
          task.motion.tails.size() + (task.motion.sums && task.step.addend ? 1 : 0);
      for (std::size_t number = 0; number < std::size_t{1} << bits; ++number) {
        variants->steps.push_back(prepare(variant_of(task, number), in_lane));
      }
      variants->motion = std::move(task.motion);
    }
    const PreparedStep* step =
        variants ? variants->steps[0] : prepare(std::move(task.step), in_lane);
    std::ranges::for_each(task.arguments.inputs, locate);
    locate(task.arguments.output);

    Section& section = sections_[stages_[task.stage].section];
    if (section.end == 0) section.begin = instructions_.size();
    instructions_.push_back(
        {step, std::move(task.arguments), step->seconds(), std::move(variants)});
    section.end = instructions_.size();
    section.seconds += instructions_.back().seconds;
  }
  lane_scratch = round_up(lane_scratch, Allocator::alignment);
  lane_bytes_ = arena_bytes_ + lane_scratch;
  const std::size_t other_arenas = arena_bytes() - arena_bytes_;
  scratch_bytes_ =
      std::max(scratch_bytes_ - std::min(scratch_bytes_, other_arenas), lanes * lane_scratch);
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
