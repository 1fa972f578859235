#include "cpu/contract.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "core/threads.hpp"
#include "cpu/block_product.hpp"
#include "cpu/footprint.hpp"
#include "cpu/grid.hpp"
#include "cpu/rounding.hpp"

namespace ricci::cpu {
namespace {

/// All that depends on the shape of a block. Of the shapes that differ only in loops that a tensor
/// lacks, the first holds that tensor's tables.
struct Shape {
  BlockProduct product;
  /// For the tensors that go through a buffer.
  ByRole<std::optional<Transfer>> transfers;
  /// For the tensors that are prefetched.
  std::array<std::vector<Index>, 3> lines;
};

/// A block's number in each of the grids that a task walks.
struct Position {
  Index sum = 0;
  Index column = 0;
  Index row = 0;
};

/// The blocks from `begin` up to `end` in each grid, all from `corner`.
struct Task {
  /// Moves to the next block. Returns false after the last.
  bool advance(Position& at) const {
    if (++at.row < end.row) return true;
    at.row = begin.row;
    if (++at.column < end.column) return true;
    at.column = begin.column;
    return ++at.sum < end.sum;
  }

  Corner corner;
  Position begin;
  Position end;
};

/// A block of a task, and the block that the same thread is likely to take next.
struct Visit {
  const Task& task;
  const Position& at;
  const Position& following;
  const Corner& corner;
  const Corner& next;
};

std::string describe_schedule(const Sides& sides, const Schedule& schedule, const Buffers& buffers,
                              const Shape& shape) {
  const auto extent = [&](const Order& side) { return count_in(schedule.block, side); };
  std::string text = fmt::format("{}: {}, block {}x{}x{}", name_of(strategy_of(schedule)),
                                 shape.product.describe(), extent(sides.rows),
                                 extent(sides.columns), extent(sides.sum));
  if (extent(sides.batch) > 1) text += fmt::format(" in batches of {}", extent(sides.batch));
  const bool first = schedule.packs[schedule.swapped ? Y : X];
  const bool second = schedule.packs[schedule.swapped ? X : Y];
  if (sides.nest.is_map) {
    if (second) text += ", packs A";
  } else if (first || second) {
    text += fmt::format(", packs {}{}", first ? "A" : "", second ? "B" : "");
  }
  if (schedule.span > 1) text += fmt::format(" for {} blocks", schedule.span);
  if (buffers.seen(Y).panels) text += ", in panels";
  if (schedule.stage != Stage::none) text += ", stages D";
  if (schedule.streams) text += ", streams D";
  if (schedule.workers > 1) text += fmt::format(", {} threads", schedule.workers);
  return text;
}

class ContractStep final : public PreparedStep {
 public:
  ContractStep(const Nest& nest, const Schedule& schedule, const Machine& machine,
               Index part_stride)
      : nest_(nest), schedule_(schedule), machine_(machine), part_stride_(part_stride) {
    const Sides sides(nest_, schedule.form, schedule.lead);
    const Buffers buffers(sides, schedule_, machine_);
    batch_ = Grid(nest_, schedule.block, sides.batch);
    rows_ = Grid(nest_, schedule.block, sides.rows);
    columns_ = Grid(nest_, schedule.block, sides.columns);
    sum_ = Grid(nest_, schedule.block, sides.sum);
    sweeps_ = divide_up(rows_.count(), schedule.sweep);
    spans_ = divide_up(columns_.count(), schedule.span);
    task_count_ = schedule.parts * batch_.count() * spans_ * sweeps_;

    const Order ragged = ragged_loops(nest_, schedule.block);
    for (std::size_t i = 0; i < ragged.size(); ++i) {
      for (const Role role : {X, Y, D, C}) {
        const Order& loops = sides.loops_of[role == C ? D : role];
        if (std::ranges::count(loops, ragged[i]) > 0) shape_bits_[role] |= 1U << i;
      }
    }
    shapes_.reserve(std::size_t{1} << ragged.size());
    ByRole<Index> temporary_bytes{};
    for (const PerLoop& extents : block_shapes(nest_, schedule.block)) {
      const std::size_t index = shapes_.size();
      Shape& shape =
          shapes_.emplace_back(Shape{BlockProduct(sides, buffers, extents, machine_), {}, {}});
      for (const Role role : {X, Y, D, C}) {
        if ((index & shape_bits_[role]) != index) continue;
        const bool streamed = role == D && schedule.streams && schedule.stage != Stage::none;
        if (role != C && schedule.prefetches[role] && !streamed) {
          shape.lines[role] = list_lines(nest_, role, sides.loops_of[role], extents);
        }
        if (!buffers.seen(role == C ? D : role).is_buffer()) continue;
        const Route route = buffers.route(role, extents);
        temporary_bytes[role] = std::max(temporary_bytes[role], route.temporary_bytes());
        shape.transfers[role].emplace(route);
      }
    }
    lay_out_scratch(sides, buffers, temporary_bytes);
    if (schedule.prefetches[D] && schedule.sweep > 1) stage_lines_ = list_lines(stage_bytes_);
    if (schedule.span > 1) kept_lines_ = list_lines(kept_bytes_);
    description_ = describe_schedule(sides, schedule, buffers, shapes_[0]);
  }

