#include "plan/program.hpp"

#include <algorithm>
#include <utility>

#include <ricci/core/error.hpp>

#include "core/memory.hpp"

namespace ricci {
namespace {

/// Pieces, and the links of a chain, repeat a few steps. A task shares the prepared form of an
/// equal step among this many before it.
constexpr std::size_t sharing_window = 16;

constexpr Scalar zero = 0;
constexpr Scalar one = 1;

std::byte* writable(const Place& place, const RunData& data, std::byte* arena) {
  const bool in_arena = place.base == Place::Base::buffer;
  return (in_arena ? arena : static_cast<std::byte*>(data.output)) + place.offset;
}

const std::byte* readable(const Place& place, const RunData& data, std::byte* arena) {
  switch (place.base) {
    case Place::Base::none: return nullptr;
    case Place::Base::input:
      return static_cast<const std::byte*>(data.inputs[place.index].data) + place.offset;
    case Place::Base::addend: return static_cast<const std::byte*>(data.addend) + place.offset;
    case Place::Base::output:
    case Place::Base::buffer: break;
  }
  return writable(place, data, arena);
}

const Scalar& value_of(Beta beta, const RunData& data) {
  if (beta == Beta::callers) return data.beta;
  return beta == Beta::one ? one : zero;
}

}  // namespace

Program::Program(Schedule schedule, const Arena& arena, const Backend& backend,
                 std::size_t scratch_limit)
    : stages_(std::move(schedule.stages)), arena_bytes_(arena.bytes) {
  const auto locate = [&](Place& place) {
    if (place.base != Place::Base::buffer) return;
    place.offset += static_cast<Index>(arena.offsets[place.index]);
  };
  const auto prepare = [&](std::size_t now) {
    const Step& step = schedule.tasks[now].step;
    for (std::size_t earlier = now - std::min(now, sharing_window); earlier < now; ++earlier) {
      if (schedule.tasks[earlier].step == step) return instructions_[earlier].step;
    }
    return steps_.emplace_back(backend.prepare(step, scratch_limit)).get();
  };

  double seconds = 0;
  instructions_.reserve(schedule.tasks.size());
  for (Task& task : schedule.tasks) {
    const PreparedStep* step = prepare(instructions_.size());
    std::ranges::for_each(task.arguments.inputs, locate);
    locate(task.arguments.output);
    instructions_.push_back({step, std::move(task.arguments), step->seconds()});
    seconds += step->seconds();
    scratch_bytes_ = std::max(scratch_bytes_, step->scratch_bytes());
  }
  if (seconds > 0) {
    for (Instruction& instruction : instructions_) instruction.share /= seconds;
  }
}

void Program::run(const RunData& data, const Context& context) const {
  std::byte* const arena =
      workspace_bytes() > 0 ? align_up(data.workspace, Allocator::alignment) : nullptr;
  Progress progress(context.monitor);
  double done = 0;
  for (const auto& [step, arguments, share] : instructions_) {
    progress.enter(done, std::min(share, 1 - done));
    if (done > 0) progress.report(0);
    if (progress.cancelled()) break;
    done = std::min(done + share, 1.0);

    SmallVector<const std::byte*, 4> inputs;
    for (const Place& input : arguments.inputs) inputs.push_back(readable(input, data, arena));
    step->run({.inputs = inputs,
               .output = writable(arguments.output, data, arena),
               .addend = readable(arguments.addend, data, arena),
               .alpha = arguments.scaled ? data.alpha : one,
               .beta = value_of(arguments.beta, data),
               .scales = data.scales,
               .scratch = arena + arena_bytes_},
              context, progress);
  }
  if (progress.cancelled()) throw Interrupted();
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
  for (const Stage& stage : stages_) {
    bytes += stage.result.size() * sizeof(int);
    for (const Stage::Source& source : stage.sources) bytes += source.labels.size() * sizeof(int);
  }
  return bytes;
}

}  // namespace ricci
