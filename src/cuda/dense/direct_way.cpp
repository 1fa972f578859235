#include "cuda/dense/direct_way.hpp"

#include <algorithm>
#include <cmath>

#include <ricci/core/operators.hpp>

#include "cuda/dense/rates.hpp"
#include "cuda/dense/walks.hpp"

namespace ricci::cuda {
namespace {

/// The instructions of a warp.
constexpr double direct_start_instructions = 80;
constexpr double direct_axis_instructions = 18;
constexpr double chunk_instructions = 20;
constexpr double term_instructions = 6;
constexpr double load_instructions = 3;
constexpr double general_load_instructions = 9;
constexpr double call_instructions = 45;
constexpr double cell_instructions = 12;

/// Odd, so that a team's members are in different banks.
Index pitch_of(const DirectWay& way) { return (volume_of(way.threads) / way.team) | 1; }

}  // namespace

Index shared_bytes_of(const Nest& nest, const DirectWay& way) {
  if (way.team == 1) return 0;
  return way.team * pitch_of(way) * way.shape.rows * way.shape.columns * nest.lane_bytes();
}

Effort effort_of(const Nest& nest, const DirectWay& way, const Machine& machine) {
  const PerLoop box = way.box();
  const PerLoop warp = first_warp(way.threads, way.order);
  const auto [rows, columns, unroll] = way.shape;
  const Index threads = volume_of(way.threads);
  const double warps = real(divide_up(threads, warp_size));
  const double chunks = boxes_in(nest, box, true);
  const double terms = real(volume_of(way.terms));
  const double batches = std::ceil(terms / unroll);
  const double cells = rows * columns;
  const bool calls = nest.rules.need_calls();

  Effort effort;
  effort.blocks = boxes_in(nest, box, false);
  const bool is_large = way.is_product ? way.cells == Cells::square : calls;
  effort.resident =
      resident_blocks(machine, threads, is_large ? 112 : 72, real(shared_bytes_of(nest, way)));
  const double visits = effort.blocks * chunks;
  double loads = 0;
  for (int input = 0; input < nest.rules.inputs; ++input) {
    const auto role = static_cast<Role>(input);
    const Order order = nest.order_of(role);
    const double lines = role == Y && way.is_product && way.cells != Cells::lined ? columns : rows;
    const Footprint request = footprint_of(nest, role, order, warp);
    loads += lines;
    effort.add_traffic(nest, role, footprint_of(nest, role, order, box), visits, machine);
    effort.turns += visits * warps * terms * lines *
                    std::max(request.lines, real(nest.element_bytes(role)) / 8);
  }
  const Order written = nest.order_of(D);
  const Footprint request = footprint_of(nest, D, written, warp);
  const double stores =
      effort.blocks * real(volume_of(box, written)) / real(volume_of(warp, written));
  effort.add_traffic(nest, D, footprint_of(nest, D, written, box), effort.blocks, machine);
  // A sector that is written in part costs more than a whole one.
  const double missed = request.sector_bytes - (request.run * request.pieces);
  effort.l2_written_bytes = stores * (request.sector_bytes + (missed / 3));
  const double rounds = std::ceil(std::log2(real(way.team)));
  const double handed = way.team > 1 ? rounds * cells * real(nest.lane_bytes()) / 2 : 0;
  effort.turns += (stores * request.lines) + (effort.blocks * warps * handed);

  const double products = cells * (kind_of(nest.rules.lane) == Kind::complex ? 4 : 1);
  const double per_term =
      way.is_product ? term_instructions + (load_instructions * loads) + products
                     : loads * (general_load_instructions + (calls ? call_instructions : 0));
  double axes[2] = {real(std::ssize(spanned(way.threads, way.order))), 0};
  for (std::size_t l = 0; l < box.size(); ++l) {
    if (box[l] < nest.loops[l].extent) ++axes[nest.loops[l].summed ? 1 : 0];
  }
  const double per_chunk = chunk_instructions + (direct_axis_instructions * axes[1]) +
                           (batches * unroll * per_term) + (way.is_product ? 0 : 25 * batches);
  const double per_tile = direct_start_instructions + (direct_axis_instructions * axes[0]) +
                          (cells * cell_instructions) + (rounds * (16 + (4 * cells)));
  effort.instructions = warps * ((visits * per_chunk) + (effort.blocks * per_tile));
  const bool is_double = real_dtype(nest.rules.lane) == DType::float64;
  effort.arithmetic_cycles = visits * warps * warp_size * batches * unroll * products /
                             (is_double ? machine.float64_rate : machine.float32_rate);
  effort.waits_for_loads = chunks * batches * (way.is_product ? 1 : nest.rules.inputs);
  effort.tile_instructions = warps * effort.blocks * per_tile;
  effort.tile_cycles = (rounds * rates::barrier_wait) + (rates::instruction_wait * per_tile);
  effort.waiting_cycles = effort.tile_cycles + (rates::instruction_wait * chunks * per_chunk);
  return effort;
}

Pass build_direct(const Nest& nest, const Setting& setting, const DirectWay& way, double seconds) {
  const PerLoop box = way.box();
  const Guards guards(nest, box);
  DirectPlan plan{};
  plan.cells = way.cells;
  plan.is_product = way.is_product;
  plan.team_size = static_cast<int>(way.team);
  plan.pitch = Divisor(static_cast<std::uint32_t>(pitch_of(way)));
  plan.term_count = static_cast<int>(volume_of(way.terms));
  plan.rules = nest.rules;
  write_boxes(plan.boxes, plan.grid, nest, box, {X, Y, Z, D, C}, way.parts);
  plan.grid.threads = static_cast<int>(round_up(volume_of(way.threads), warp_size));
  plan.grid.shared_bytes = static_cast<int>(shared_bytes_of(nest, way));

  PerLoop slots(box.size(), 0);
  Index next[2] = {1, pitch_of(way)};
  for (const int l : way.order) {
    Index& stride = next[nest.loops[l].summed ? 1 : 0];
    slots[l] = std::exchange(stride, stride * way.threads[l]);
  }
  const Strides<role_count> strides = {strides_of(nest, X), strides_of(nest, Y),
                                       strides_of(nest, Z), strides_of(nest, D),
                                       strides_of(nest, C)};
  const auto& [x, y, z, d, c] = strides;
  const PerLoop& units = guards.units();
  write_walk(plan.threads, way.threads, way.order, {x, y, z, d, c, slots}, units);
  const std::span<Site<role_count>> lines = plan.lines;
  write_sites(lines.first(way.shape.rows), way.rows, way.order, way.threads, strides, units,
              unused_row);
  write_sites(lines.subspan(way.shape.rows), way.columns, way.order, way.threads, strides, units,
              unused_column);
  write_sites<max_map_operands>(plan.terms, way.terms, way.order, way.threads, {x, y, z}, units,
                                unused_step);

  std::string text = way.is_product ? "direct " : "general ";
  text.append(spell(way.threads, way.order)).append(" threads in teams of ");
  text.append(std::to_string(way.team)).append(", ");
  text.append(std::to_string(volume_of(way.rows))).append("x");
  text.append(std::to_string(volume_of(way.columns))).append(" cells, ");
  text.append(spell(way.terms, way.order)).append(" terms");
  if (way.parts > 1) text.append(", ").append(std::to_string(way.parts)).append(" parts");
  return std::make_unique<KernelPass<DirectPlan>>(setting.launcher, nest, plan, std::move(text),
                                                  seconds);
}

}  // namespace ricci::cuda
