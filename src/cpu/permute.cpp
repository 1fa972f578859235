#include "cpu/permute.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "core/threads.hpp"
#include "cpu/footprint.hpp"
#include "cpu/grid.hpp"
#include "cpu/rates.hpp"
#include "cpu/rounding.hpp"
#include "cpu/transfer.hpp"

namespace ricci::cpu {
namespace {

/// A streamed transposition keeps nothing in the cache, so only its tables limit its blocks.
constexpr double streamed_block_bytes = 8 << 20;

/// A block with long runs in both tensors, and those of D longer by `ratio`.
PerLoop balanced_block(const Nest& nest, double max_elements, Index ratio) {
  const Order all = nest.order_of(D);
  const std::array<Order, 2> orders = {all, nest.order_of(Y)};
  PerLoop block(nest.loops.size(), 1);
  for (Index run = 2; real(run) <= 2 * max_elements; run *= 2) {
    for (const Order& order : orders) {
      PerLoop larger = block;
      grow_block(larger, nest, order, &order == orders.data() ? ratio * run : run);
      if (real(count_in(larger, all)) <= max_elements) block = larger;
    }
  }
  limit_ragged_loops(nest, block);
  return block;
}

class PermuteStep final : public PreparedStep {
 public:
  PermuteStep(const Nest& nest, const Machine& machine, double scratch_limit,
              std::unique_ptr<const PreparedStep> general)
      : nest_(nest), machine_(machine), general_(std::move(general)) {
    // Copying a line takes about this long from a cache, and far longer from memory.
    constexpr double cycles_per_line = 8;
    const double bytes = nest.bytes(Y) + nest.bytes(D);
    const double cycles = bytes / line_bytes * cycles_per_line / 2;
    workers_ = cycles > 3 * machine.fork_cycles ? machine.threads : 1;
    streams_ = machine.streams(nest.bytes(D), bytes);
    // On AMD, streaming from the registers is twice as fast as from a buffer, which pays only for
    // far larger tensors. An odd runner-up takes the other maker's way.
    if (streams_ && rate::is_amd() == (machine.tuning.runner_up % 2 == 0)) {
      streams_directly_ = cut_for_streams();
      if (streams_directly_) return;
      streams_ = machine.streams(nest.bytes(D), bytes / 2);
    }
    const double element_pair = real(size_of(nest.dtype[Y]) + size_of(nest.dtype[D]));
    // Far from the core, the block, its buffer and the next block fill half of level 2.
    const double block_bytes = std::min(machine.l2_bytes / (streams_ ? 2.5 : 8),
                                        bytes / (workers_ > 1 ? 2 * workers_ : 1));
    for (double elements = block_bytes / element_pair;; elements /= 2) {
      // The ends of D's runs cannot stream, so those are the longer.
      cut(balanced_block(nest, elements, 2));
      if (real(workers_ * temporary_bytes_) <= scratch_limit) break;
      streams_ = false;
      if (elements > 1) continue;
      workers_ = 1;
      break;
    }
  }

  std::size_t scratch_bytes() const override {
    return std::max(general_->scratch_bytes(),
                    static_cast<std::size_t>(workers_ * temporary_bytes_));
  }
  std::size_t footprint() const override {
    std::size_t bytes = sizeof(*this) + general_->footprint();
    for (const Transfer& transfer : shapes_) bytes += sizeof(transfer) + transfer.footprint();
    for (const auto& lines : lines_) bytes += lines.size() * sizeof(Index);
    return bytes;
  }
  double seconds() const override { return general_->seconds(); }
  std::string describe() const override {
    return fmt::format("copy{}; with factors {}",
                       streams_directly_ ? " from registers to memory" : "", general_->describe());
  }