  std::size_t scratch_bytes() const override {
    return static_cast<std::size_t>(worker_bytes_ * schedule_.workers);
  }
  std::size_t footprint() const override {
    std::size_t bytes =
        sizeof(*this) + ((stage_lines_.size() + kept_lines_.size()) * sizeof(Index));
    for (const Shape& shape : shapes_) {
      bytes += sizeof(shape) + shape.product.footprint();
      for (const auto& transfer : shape.transfers) bytes += transfer ? transfer->footprint() : 0;
      for (const auto& lines : shape.lines) bytes += lines.size() * sizeof(Index);
    }
    return bytes;
  }
  double seconds() const override { return schedule_.cycles * seconds_per_cycle; }
  std::string describe() const override { return description_; }

  void run(const StepData& data, const Context& context, Progress& progress) const override {
    const NestData tensors(nest_, data);
    parallel_for(task_count_, schedule_.workers, machine_.threads, context, progress,
                 [&](ChunkPool::Hand& hand) {
                   Worker(*this, tensors, data.scratch + (hand.worker() * worker_bytes_)).run(hand);
                 });
  }

 private:
  /// One thread's walk through its tasks.
  class Worker {
   public:
    Worker(const ContractStep& step, const NestData& data, std::byte* scratch)
        : step_(step),
          data_(data),
          scratch_(scratch),
          first_(factors_for(step.nest_, data.alpha, data.beta)),
          later_(step.sum_.count() > 1 ? factors_for(step.nest_, data.alpha, 1) : first_),
          streams_(step.schedule_.streams && data.beta.is_zero()) {
      first_.streams = streams_ && step.schedule_.stage == Stage::none;
      if (step.cleared_bytes_ > 0) {
        std::memset(scratch, 0, static_cast<std::size_t>(step.cleared_bytes_));
      }
    }

    void run(ChunkPool::Hand& hand) {
      while (const std::optional<Index> index = hand.next()) {
        if (!run_task(*index, hand)) break;
      }
      if (streams_) step_.machine_.copies->finish_streams();
    }

   private:
    bool run_task(Index index, ChunkPool::Hand& hand) {
      const Task task = step_.task_at(index);
      Position at = task.begin;
      Corner corner = step_.corner_at(task, at);
      for (bool more = true; more;) {
        Position following = at;
        more = task.advance(following);
        Corner next = corner;
        if (more) {
          next = step_.corner_at(task, following);
          const double left = real(task.end.sum - at.sum) / real(task.end.sum - task.begin.sum);
          if (!hand.keep_going(left)) return false;
        } else if (index + 1 < step_.task_count_ && step_.schedule_.prefetches != no_prefetch) {
          const Task other = step_.task_at(index + 1);
          next = step_.corner_at(other, other.begin);
        }
        run_block({task, at, following, corner, next});
        at = following;
        corner = next;
      }
      return true;
    }

    /// The buffer that holds the sums of a block of D, from the first sum block to the last.
    std::byte* stage_at(const Task& task, const Position& at) const {
      const Index slot =
          ((at.column - task.begin.column) * step_.schedule_.sweep) + at.row - task.begin.row;
      return scratch_ + step_.buffer_[D] + (step_.sum_.count() > 1 ? slot * step_.stage_bytes_ : 0);
    }

