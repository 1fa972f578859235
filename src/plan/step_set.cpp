#include "plan/step_set.hpp"

#include <utility>

#include "core/check_in.hpp"
#include "core/hash.hpp"
#include "core/threads.hpp"

namespace ricci {
namespace {

/// Preparing so many steps takes about as long as waking a thread.
constexpr Index steps_per_thread = 32;

}  // namespace

std::size_t StepSet::Hash::operator()(const Entry& entry) const {
  std::uint64_t hash = 0;
  const auto add = [&](std::span<const Index> values) {
    for (const Index value : values) hash = mix(hash, static_cast<std::uint64_t>(value));
  };
  add(entry.step.extents);
  for (const Access& input : entry.step.inputs) add(input.strides);
  return hash;
}

std::size_t StepSet::add(Entry entry) {
  return numbers_.try_emplace(std::move(entry), numbers_.size()).first->second;
}

std::vector<std::unique_ptr<const PreparedStep>> StepSet::prepare(int threads,
                                                                  const Context& context,
                                                                  Progress& progress) const {
  SmallVector<const Entry*> entries(numbers_.size());
  for (const auto& [entry, number] : numbers_) entries[number] = &entry;
  const Index count = std::ssize(entries);
  const auto workers = static_cast<int>(std::clamp<Index>(count / steps_per_thread, 1, threads));

  std::vector<std::unique_ptr<const PreparedStep>> steps(entries.size());
  progress.enter(0, 0);  // Planning is no part of the run.
  parallel_for(count, workers, threads, context, progress, [&](ChunkPool::Hand& hand) {
    while (const std::optional<Index> number = hand.next()) {
      const auto& [step, backend, scratch_limit] = *entries[*number];
      steps[*number] = backend->prepare(step, scratch_limit);
    }
  });
  check_in(progress);
  return steps;
}

}  // namespace ricci
