#include "cpu/map/map_worker.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include <ricci/core/operators.hpp>

#include "cpu/rounding.hpp"

namespace ricci::cpu {

using enum MapPlan::Buffer;

MapWorker::MapWorker(const MapPlan& plan, const StepData& data, ChunkPool::Hand& hand)
    : plan_(plan),
      data_(data),
      hand_(hand),
      buffers_(data.scratch + plan.shared_bytes() + (hand.worker() * plan.worker_bytes())),
      spare_{{buffer(spare0), buffer(spare1)}, buffer(level0 + plan.levels)},
      alpha_(data.alpha, plan.nest.lane),
      beta_(data.beta, plan.nest.lane) {
  for (std::size_t i = 0; plan.nest.join && i < data.inputs.size(); ++i) {
    scales_[i] = Factor(data.scales[i], plan.nest.lane);
  }
}

Source MapWorker::join_operands(const Corner& corner, std::byte* to) {
  const Shape& shape = plan_.shapes[corner.shape];
  const auto from = [&](std::size_t i) { return source(i, data_.inputs[i], corner.offset[i]); };
  if (shape.readers.size() == 1) return shape.readers[0].run(from(0), scales_[0], to, spare_);

  for (std::size_t i = 0; i < shape.readers.size(); ++i) {
    if (held_[i].from == from(i).data && held_[i].shape == &shape) continue;
    std::byte* own = buffer(operand0 + static_cast<Index>(i));
    held_[i] = {from(i).data, &shape, shape.readers[i].run(from(i), scales_[i], own, spare_)};
  }
  for (std::size_t i = 1; i < shape.readers.size(); ++i) {
    plan_.kernels.join[*plan_.nest.join](i == 1 ? held_[0].block : Source{to}, held_[i].block, to,
                                         shape.elements);
  }
  return {to};
}

Source MapWorker::fold_block(const Corner& corner, std::byte* to) {
  const Shape& shape = plan_.shapes[corner.shape];
  std::byte* const terms = shape.folder.is_idle() ? to : buffer(joined);
  Source block = join_operands(corner, terms);
  if (plan_.nest.reducer == Reducer::norm2) {
    if (!rescale_.is_one) {
      plan_.kernels.multiply(block, rescale_.bytes.data(), terms, shape.elements);
      block = {terms};
    }
    plan_.kernels.unary[Unary::square](block, terms, shape.elements);
    block = {terms};
  }
  return shape.folder.run(block, to, spare_);
}

Source MapWorker::reduce_blocks(const Corner& corner, Index first, Index count, Index level,
                                std::byte* to) {
  if (count == 1) {
    if (blocks_left_ > 0) --blocks_left_;
    Corner moved = corner;
    plan_.summed.advance(moved, first);
    return fold_block(moved, to);
  }
  Index group = 1;
  while (group < divide_up(count, MapPlan::radix)) group *= MapPlan::radix;
  const JoinKernel join = plan_.kernels.join[join_of(plan_.nest.reducer)];
  Source total = reduce_blocks(corner, first, group, level + 1, to);
  for (Index done = group; done < count; done += group) {
    if (!hand_.keep_going(real(blocks_left_) / real(blocks_))) break;
    const Source next = reduce_blocks(corner, first + done, std::min(group, count - done),
                                      level + 1, buffer(level0 + level));
    join(total, next, to, plan_.shapes[corner.shape].results);
    total = {to};
  }
  return total;
}

void MapWorker::reduce_part(Index chunk) {
  Corner corner;
  plan_.kept.advance(corner, chunk / plan_.parts);
  const Index number = chunk % plan_.parts;
  const Index least = plan_.summed.count() / plan_.parts;
  const Index longer = plan_.summed.count() % plan_.parts;
  blocks_left_ = blocks_ = least + (number < longer ? 1 : 0);
  const Source total =
      reduce_blocks(corner, (number * least) + std::min(number, longer), blocks_, 0, part(chunk));
  if (total.data == part(chunk)) return;
  std::memcpy(part(chunk), total.data,
              plan_.shapes[corner.shape].results * size_of(plan_.nest.lane));
}

/// A sum of squares that overflowed, or that is so small that its terms may have underflowed, is
/// taken again of elements that are scaled by a power of two into the middle of the range.
template <class T>
void MapWorker::take_roots(const Corner& corner, Source squares, std::byte* to) {
  constexpr T least_safe = sizeof(T) == 4 ? 0x1p-40 : 0x1p-450;
  constexpr T up = sizeof(T) == 4 ? 0x1p90 : 0x1p600;
  const Index count = plan_.shapes[corner.shape].results;
  plan_.kernels.unary[Unary::sqrt](squares, to, count);
  for (const T scale : {1 / up, up}) {
    const auto is_unsafe = [&](Index i) {
      const auto root = read<T>(to + (i * sizeof(T)));
      return scale < 1 ? root == std::numeric_limits<T>::infinity() : root < least_safe;
    };
    Index i = 0;
    while (i < count && !is_unsafe(i)) ++i;
    if (i == count) continue;
    rescale_ = Factor(scale, plan_.nest.lane);
    const Source again = reduce_blocks(corner, 0, plan_.summed.count(), 0, buffer(extra));
    rescale_ = {};
    for (; i < count; ++i) {
      if (!is_unsafe(i)) continue;
      write(to + (i * sizeof(T)), std::sqrt(read<T>(again.data + (i * sizeof(T)))) / scale);
    }
  }
}

Source MapWorker::reduce(const Corner& corner, Index index, std::byte* to) {
  const MapNest& nest = plan_.nest;
  const Index count = plan_.shapes[corner.shape].results;
  Source total{to};
  if (nest.terms == 0) {
    const bool one = nest.reducer == Reducer::prod || nest.reducer == Reducer::all;
    plan_.kernels.spread(Factor(one, nest.lane).bytes.data(), to, 1, count);
  } else if (plan_.parts == 1) {
    blocks_left_ = blocks_ = plan_.summed.count();
    total = reduce_blocks(corner, 0, blocks_, 0, to);
  } else {
    total = {part(index * plan_.parts)};
    for (Index p = 1; p < plan_.parts; ++p) {
      plan_.kernels.join[join_of(nest.reducer)](total, {part((index * plan_.parts) + p)}, to,
                                                count);
      total = {to};
    }
  }
  if (nest.reducer == Reducer::mean) {
    const DType lane = real_dtype(nest.lane);
    plan_.divide(total, Factor(nest.terms, lane).bytes.data(), to,
                 count * size_of(nest.lane) / size_of(lane));
    return {to};
  }
  if (nest.reducer != Reducer::norm2 || nest.terms == 0) return total;
  nest.lane == DType::float32 ? take_roots<float>(corner, total, to)
                              : take_roots<double>(corner, total, to);
  return {to};
}

void MapWorker::finish(Index index) {
  Corner reading;
  Corner writing;
  plan_.kept.advance(reading, index);
  plan_.placed.advance(writing, index);
  const Shape& shape = plan_.shapes[reading.shape];
  const std::size_t inputs = data_.inputs.size();
  std::byte* const d = data_.output + plan_.nest.tensors[inputs].origin;
  const bool adds = !data_.beta.is_zero();

  std::byte* const to =
      !adds && shape.writer.is_in_place() ? d + writing.offset[0] : buffer(result);
  Source values = reduce(reading, index, to);
  if (!alpha_.is_one) {
    plan_.kernels.multiply(values, alpha_.bytes.data(), to, shape.results);
    values = {to};
  }
  const Index copies = plan_.repeated.count();
  for (Index copy = 0; copy < copies && (copy == 0 || hand_.keep_going(0)); ++copy) {
    Corner corner = writing;
    plan_.repeated.advance(corner, copy);
    const std::byte* addend = plan_.nest.has_addend ? data_.addend : data_.output;
    plan_.shapes[corner.shape].writer.run(
        values, adds ? source(inputs + 1, addend, corner.offset[1]) : Source{}, beta_,
        d + corner.offset[0], {buffer(extra), buffer(joined)}, spare_);
  }
}

}  // namespace ricci::cpu
