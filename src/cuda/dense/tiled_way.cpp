#include "cuda/dense/tiled_way.hpp"

#include <algorithm>
#include <cmath>

#include <ricci/core/operators.hpp>

#include "cuda/dense/banks.hpp"
#include "cuda/dense/rates.hpp"

namespace ricci::cuda {
namespace {

/// The instructions of a warp.
constexpr double tiled_start_instructions = 420;
constexpr double stage_instructions = 70;
constexpr double gather_instructions = 10;
constexpr double scatter_instructions = 13;

constexpr Index vector_bytes = 16;
/// Two `int`s for each row and column.
constexpr Index place_bytes = 8;
constexpr std::array<Role, 3> tiled_roles = {X, Y, D};

Index whole_vectors(Index bytes) { return round_up(bytes, vector_bytes); }

/// A way's box, and what follows from it.
struct Tile {
  Tile(const Nest& nest, const TiledWay& way)
      : element(size_of(nest.rules.lane)),
        is_complex(kind_of(nest.rules.lane) == Kind::complex),
        is_double(real_dtype(nest.rules.lane) == DType::float64),
        warp_rows(TiledPlan::rows_per_warp(is_complex)),
        boxes{way.box, way.box, way.box} {
    for (std::size_t l = 0; l < way.box.size(); ++l) {
      const Group group = nest.loops[l].group();
      (group == Group::rows ? rows : (group == Group::columns ? columns : terms)) *= way.box[l];
      boxes[group == Group::rows ? 1 : (group == Group::columns ? 0 : 2)][l] = 1;
    }
    const Index step = is_double ? 8 : vector_bytes / element;
    depth = round_up(terms, step);
    places = whole_vectors(
        place_bytes * ((way.row_warps * warp_rows) + (way.column_warps * way.column_groups * 8)));
    const double chunks = std::ceil(boxes_in(nest, way.box, true) / real(way.parts));
    stages = static_cast<Index>(std::min(real(way.stages), chunks));
  }

  /// With so much padding.
  double shared_bytes(double padding) const {
    const Index operands = stages * (((rows + columns) * depth * element) + (2 * vector_bytes));
    return real(places + vector_bytes) +
           ((1 + padding) * real(std::max(operands, rows * columns * element)));
  }

  Index element;
  bool is_complex;
  bool is_double;
  Index warp_rows;
  /// Of X, Y and D.
  std::array<PerLoop, 3> boxes;
  Index rows = 1;
  Index columns = 1;
  Index terms = 1;
  Index depth = 0;
  Index places = 0;
  /// Those that are used.
  Index stages = 0;
};

/// An operand's place in a stage: its own loops, and the terms as one more dimension.
struct Staged {
  /// For each loop, in bytes.
  PerLoop slots;
  Index pitch;
  Index bytes;
};

Staged stage_operand(const TiledWay& way, const Tile& tile, Role role, const Order& lines,
                     const Order& summed) {
  const auto flat = static_cast<int>(way.box.size());
  PerLoop box = tile.boxes[role];
  PerLoop places(box.size(), 0);
  Index count = 1;
  for (const int l : summed) places[l] = std::exchange(count, count * std::exchange(box[l], 1));
  box.push_back(tile.depth);

  const double warps = real(way.row_warps * way.column_warps);
  const double reads = real(role == X ? tile.warp_rows / 8 : way.column_groups) * warps;
  const Share& share = (*way.shares)[role];
  std::array<WarpAccess, 2> accesses = {
      share.access(tile.element, share.requests()),
      WarpAccess{tile.is_double ? tile.element : vector_bytes, reads * real(tile.depth) / 4}};
  for (PerLoop& at : accesses[0].coordinates) {
    Index term = 0;
    for (const int l : summed) term += std::exchange(at[l], 0) * places[l];
    at.push_back(term);
  }
  accesses[1].along(box, lines, [&](Index lane) {
    return role == X || tile.is_double ? lane / 4 : 2 * (lane % 4);
  });
  accesses[1].along(box, {flat}, [&](Index lane) { return tile.is_double ? lane % 4 : 0; });

  Order order = {flat};
  for (const int l : lines) order.push_back(l);
  SharedLayout best =
      lay_out(box, order, tile.element, tile.is_double ? tile.element : vector_bytes, accesses);
  if (tile.is_double) {
    std::ranges::rotate(order, order.begin() + 1);
    SharedLayout other = lay_out(box, order, tile.element, tile.element, accesses);
    if (other.turns < best.turns) best = std::move(other);
  }
  Staged staged{best.strides, best.strides[flat], whole_vectors(best.bytes)};
  staged.slots.pop_back();
  for (const int l : summed) staged.slots[l] = places[l] * staged.pitch;
  return staged;
}

}  // namespace

bool fits(const Nest& nest, const TiledWay& way, const Machine& machine) {
  int ranks[2] = {};
  for (std::size_t l = 0; l < way.box.size(); ++l) {
    const Group group = nest.loops[l].group();
    if (way.box[l] > 1 && group <= Group::columns) ++ranks[group == Group::rows ? 0 : 1];
  }
  return ranks[0] <= decltype(TiledPlan::rows)::capacity &&
         ranks[1] <= decltype(TiledPlan::columns)::capacity &&
         boxes_fit(nest, way.box, decltype(TiledPlan::boxes)::capacity) &&
         Tile(nest, way).shared_bytes(padding_share) <= real(most_shared_bytes(machine));
}

bool find_shares(const Nest& nest, TiledWay& way) {
  constexpr std::array<Index, 3> steps = {decltype(TiledPlan::x)::capacity,
                                          decltype(TiledPlan::y)::capacity,
                                          decltype(TiledPlan::d)::capacity};
  const Tile tile(nest, way);
  std::array<Share, 3> shares;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    std::optional<Share> share =
        find_share(nest, tiled_roles[i], tile.boxes[i], way.threads(), steps[i]);
    if (!share) return false;
    shares[i] = std::move(*share);
  }
  way.shares = std::move(shares);
  return true;
}

