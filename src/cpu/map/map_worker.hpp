#pragma once

#include "core/threads.hpp"
#include "cpu/map/map_plan.hpp"

namespace ricci::cpu {

/// One thread's share of one run of a general Map.
class MapWorker {
 public:
  MapWorker(const MapPlan& plan, const StepData& data, ChunkPool::Hand& hand);

  /// Reduces one part of one block of results, for `finish` to find.
  void reduce_part(Index chunk);
  /// Computes a block of results, or joins its parts, and writes it.
  void finish(Index index);

 private:
  using Shape = MapPlan::Shape;

  /// An operand's block that is still in its buffer, as that of a broadcast one often is.
  struct Held {
    const std::byte* from = nullptr;
    const Shape* shape = nullptr;
    Source block;
  };

  std::byte* buffer(Index number) const { return buffers_ + (number * plan_.buffer_bytes); }
  std::byte* part(Index chunk) const { return data_.scratch + (chunk * plan_.part_bytes); }
  Source source(std::size_t tensor, const std::byte* base, Index offset) const {
    return {base + plan_.nest.tensors[tensor].origin + offset, plan_.ahead[tensor]};
  }

  // As stages do, these return `to`, or memory that nothing writes during the run.
  Source join_operands(const Corner& corner, std::byte* to);
  Source fold_block(const Corner& corner, std::byte* to);
  Source reduce_blocks(const Corner& corner, Index first, Index count, Index level, std::byte* to);
  Source reduce(const Corner& corner, Index index, std::byte* to);
  template <class T>
  void take_roots(const Corner& corner, Source squares, std::byte* to);

  const MapPlan& plan_;
  const StepData& data_;
  ChunkPool::Hand& hand_;
  std::byte* buffers_;
  Spare spare_;
  std::array<Factor, max_map_operands> scales_;
  std::array<Held, max_map_operands> held_;
  Factor alpha_;
  Factor beta_;
  /// What the elements of a 2-norm are multiplied by before they are squared.
  Factor rescale_;
  /// The blocks of the chunk's reduction that are still to be folded, and all of them.
  Index blocks_left_ = 0;
  Index blocks_ = 1;
};

}  // namespace ricci::cpu
