#include "plan/program.hpp"

#include <algorithm>
#include <utility>

#include <ricci/core/error.hpp>

#include "core/check_in.hpp"
#include "core/memory.hpp"

namespace ricci {
namespace {

/// Pieces, and the links of a chain, repeat a few steps. A step shares the prepared form of an
/// equal one among this many before it.
constexpr std::size_t sharing_window = 16;

constexpr Scalar zero = 0;
constexpr Scalar one = 1;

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

/// The state of one run.
class Program::Run final : public SliceLoop::Body {
 public:
  /// `seconds` is the estimate of all that will be run.
  Run(const Program& program, const RunData& data, const Context& context, double seconds)
      : program_(program),
        data_(data),
        context_(context),
        arena_(program.workspace_bytes() > 0 ? align_up(data.workspace, Allocator::alignment)
                                             : nullptr),
        progress_(context.monitor),
        seconds_(seconds) {}

  bool run(int section, const SliceLoop::Position& position) override {
    const auto [begin, end, seconds] = program_.sections_[section];
    const bool counts = section != program_.loop_.blank();
    for (std::size_t i = begin; i < end && !cancelled(); ++i) {
      const Instruction& instruction = program_.instructions_[i];
      announce(counts ? instruction.seconds : 0);
      if (instruction.variants) {
        run_variant(instruction, position);
      } else {
        run_step(*instruction.step, instruction.arguments);
      }
    }
    return !cancelled();
  }

  void run_unsliced() {
    for (const Instruction& instruction : program_.instructions_) {
      announce(instruction.seconds);
      if (cancelled()) return;
      run_step(*instruction.step, instruction.arguments);
    }
  }

  bool cancelled() const { return progress_.cancelled(); }

 private:
  void announce(double seconds) {
    if (!progress_.is_watched()) return;
    const double share = std::min(seconds_ > 0 ? seconds / seconds_ : 0, 1 - done_);
    progress_.enter(done_, share);
    if (std::exchange(started_, true)) progress_.report(0);
    done_ = std::min(done_ + share, 1.0);
  }

  std::byte* writable(const Place& place) const {
    const bool in_arena = place.base == Place::Base::buffer;
    return (in_arena ? arena_ : static_cast<std::byte*>(data_.output)) + place.offset;
  }

  const std::byte* readable(const Place& place) const {
    switch (place.base) {
      case Place::Base::none: return nullptr;
      case Place::Base::input:
        return static_cast<const std::byte*>(data_.inputs[place.index].data) + place.offset;
      case Place::Base::constants: return data_.constants + place.offset;
      case Place::Base::addend: return static_cast<const std::byte*>(data_.addend) + place.offset;
      case Place::Base::output:
      case Place::Base::buffer: break;
    }
    return writable(place);
  }

  const Scalar& value_of(Beta beta) const {
    if (beta == Beta::callers) return data_.beta;
    return beta == Beta::one ? one : zero;
  }

  void run_step(const PreparedStep& step, const Arguments& arguments) {
    SmallVector<const std::byte*, 4> inputs;
    for (const Place& input : arguments.inputs) inputs.push_back(readable(input));
    step.run({.inputs = inputs,
              .output = writable(arguments.output),
              .addend = readable(arguments.addend),
              .alpha = arguments.scaled ? data_.alpha : one,
              .beta = value_of(arguments.beta),
              .scales = data_.scales,
              .scratch = arena_ + program_.arena_bytes_},
             context_, progress_);
  }

