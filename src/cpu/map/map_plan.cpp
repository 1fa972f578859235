#include "cpu/map/map_plan.hpp"

#include <algorithm>

#include <ricci/core/operators.hpp>

#include "cpu/rounding.hpp"

namespace ricci::cpu {
namespace {

/// Memory delivers runs of this length about as fast as longer ones.
constexpr Index long_run_bytes = 8 * line_bytes;
/// A tensor this many times smaller than the largest has no say in the shape of a block.
constexpr double negligible = 16;
/// Chunks for each worker, so that one that is held up costs little.
constexpr Index chunks_per_worker = 4;
/// From so many terms on, the results of a fold take little room beside them.
constexpr Index many_terms = 16;

double estimate_cycles(const MapNest& nest) {
  constexpr double cycles_per_byte = 0.06;
  constexpr double cycles_per_function = 3;
  const auto lane_bytes = real(size_of(nest.lane));
  double per_element = cycles_per_byte * lane_bytes;
  for (const MapTensor& input : nest.inputs()) {
    per_element += cycles_per_byte * lane_bytes;
    if (input.unary >= Unary::sqrt) per_element += cycles_per_function * lane_bytes / 4;
  }
  return (per_element * real(count_in(nest.extents, nest.computed))) +
         (cycles_per_byte * nest.bytes(nest.results()[0]));
}

Index elements_in(const MapNest& nest, const PerLoop& block) {
  return std::max(count_in(block, nest.computed), count_in(block, nest.written));
}

/// Long runs in every large tensor, and then as long a run in the leading one as there is room for.
PerLoop choose_block(const MapNest& nest, double max_elements) {
  const Nest loops = nest.with_roles({});
  PerLoop block(nest.extents.size(), 1);
  const auto grow = [&](std::span<const Order> orders, double longest) {
    for (Index run = 2; real(run) <= longest; run *= 2) {
      for (const Order& order : orders) {
        PerLoop larger = block;
        grow_block(larger, loops, order, run);
        if (real(elements_in(nest, larger)) <= max_elements) block = larger;
      }
    }
  };
  double largest = 0;
  for (const MapTensor& tensor : nest.tensors) largest = std::max(largest, nest.bytes(tensor));
  std::vector<Order> orders;
  for (const MapTensor& tensor : nest.tensors) {
    if (negligible * nest.bytes(tensor) < largest) continue;
    orders.push_back(nest.with_roles({&tensor, 1}).order_of(X));
  }
  grow(orders, real(long_run_bytes / size_of(nest.lane)));
  grow({&nest.computed, 1}, 2 * max_elements);
  if (!nest.repeated.empty()) grow({&nest.written, 1}, 2 * max_elements);
  limit_ragged_loops(loops, block);
  return block;
}

/// Whether the block is one run of the leading tensor.
bool is_one_run(const MapNest& nest, const PerLoop& block) {
  const Order& order = nest.computed;
  const int* cut = std::ranges::find_if(order, [&](int l) { return block[l] < nest.extents[l]; });
  return cut == order.end() ||
         std::all_of(cut + 1, order.end(), [&](int l) { return block[l] == 1; });
}

/// Whether a block is read once where it lies, by a fold that leaves little of it.
bool folds_in_place(const MapNest& nest, const PerLoop& block) {
  const MapTensor& input = nest.inputs()[0];
  return nest.inputs().size() == 1 && input.dtype == nest.lane && input.unary == Unary::identity &&
         nest.reducer != Reducer::norm2 && count_in(block, nest.summed) >= many_terms &&
         placement_of(input, block, nest.computed).is_buffer();
}

}  // namespace

MapPlan::MapPlan(const Step& step, const Machine& host, double scratch_limit)
    : nest(step),
      machine(host),
      kernels(map_kernels(host.isa, nest.lane)),
      divide(map_kernels(host.isa, real_dtype(nest.lane)).divide),
      workers(host.threads),
      cycles(estimate_cycles(nest)) {
  if (cycles < 3 * machine.fork_cycles) workers = 1;
  const double written = nest.bytes(nest.results()[0]);
  double bytes = written;
  for (const MapTensor& input : nest.inputs()) bytes += nest.bytes(input);
  streams = nest.summed.empty() && machine.streams(written, bytes);

  // A few blocks share level 1, unless they are read only once, or a transposition needs long runs
  // both ways.
  const auto lane_bytes = real(size_of(nest.lane));
  double elements = machine.l1_bytes / 3 / lane_bytes;
  const double more = machine.l2_bytes / 16 / lane_bytes;
  if (!is_one_run(nest, choose_block(nest, elements)) ||
      folds_in_place(nest, choose_block(nest, more))) {
    elements = more;
  }
  for (;; elements /= 2) {
    cut(choose_block(nest, elements));
    if (real(scratch_bytes()) <= scratch_limit || (elements <= 1 && workers == 1)) break;
    if (elements <= 1) workers = 1;
  }
}

void MapPlan::cut(const PerLoop& extents) {
  block = extents;
  const Nest reading = nest.with_roles(nest.inputs());
  const Nest writing = nest.with_roles(nest.results());
  kept = Grid(reading, block, nest.kept);
  summed = Grid(reading, block, nest.summed);
  placed = Grid(writing, block, nest.kept);
  repeated = Grid(writing, block, nest.repeated);

  const auto step_along = [&](const Order& loops, const MapTensor& tensor) -> std::optional<Index> {
    const int* l = std::ranges::find_if(loops, [&](int i) { return block[i] < nest.extents[i]; });
    return l == loops.end() ? std::nullopt : std::optional(block[*l] * tensor.strides[*l]);
  };
  for (std::size_t t = 0; t < nest.tensors.size(); ++t) {
    const MapTensor& tensor = nest.tensors[t];
    ahead[t] = step_along(t < nest.inputs().size() ? nest.summed : nest.repeated, tensor)
                   .value_or(step_along(nest.kept, tensor).value_or(0));
  }

  parts = workers > 1 ? divide_up(chunks_per_worker * workers, kept.count()) : 1;
  if (machine.tuning.sum_parts > 0) parts = machine.tuning.sum_parts;
  parts = std::min(parts, summed.count());
  part_bytes = round_up(count_in(block, nest.kept) * size_of(nest.lane), line_bytes);
  levels = 0;
  for (Index left = summed.count(); left > 1; left = divide_up(left, radix)) ++levels;

  // A unary may take complex numbers and give real ones. The spare line keeps buffers off each
  // other's cache sets.
  const bool narrows = std::ranges::any_of(nest.inputs(), [&](const MapTensor& input) {
    return kind_of(input.via) == Kind::complex && kind_of(nest.lane) != Kind::complex;
  });
  const Index element_bytes = size_of(nest.lane) * (narrows ? 2 : 1);
  buffer_bytes = round_up(elements_in(nest, block) * element_bytes, line_bytes) + line_bytes;

  shapes.clear();
  temporary_bytes = 0;
  for (const PerLoop& shape : block_shapes(reading, block)) {
    std::vector<Reader> readers;
    for (const MapTensor& input : nest.inputs()) {
      readers.emplace_back(input, shape, nest.computed, nest.lane, machine);
      temporary_bytes = std::max(temporary_bytes, readers.back().temporary_bytes());
    }
    shapes.push_back({std::move(readers), Folder(nest, shape, machine),
                      Writer(nest, shape, streams, machine), count_in(shape, nest.computed),
                      count_in(shape, nest.kept)});
    temporary_bytes = std::max(temporary_bytes, shapes.back().writer.temporary_bytes());
  }
}

}  // namespace ricci::cpu