    /// The pack of X for a row block. A span keeps one for each.
    std::byte* kept_at(const Task& task, const Position& at) const {
      const Index slot = step_.schedule_.span > 1 ? at.row - task.begin.row : 0;
      return scratch_ + step_.buffer_[X] + (slot * step_.kept_bytes_);
    }

    void run_block(const Visit& visit) {
      const auto& [task, at, following, corner, next] = visit;
      const bool first = at.sum == task.begin.sum;
      const auto& stages = step_.transfer(D, corner);
      const Transfer* const unstage = stages && at.sum + 1 == task.end.sum ? &*stages : nullptr;
      std::byte* const d = data_.d + corner.offset[D];
      std::byte* const target = stages ? stage_at(task, at) : d;
      const std::array<const Transfer*, 2> packs = {due_pack(X, visit), due_pack(Y, visit)};

      // Each part of the work issues prefetches in proportion to its time, so that memory never
      // rests. But this block's own lines of D must have come before they are written.
      Prefetch prefetch = lines_ahead(visit);
      const bool fetches_own = !step_.lines(D, corner).empty();
      double left = step_.schedule_.kernel_cycles;
      for (const Transfer* copy : {packs[X], packs[Y], fetches_own ? nullptr : unstage}) {
        left += copy != nullptr ? copy->cycles() : 0;
      }
      const auto share = [&](double cycles) { return cycles / std::exchange(left, left - cycles); };

      std::array<const std::byte*, 2> seen = {source(X, corner), source(Y, corner)};
      for (const Role role : {X, Y}) {
        if (!step_.schedule_.packs[role]) continue;
        std::byte* const buffer = role == X ? kept_at(task, at) : scratch_ + step_.buffer_[Y];
        if (const Transfer* pack = packs[role]) {
          pack->run(seen[role], buffer, temporary(role), false, prefetch, share(pack->cycles()));
        }
        seen[role] = buffer;
      }
      if (const auto& stage = step_.transfer(C, corner); stage && first && first_.accumulates) {
        stage->run(data_.c + corner.offset[C], target, temporary(C), false);
      }
      step_.shapes_[corner.shape].product.run(seen[X], seen[Y], target, first ? first_ : later_,
                                              prefetch, share(step_.schedule_.kernel_cycles));
      if (unstage != nullptr) unstage->run(target, d, temporary(D), streams_, prefetch, 1);
    }

    /// What to fetch during a block: mostly the next one's tensors.
    Prefetch lines_ahead(const Visit& visit) const {
      const auto& [task, at, following, corner, next] = visit;
      const bool stages = step_.schedule_.stage != Stage::none;
      const auto moves = [&](Role role) {
        return visit.next.offset[role] != visit.corner.offset[role];
      };
      Prefetch prefetch;
      if (!stages && moves(D)) prefetch.add(data_.d + next.offset[D], step_.lines(D, next));
      if (moves(Y)) prefetch.add(source(Y, next), step_.lines(Y, next));
      if (following.column != task.begin.column) {
        prefetch.add(kept_at(task, following), step_.kept_lines_);
      } else if (moves(X)) {
        prefetch.add(source(X, next), step_.lines(X, next));
      }
      if (stages && at.sum + 1 == task.end.sum && !step_.lines(D, corner).empty()) {
        prefetch.add(data_.d + corner.offset[D], step_.lines(D, corner));
      } else if (stages && step_.sum_.count() > 1) {
        prefetch.add(stage_at(task, following), step_.stage_lines_);
      }
      return prefetch;
    }

    /// Null if the operand is used in place, or its buffer holds this block already.
    const Transfer* due_pack(Role role, const Visit& visit) {
      const Corner& corner = visit.corner;
      const auto& pack = step_.transfer(role, corner);
      if (!pack) return nullptr;
      if (role == X && step_.schedule_.span > 1) {
        return visit.at.column == visit.task.begin.column ? &*pack : nullptr;
      }
      const std::pair content(source(role, corner), corner.shape & step_.shape_bits_[role]);
      return std::exchange(packed_[role], content) != content ? &*pack : nullptr;
    }

    const std::byte* source(Role role, const Corner& corner) const {
      return (role == X ? data_.x : data_.y) + corner.offset[role];
    }

    std::byte* temporary(Role role) const { return scratch_ + step_.temporary_[role]; }