  void run_variant(const Instruction& instruction, const SliceLoop::Position& position) {
    using Move = Motion::Move;
    const auto& [motion, steps] = *instruction.variants;
    Arguments arguments = instruction.arguments;
    for (const auto [address, cut, bytes] : motion.moves) {
      Place& result = address == Move::output ? arguments.output : arguments.addend;
      Place& place = address >= Move::inputs ? arguments.inputs[address - Move::inputs] : result;
      place.offset += position.pieces[cut] * bytes;
    }
    std::size_t number = 0;
    std::size_t bit = 1;
    for (const Motion::Tail& tail : motion.tails) {
      const Index last = program_.loop_.pieces.cuts()[tail.cut].count() - 1;
      if (position.pieces[tail.cut] == last) number += bit;
      bit *= 2;
    }
    if (motion.sums && position.continues) {
      arguments.addend = {};
      arguments.beta = Beta::one;
      if (steps.size() > bit) number += bit;
    }
    run_step(*steps[number], arguments);
  }

  const Program& program_;
  const RunData& data_;
  const Context& context_;
  std::byte* arena_;
  Progress progress_;
  double seconds_;
  double done_ = 0;
  bool started_ = false;
};

Program::Program(Schedule schedule, const Arena& arena, const Backend& backend,
                 std::size_t scratch_limit, Progress* progress)
    : sections_(schedule.loop.epilogue() + 1),
      stages_(std::move(schedule.stages)),
      loop_(std::move(schedule.loop)),
      arena_bytes_(arena.bytes) {
  const auto locate = [&](Place& place) {
    if (place.base != Place::Base::buffer) return;
    place.offset += static_cast<Index>(arena.offsets[place.index]);
  };
  std::vector<Step> prepared;
  prepared.reserve(schedule.tasks.size());
  const auto prepare = [&](Step step) {
    const std::size_t now = prepared.size();
    for (std::size_t earlier = now - std::min(now, sharing_window); earlier < now; ++earlier) {
      if (prepared[earlier] == step) return steps_[earlier].get();
    }
    if (progress != nullptr) check_in(*progress);
    const PreparedStep* made = steps_.emplace_back(backend.prepare(step, scratch_limit)).get();
    scratch_bytes_ = std::max(scratch_bytes_, made->scratch_bytes());
    prepared.push_back(std::move(step));
    return made;
  };

  instructions_.reserve(schedule.tasks.size());
  for (Task& task : schedule.tasks) {
    std::unique_ptr<Variants> variants;
    if (!task.motion.empty()) {
      variants = std::make_unique<Variants>();
      const std::size_t bits =
          task.motion.tails.size() + (task.motion.sums && task.step.addend ? 1 : 0);
      for (std::size_t number = 0; number < std::size_t{1} << bits; ++number) {
        variants->steps.push_back(prepare(variant_of(task, number)));
      }
      variants->motion = std::move(task.motion);
    }
    const PreparedStep* step = variants ? variants->steps[0] : prepare(std::move(task.step));
    std::ranges::for_each(task.arguments.inputs, locate);
    locate(task.arguments.output);

    Section& section = sections_[stages_[task.stage].section];
    if (section.end == 0) section.begin = instructions_.size();
    instructions_.push_back(
        {step, std::move(task.arguments), step->seconds(), std::move(variants)});
    section.end = instructions_.size();
    section.seconds += instructions_.back().seconds;
  }
  seconds_ = seconds({0, loop_.pieces.count()});
}

double Program::seconds(Range slices) const {
  double total = 0;
  for (int section = 0; section <= loop_.epilogue(); ++section) {
    total += sections_[section].seconds * loop_.runs(section, slices);
  }
  return total;
}

void Program::run(const RunData& data, const Context& context) const {
  Run run(*this, data, context, data.slices ? seconds(*data.slices) : seconds_);
  if (loop_.depth() == 0) {
    run.run_unsliced();
  } else {
    const Section& blank = sections_[loop_.blank()];
    const bool blanks =
        blank.end > 0 && (!data.beta.is_one() ||
                          instructions_[blank.begin].arguments.addend.base != Place::Base::none);
    loop_.walk(data.slices.value_or(Range{0, loop_.pieces.count()}), blanks, run);
  }
  if (run.cancelled()) throw Interrupted();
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
