// Boxes for the permute kernel: long enough along both tensors' innermost loops.

#include <algorithm>

#include "cuda/dense/banks.hpp"
#include "cuda/dense/choice.hpp"
#include "cuda/dense/rates.hpp"
#include "cuda/dense/share.hpp"

namespace ricci::cuda {
namespace {

/// The instructions of a warp: to find its way, and for each step of a sweep.
constexpr double permute_start_instructions = 70;
constexpr double permute_axis_instructions = 14;
constexpr double word_step_instructions = 8;
constexpr double lane_step_instructions = 13;
constexpr double cast_step_instructions = 50;

struct Permutation {
  PerLoop box;
  Share read;
  Share write;
  int word_bytes;
};

/// Of an element in shared memory.
Index slot_bytes(const Nest& nest, int word_bytes) {
  return word_bytes > 0 ? word_bytes : nest.lane_bytes();
}

Index warps_of(const Permutation& way) { return std::max(way.read.warps, way.write.warps); }

double estimate(const Nest& nest, const Permutation& way, const Machine& machine) {
  const Index slot = slot_bytes(nest, way.word_bytes);
  const bool calls = way.word_bytes == 0 && nest.rules.need_calls();
  const Index batch = (way.word_bytes > 0 ? 16 : 8) / (slot == 16 ? 2 : 1);
  const double per_step = way.word_bytes > 0 ? word_step_instructions
                          : calls            ? cast_step_instructions
                                             : lane_step_instructions;
  Effort effort{.weights = rates::permute_weights};
  effort.blocks = boxes_in(nest, way.box, false);
  effort.resident = resident_blocks(machine, warps_of(way) * warp_size, calls ? 96 : 56,
                                    1.1 * real(volume_of(way.box) * slot));
  double own = permute_start_instructions + (permute_axis_instructions * real(std::ssize(way.box)));
  for (const Role role : {X, D}) {
    const Share& share = role == X ? way.read : way.write;
    effort.add_traffic(nest, role, footprint_of(nest, role, nest.order_of(role), way.box),
                       effort.blocks, machine);
    effort.turns += effort.blocks * share.requests() *
                    (share.request.lines + real(std::max<Index>(1, slot / 4)));
    own += (permute_axis_instructions * real(std::ssize(share.order))) +
           (per_step * real(round_up(share.steps, batch)));
  }
  effort.l2_written_bytes = effort.blocks * way.write.requests() * way.write.request.sector_bytes;
  effort.instructions = effort.blocks * real(warps_of(way)) * own;
  effort.waits_for_loads = real(divide_up(way.read.steps, batch));
  effort.waiting_cycles = rates::barrier_wait + (rates::instruction_wait * own);
  return effort.seconds(machine);
}

Pass build_permute(const Nest& nest, const Setting& setting, const Permutation& way,
                   double seconds) {
  const Index slot = slot_bytes(nest, way.word_bytes);
  const std::array accesses = {way.read.access(slot, 1), way.write.access(slot, 1)};
  const SharedLayout layout =
      lay_out(way.box, way.read.order, slot, std::max<Index>(slot, 4), accesses);

  PermutePlan plan{};
  plan.word_bytes = way.word_bytes;
  plan.rules = nest.rules;
  write_boxes(plan.boxes, plan.grid, nest, way.box, {X, D}, 1);
  const Guards guards(nest, way.box);
  write_spread(plan.read, nest, X, way.box, way.read, layout.strides, guards);
  write_spread(plan.write, nest, D, way.box, way.write, layout.strides, guards);
  plan.grid.threads = static_cast<int>(warps_of(way) * warp_size);
  plan.grid.shared_bytes = static_cast<int>(layout.bytes);
  std::string text = "permute ";
  text.append(spell(way.box, way.read.order)).append(" of ").append(std::to_string(slot));
  text.append(" bytes by ").append(std::to_string(plan.grid.threads)).append(" threads");
  return std::make_unique<KernelPass<PermutePlan>>(setting.launcher, nest, plan, std::move(text),
                                                   seconds);
}

}  // namespace

void offer_permutes(const Nest& nest, const Setting& setting, int word_bytes, Choices& choices) {
  const PerLoop extents = extents_of(nest);
  const Order reading = nest.order_of(X);
  const Order writing = nest.order_of(D);
  const Index slot = slot_bytes(nest, word_bytes);
  const Index steps = slot == 16 ? PermutePlan::most_steps / 2 : PermutePlan::most_steps;
  std::vector<PerLoop> tried;
  for (const Index threads : {64, 128, 256, 512}) {
    const Index room = threads * steps;
    if (real(room) > 4 * nest.volume() && !choices.empty()) break;
    for (const Index run_bytes : {64, 128, 256, 512, 1024}) {
      for (const bool reads_first : {true, false}) {
        const Order& first = reads_first ? reading : writing;
        const Order& second = reads_first ? writing : reading;
        PerLoop box(extents.size(), 1);
        grow(box, extents, first, run_bytes / nest.element_bytes(reads_first ? X : D), room, true);
        grow(box, extents, second, room, room, true);
        grow(box, extents, first, room, room, false);
        grow(box, extents, second, room, room, false);
        if (std::ranges::count(tried, box) > 0) continue;
        tried.push_back(box);
        if (!boxes_fit(nest, box, decltype(PermutePlan::boxes)::capacity) ||
            (1 + padding_share) * real(volume_of(box) * slot) >
                real(most_shared_bytes(setting.machine))) {
          continue;
        }
        // Odd extents may need more threads to divide.
        for (Index most = threads; most <= PermutePlan::most_threads; most *= 2) {
          const auto read = find_share(nest, X, box, most, steps);
          const auto write = read ? find_share(nest, D, box, most, steps) : std::nullopt;
          if (!write) continue;
          const Permutation way{box, *read, *write, word_bytes};
          const double seconds = estimate(nest, way, setting.machine);
          choices.push_back({.seconds = seconds,
                             .strategy = GpuStrategy::tiled,
                             .is_general = true,
                             .build = [&nest, &setting, way, seconds] {
                               return build_permute(nest, setting, way, seconds);
                             }});
          break;
        }
      }
    }
  }
}

}  // namespace ricci::cuda