    static constexpr std::array<bool, 3> no_prefetch{};

    const ContractStep& step_;
    const NestData& data_;
    std::byte* scratch_;
    Factors first_;
    Factors later_;
    bool streams_;
    std::array<std::pair<const std::byte*, unsigned>, 2> packed_{};
  };

  const std::optional<Transfer>& transfer(Role role, const Corner& corner) const {
    return shapes_[corner.shape & shape_bits_[role]].transfers[role];
  }

  const std::vector<Index>& lines(Role role, const Corner& corner) const {
    return shapes_[corner.shape & shape_bits_[role]].lines[role];
  }

  void lay_out_scratch(const Sides& sides, const Buffers& buffers,
                       const ByRole<Index>& temporary_bytes) {
    const auto reserve = [&](Index bytes) {
      return std::exchange(worker_bytes_, worker_bytes_ + bytes);
    };
    buffer_[Y] = reserve(buffers.seen(Y).buffer_bytes);
    temporary_[Y] = reserve(temporary_bytes[Y]);
    // The padding of a pack enters the arithmetic, where stray subnormals would be very slow.
    const Index run_bytes = buffers.lane_run(schedule_.block).first * size_of(nest_.lane);
    if (sides.form == Form::outer && run_bytes % machine_.copies->vector_bytes != 0) {
      cleared_bytes_ = worker_bytes_;
    }
    kept_bytes_ = buffers.seen(X).buffer_bytes;
    buffer_[X] = reserve(kept_bytes_ * (schedule_.span > 1 ? schedule_.sweep : 1));
    stage_bytes_ = buffers.seen(D).buffer_bytes;
    buffer_[D] = reserve(stage_bytes_ * (sum_.count() > 1 ? schedule_.sweep * schedule_.span : 1));
    for (const Role role : {X, D, C}) temporary_[role] = reserve(temporary_bytes[role]);
  }

  Task task_at(Index index) const {
    const auto digit = [&](Index base) {
      return base == 1 ? 0 : std::exchange(index, index / base) % base;
    };
    Task task;
    task.begin.row = digit(sweeps_) * schedule_.sweep;
    task.end.row = std::min(task.begin.row + schedule_.sweep, rows_.count());
    task.begin.column = digit(spans_) * schedule_.span;
    task.end.column = std::min(task.begin.column + schedule_.span, columns_.count());
    batch_.advance(task.corner, digit(batch_.count()));
    const Index part = index;
    const Index each = sum_.count() / schedule_.parts;
    const Index longer = sum_.count() % schedule_.parts;
    task.begin.sum = (part * each) + std::min(part, longer);
    task.end.sum = task.begin.sum + each + (part < longer ? 1 : 0);
    task.corner.offset[D] += part * part_stride_;
    return task;
  }

  Corner corner_at(const Task& task, const Position& at) const {
    Corner corner = task.corner;
    sum_.advance(corner, at.sum);
    columns_.advance(corner, at.column);
    rows_.advance(corner, at.row);
    return corner;
  }

  Nest nest_;
  Schedule schedule_;
  Machine machine_;
  Index part_stride_;
  Grid batch_;
  Grid rows_;
  Grid columns_;
  Grid sum_;
  Index sweeps_ = 1;
  Index spans_ = 1;
  Index task_count_ = 1;
  std::vector<Shape> shapes_;
  /// The bits of a shape's index that bear on each tensor's block.
  ByRole<unsigned> shape_bits_{};
  /// Offsets in a worker's scratch.
  ByRole<Index> buffer_{};
  ByRole<Index> temporary_{};
  Index stage_bytes_ = 0;
  /// Empty unless the stages of a sweep are prefetched.
  std::vector<Index> stage_lines_;
  /// One pack of X, and its lines if a span keeps them.
  Index kept_bytes_ = 0;
  std::vector<Index> kept_lines_;
  Index cleared_bytes_ = 0;
  Index worker_bytes_ = 0;
  std::string description_;
};

}  // namespace

std::unique_ptr<const PreparedStep> prepare_contract(const Nest& nest, const Schedule& schedule,
                                                     const Machine& machine, Index part_stride) {
  return std::make_unique<ContractStep>(nest, schedule, machine, part_stride);
}

}  // namespace ricci::cpu