  void run(const StepData& step_data, const Context& context, Progress& progress) const override {
    if (!step_data.alpha.is_one() || !step_data.beta.is_zero()) {
      return general_->run(step_data, context, progress);
    }
    const NestData data(nest_, step_data);
    parallel_for(grid_.count(), workers_, machine_.threads, context, progress,
                 [&](ChunkPool::Hand& hand) {
                   std::byte* temporary = step_data.scratch + (hand.worker() * temporary_bytes_);
                   while (const std::optional<Index> index = hand.next())
                     copy_block(data, *index, temporary);
                   if (streams_) machine_.copies->finish_streams();
                 });
  }

 private:
  void copy_block(const NestData& data, Index index, std::byte* temporary) const {
    Corner corner;
    grid_.advance(corner, index);
    Prefetch prefetch;
    if (!lines_.empty() && index + 1 < grid_.count()) {
      Corner next;
      grid_.advance(next, index + 1);
      prefetch.add(data.y + next.offset[Y], lines_[next.shape]);
    }
    shapes_[corner.shape].run(data.y + corner.offset[Y], data.d + corner.offset[D], temporary, true,
                              prefetch, 1);
  }

  /// Empties the tables, numbers the blocks, and returns their shapes.
  std::vector<PerLoop> start_cut(const PerLoop& block) {
    // Blocks follow the source, since streaming stores do not care for the order.
    Order visit = nest_.order_of(streams_ ? Y : D);
    for (const int l : nest_.order_of(D)) {
      if (std::ranges::count(visit, l) == 0) visit.push_back(l);
    }
    grid_ = Grid(nest_, block, visit);
    shapes_.clear();
    lines_.clear();
    temporary_bytes_ = 0;
    return block_shapes(nest_, block);
  }

  Route route_of(const PerLoop& shape, Stores stores) const {
    // An operand is within the compute dtype once it is read, but a partial sum only once written.
    const DType via = nest_.via[nest_.intermediate[Y] ? D : Y];
    const Conversion cast(nest_.dtype[Y], via, nest_.dtype[D], nest_.conjugate[Y],
                          *machine_.copies);
    return {shape,
            Placement::of(nest_, Y),
            Placement::of(nest_, D),
            Placement::dense(shape, nest_.order_of(D), 1),
            cast,
            stores,
            *machine_.copies};
  }

  void cut(const PerLoop& block) {
    bool prefetches = false;
    for (const PerLoop& shape : start_cut(block)) {
      const Route route = route_of(shape, streams_ ? Stores::streamed : Stores::cached);
      // A single pass of long runs is fetched well enough by the hardware.
      if (shapes_.empty())
        prefetches = streams_ && (route.copy_in || route.stream_kernel == nullptr);
      if (prefetches) lines_.push_back(list_lines(nest_, Y, nest_.order_of(Y), shape));
      temporary_bytes_ = std::max(temporary_bytes_, route.temporary_bytes());
      shapes_.emplace_back(route);
    }
  }

  /// Returns whether whole blocks can be transposed from the registers past the cache.
  bool cut_for_streams() {
    const double bytes = std::min(streamed_block_bytes, nest_.bytes(D) / (4 * workers_));
    const PerLoop block = balanced_block(nest_, bytes / real(size_of(nest_.dtype[D])), 1);
    for (const PerLoop& shape : start_cut(block)) {
      const Route route = route_of(shape, Stores::from_registers);
      if (route.stream_kernel == nullptr && shapes_.empty()) return false;
      shapes_.emplace_back(route);
    }
    return true;
  }

  Nest nest_;
  Machine machine_;
  std::unique_ptr<const PreparedStep> general_;
  Grid grid_;
  std::vector<Transfer> shapes_;
  /// For each shape, the lines of Y. Empty if they are not prefetched.
  std::vector<std::vector<Index>> lines_;
  Index temporary_bytes_ = 0;
  int workers_ = 1;
  bool streams_ = false;
  bool streams_directly_ = false;
};

}  // namespace

std::unique_ptr<const PreparedStep> prepare_permute(const Nest& nest, const Machine& machine,
                                                    double scratch_limit,
                                                    std::unique_ptr<const PreparedStep> general) {
  return std::make_unique<PermuteStep>(nest, machine, scratch_limit, std::move(general));
}

}  // namespace ricci::cpu