Effort effort_of(const Nest& nest, const TiledWay& way, const Machine& machine) {
  const Tile tile(nest, way);
  const double warps = real(way.row_warps * way.column_warps);
  const double groups = real(way.column_groups);
  const double chunks = boxes_in(nest, way.box, true);
  const double banks = real(tile.element) / 4;
  const double registers = tile.element == 16 ? std::min(128.0, 60 + (32 * groups))
                                              : 48 + (groups * (tile.is_complex ? 12 : 18));
  Effort effort{.weights = rates::tiled_weights};
  effort.blocks = boxes_in(nest, way.box, false);
  effort.resident =
      resident_blocks(machine, way.threads(), registers, tile.shared_bytes(padding_share / 2));

  // These are of one warp.
  double per_chunk = stage_instructions;
  double per_tile = tiled_start_instructions;
  for (std::size_t i = 0; i < tiled_roles.size(); ++i) {
    const Role role = tiled_roles[i];
    const double visits = effort.blocks * (role == D ? 1 : chunks);
    const Footprint footprint = footprint_of(nest, role, nest.order_of(role), tile.boxes[i]);
    effort.add_traffic(nest, role, footprint, visits, machine);
    double requests = real(volume_of(tile.boxes[i])) / warp_size;
    double steps = std::ceil(requests / warps);
    double lines = footprint.lines;
    double sector_bytes = footprint.sector_bytes;
    if (way.shares) {
      const Share& share = (*way.shares)[i];
      requests = share.requests();
      steps = real(share.steps);
      lines = requests * share.request.lines;
      sector_bytes = requests * share.request.sector_bytes;
    }
    effort.turns += visits * (lines + (requests * banks * (role == D ? 2 : 1)));
    if (role == D) effort.l2_written_bytes = visits * sector_bytes;
    (role == D ? per_tile : per_chunk) +=
        steps * (role == D ? scatter_instructions : gather_instructions);
  }

  const double depth = real(tile.depth);
  const double rows = real(tile.warp_rows) / 8;
  const double products = real(tile.warp_rows) * 8 * groups * depth * (tile.is_complex ? 4 : 1);
  const double reads =
      tile.is_double ? (rows + groups) * depth / 4 : (rows + (2 * groups)) * depth * banks / 4;
  const double rate = tile.is_double ? machine.float64_tensor_rate : machine.float32_rate;
  per_chunk += (2 * reads) + (products / (tile.is_double ? 1024 : warp_size));
  per_tile += 3 * rows * 2 * groups;
  const double visits = effort.blocks * chunks;
  effort.turns += visits * warps * reads * (tile.is_double ? banks : 2);
  effort.instructions = warps * ((visits * per_chunk) + (effort.blocks * per_tile));
  effort.arithmetic_cycles = visits * warps * products / rate;
  effort.waits_for_loads = std::ceil(chunks / real(way.stages - 1));
  effort.tile_instructions = warps * effort.blocks * per_tile;
  effort.tile_cycles = rates::instruction_wait * per_tile;
  // A warp has a quarter of the arithmetic units.
  effort.waiting_cycles =
      effort.tile_cycles +
      (chunks * (rates::barrier_wait +
                 (tile.is_double ? (rates::instruction_wait * per_chunk) + (3 * products / rate)
                                 : 1.2 * per_chunk)));
  return effort;
}

