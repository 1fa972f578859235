#include "plan/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include <ricci/core/error.hpp>

namespace ricci {
namespace {

double flops_of(const Step& step) {
  const bool complex = kind_of(step.dtype) == Kind::complex;
  if (step.kind == StepKind::contract) return (complex ? 8 : 2) * volume_of(step);
  const bool sums = std::ranges::count(step.summed, true) > 0;
  const auto unaries = std::ranges::count_if(
      step.inputs, [](const Access& input) { return input.unary != Unary::identity; });
  const auto operations = (sums ? 1 : 0) + unaries + std::ssize(step.inputs) - 1;
  return static_cast<double>((complex ? 2 : 1) * operations) * volume_of(step);
}

double bytes_of(const Step& step, const Access& access) {
  auto bytes = static_cast<double>(size_of(access.dtype));
  for (std::size_t label = 0; label < step.extents.size(); ++label) {
    if (access.strides[label] != 0) bytes *= static_cast<double>(step.extents[label]);
  }
  return bytes;
}

double bytes_of(const Step& step) {
  double bytes = bytes_of(step, step.output);
  if (step.addend) bytes += bytes_of(step, *step.addend);
  if (volume_of(step) == 0) return bytes;
  for (const Access& input : step.inputs) bytes += bytes_of(step, input);
  return bytes;
}

}  // namespace

Place Schedule::add_buffer(std::size_t bytes) {
  buffers.push_back({.bytes = bytes, .first = std::numeric_limits<std::size_t>::max()});
  return {.base = Place::Base::buffer, .index = static_cast<int>(buffers.size()) - 1};
}

int Schedule::add_stage(Stage stage) {
  stages.push_back(std::move(stage));
  return static_cast<int>(stages.size()) - 1;
}

void Schedule::add_task(int stage, Task task) {
  if (volume_of(task.step) > max_volume) {
    throw Error(
        fmt::format("one step has {:.3g} terms, which overflows 64 bits", volume_of(task.step)));
  }
  const std::size_t now = tasks.size();
  const auto touch = [&](const Place& place) {
    if (place.base != Place::Base::buffer) return;
    buffers[place.index].first = std::min(buffers[place.index].first, now);
    buffers[place.index].last = now;
  };
  std::ranges::for_each(task.arguments.inputs, touch);
  touch(task.arguments.output);

  Stage& row = stages[stage];
  if (row.pieces++ == 0) row.first_task = now;
  row.flops += flops_of(task.step);
  row.bytes += bytes_of(task.step);
  tasks.push_back(std::move(task));
}

}  // namespace ricci