Pass build_tiled(const Nest& nest, const Setting& setting, const TiledWay& way, double seconds) {
  const Tile tile(nest, way);
  const auto& [x_share, y_share, d_share] = *way.shares;
  const Order rows = nest.only(Group::rows, x_share.order);
  const Order columns = nest.only(Group::columns, y_share.order);
  const Order summed = nest.only(Group::summed, x_share.order);
  const Staged x = stage_operand(way, tile, X, rows, summed);
  const Staged y = stage_operand(way, tile, Y, columns, summed);
  const std::array accesses = {
      d_share.access(tile.element, d_share.requests()),
      WarpAccess{tile.element, d_share.requests()}
          .along(way.box, rows, [](Index lane) { return lane / 4; })
          .along(way.box, columns, [](Index lane) { return 2 * (lane % 4); })};
  const SharedLayout d =
      lay_out(tile.boxes[2], d_share.order, tile.element, tile.element, accesses);

  const auto number = [](Index value) { return static_cast<int>(value); };
  TiledPlan plan{};
  plan.lane = nest.rules.lane;
  plan.conjugates_result = nest.rules.ports[Y].conjugate;
  plan.conjugates_x = nest.rules.ports[X].conjugate != plan.conjugates_result;
  plan.is_padded = tile.depth > tile.terms;
  plan.row_warps = number(way.row_warps);
  plan.column_warps = number(way.column_warps);
  plan.column_groups = number(way.column_groups);
  plan.stages = number(way.stages);
  plan.depth = number(tile.depth);
  plan.stages_begin = number(tile.places);
  plan.stage_bytes = number(x.bytes + y.bytes);
  plan.y_begin = number(x.bytes);
  plan.x_pitch = number(x.pitch);
  plan.y_pitch = number(y.pitch);
  const Guards guards(nest, way.box);
  write_walk(plan.rows, way.box, rows, {x.slots, d.strides}, guards.units());
  write_walk(plan.columns, way.box, columns, {y.slots, d.strides}, guards.units());
  write_boxes(plan.boxes, plan.grid, nest, way.box, tiled_roles, way.parts);
  write_spread(plan.x, nest, X, tile.boxes[0], x_share, x.slots, guards);
  write_spread(plan.y, nest, Y, tile.boxes[1], y_share, y.slots, guards);
  write_spread(plan.d, nest, D, tile.boxes[2], d_share, d.strides, guards);
  plan.grid.threads = number(way.threads());
  plan.grid.shared_bytes =
      number(tile.places + std::max(tile.stages * plan.stage_bytes, whole_vectors(d.bytes)));

  std::string text = "tiled ";
  text.append(spell(way.box, rows)).append(" by ").append(spell(way.box, columns));
  text.append(" over ").append(spell(way.box, summed)).append(", ");
  text.append(std::to_string(way.row_warps)).append("x").append(std::to_string(way.column_warps));
  text.append(" warps, ").append(std::to_string(way.stages)).append(" stages");
  if (way.parts > 1) text.append(", ").append(std::to_string(way.parts)).append(" parts");
  return std::make_unique<KernelPass<TiledPlan>>(setting.launcher, nest, plan, std::move(text),
                                                 seconds);
}

}  // namespace ricci::cuda
