#include "cpu/buffers.hpp"

#include <algorithm>

#include "cpu/footprint.hpp"
#include "cpu/grid.hpp"
#include "cpu/rounding.hpp"
#include "cpu/tile_choice.hpp"

namespace ricci::cpu {
namespace {

/// From so many terms, and vectors of columns, a panel of X counts as long and as much reused.
constexpr Index long_row = 128;
constexpr Index reused_vectors = 12;
/// From so many terms, a line for each element of a panel overflows level 1.
constexpr Index scattered_row = 48;
constexpr Index min_even_terms = 8;
/// Fewer terms are few enough streams for a tile, and shorter streams gain nothing by axpys.
constexpr Index min_axpy_terms = 8;
constexpr Index min_axpy_stream_bytes = page_bytes;
/// An operand whose elements are used more often leaves memory time enough without dealing.
constexpr double most_dealt_uses = 32;
/// From so many terms an outer tile lasts long enough to fetch its own part of D.
constexpr Index fetching_terms = 64;
/// Panels are packed in short runs, which so many rows make up for.
constexpr double min_rows_for_panels = 48;

/// Rows that lie an odd number of lines apart spread over all the sets of a cache.
Index spread(Index pitch) { return pitch % (4 * line_bytes) == 0 ? pitch + line_bytes : pitch; }

bool contains(const Order& order, int loop) { return std::ranges::count(order, loop) > 0; }

}  // namespace

Buffers::Buffers(const Sides& sides, const Schedule& schedule, const Machine& machine)
    : sides_(sides), schedule_(schedule), machine_(machine) {
  const Nest& nest = sides.nest;
  for (const Role role : {X, Y}) {
    if (!schedule.packs[role]) seen_[role] = Placement::of(nest, role);
  }
  if (schedule.stage == Stage::none) seen_[D] = Placement::of(nest, D);
  if (schedule.stage == Stage::mirror) {
    seen_[D] = Placement::dense(schedule.block, sides.loops_of[D], size_of(nest.lane));
  }
  // The placements that are given limit the runs, and the others are made to fit them.
  const auto [run, run_loops] = lane_run(schedule.block);
  if (const auto panels = choose_panels(run)) seen_[Y] = lay_out_panels(*panels);
  for (const Role role : {X, Y, D}) {
    if (seen_[role].element_bytes == 0) seen_[role] = lay_out(role, run_loops);
  }
}

std::pair<Index, std::size_t> Buffers::lane_run(const PerLoop& shape) const {
  const Index element_bytes = size_of(sides_.nest.lane);
  Index run = 1;
  std::size_t loops = 0;
  for (const int l : sides_.lanes()) {
    for (const Role role : {X, Y, D}) {
      if (shape[l] > 1 && sides_.has_lanes(role) && seen_[role].element_bytes != 0 &&
          seen_[role].strides[l] != run * element_bytes) {
        return {run, loops};
      }
    }
    run *= shape[l];
    ++loops;
  }
  return {run, loops};
}

bool Buffers::goes_by_runs(const PerLoop& shape) const {
  if (!sides_.sum.empty()) return axpy_stream_bytes(shape) > 0;
  return lane_run(shape).first * size_of(sides_.nest.lane) > 2 * machine_.copies->vector_bytes;
}

Index Buffers::axpy_stream_bytes(const PerLoop& shape) const {
  const bool outer = sides_.form == Form::outer;
  if (sides_.form == Form::dot || schedule_.packs[Y] || (!outer && schedule_.packs[X]) ||
      sides_.bytes[Y] <= machine_.l2_bytes) {
    return 0;
  }
  // With more rows in all, arithmetic outweighs memory, and tiles are better at that.
  if (sides_.nest.volume() > max_axpy_height * sides_.nest.elements(Y)) return 0;
  const Index rows = count_in(shape, sides_.rows);
  const Index terms = count_in(shape, sides_.sum);
  const bool has_kernel =
      outer ? rows <= max_axpy_height &&
                  machine_.tiles(sides_.nest.lane).outer_axpys[rows - 1] != nullptr
            : rows * count_in(shape, sides_.columns) == 1;
  if (terms < min_axpy_terms || !has_kernel) return 0;
  const Index run_bytes = lane_run(shape).first * size_of(sides_.nest.lane);
  if (run_bytes < 2 * machine_.copies->vector_bytes) return 0;
  // A stream goes on from one axpy to the next if each term's run follows that of the term before.
  const int l = sides_.sum[0];
  const Index pitch =
      std::max(std::abs(seen_[Y].strides[l]), outer ? 0 : std::abs(seen_[X].strides[l]));
  const Index bytes = run_bytes <= axpy_strip_bytes(rows) && pitch < run_bytes + line_bytes
                          ? run_bytes * std::min(shape[l], terms / fused_terms)
                          : std::min(run_bytes, axpy_strip_bytes(rows));
  return bytes >= min_axpy_stream_bytes ? bytes : 0;
}

Index Buffers::even_terms(const PerLoop& shape) const {
  Index count = 1;
  Term step;
  for (const int l : sides_.sum) {
    if (shape[l] == 1) continue;
    const Term stride{.x = seen_[X].strides[l], .y = seen_[Y].strides[l]};
    if (count == 1) step = stride;
    if (stride.x != count * step.x || stride.y != count * step.y) break;
    count *= shape[l];
  }
  return count < min_even_terms ? 1 : count;
}

bool Buffers::tiles_fetch_d(const PerLoop& shape) const {
  return sides_.form == Form::outer && kind_of(sides_.nest.lane) >= Kind::real &&
         count_in(shape, sides_.sum) >= fetching_terms && even_terms(shape) > 1;
}

bool Buffers::deals(Role role, const PerLoop& shape, Index panels) const {
  const Nest& nest = sides_.nest;
  const Order& own = role == X ? sides_.rows : sides_.columns;
  if (schedule_.packs[role] || own.empty() || &own == &sides_.lanes() ||
      sides_.bytes[role] <= machine_.l2_bytes ||
      nest.volume() > most_dealt_uses * nest.elements(role)) {
    return false;
  }
  const Order& loops = sides_.loops_of[role];
  const Index pitch = std::abs(nest.loops[own[0]].stride[role]);
  if (pitch < line_bytes || pitch >= page_bytes || panels * pitch < page_bytes ||
      !nest.loops[loops[0]].summed) {
    return false;
  }
  const Footprint footprint(nest, role, loops, shape);
  return footprint.run_bytes >= page_bytes &&
         std::ranges::count(std::span(loops).first(footprint.run_loops), own[0]) > 0;
}

std::optional<Placement::Panels> Buffers::choose_panels(Index run) const {
  const Nest& nest = sides_.nest;
  const PerLoop& block = schedule_.block;
  const Index element_bytes = size_of(nest.lane);
  if (sides_.form != Form::outer || !schedule_.packs[Y] || !nest.is_native(Y)) return std::nullopt;
  const Index terms = count_in(block, sides_.sum);
  const Index columns = count_in(block, sides_.columns);
  if (terms < min_even_terms || real(terms * columns * element_bytes) <= machine_.l1_bytes / 2 ||
      nest.volume() / nest.elements(Y) < min_rows_for_panels || columns == 1) {
    return std::nullopt;
  }
  const int l = *std::ranges::find_if(sides_.columns, [&](int c) { return block[c] > 1; });
  const Index per_vector = machine_.copies->vector_bytes / element_bytes;
  // Panels end each run with their loop, which must not cost a vector or a tile more.
  if (run < block[l] || (run > block[l] && block[l] % per_vector != 0)) return std::nullopt;
  const Index vectors = divide_up(block[l], per_vector);
  const Index all_vectors = vectors * (columns / block[l]);
  const TileChoice tile(machine_.tiles(nest.lane), {.rows = count_in(block, sides_.rows),
                                                    .columns = all_vectors,
                                                    .terms = terms,
                                                    .parts = parts_of(nest.lane)});
  const Index width = divide_up(all_vectors, tile.column_panels);
  if (all_vectors > vectors && vectors % width != 0) return std::nullopt;
  return Placement::Panels{.loop = l, .width = width * per_vector};
}

Placement Buffers::lay_out_panels(Placement::Panels panels) const {
  const PerLoop& block = schedule_.block;
  Placement placement{.strides = PerLoop(block.size()), .element_bytes = size_of(sides_.nest.lane)};
  placement.strides[panels.loop] = placement.element_bytes;
  Index pitch = panels.width * placement.element_bytes;
  const auto place = [&](const Order& loops) {
    for (const int l : loops) {
      if (l != panels.loop) placement.strides[l] = std::exchange(pitch, pitch * block[l]);
    }
  };
  place(sides_.sum);
  panels.stride = spread(pitch);
  pitch = panels.stride * divide_up(block[panels.loop], panels.width);
  place(sides_.columns);
  place(sides_.batch);
  placement.panels = panels;
  placement.buffer_bytes = round_up(pitch, line_bytes);
  return placement;
}

bool Buffers::transposes_x() const {
  const PerLoop& block = schedule_.block;
  const Index terms = count_in(block, sides_.sum);
  const Index column_bytes = count_in(block, sides_.columns) * size_of(sides_.nest.lane);
  if (terms < scattered_row || column_bytes < reused_vectors * machine_.copies->vector_bytes)
    return false;
  const int innermost = sides_.loops_of[X][0];
  if (sides_.nest.loops[innermost].summed) return false;
  // Along a row, the level-1 prefetcher runs several terms ahead, and across rows only one. If the
  // rows of a tile are no neighbours, each also takes a line of its own for every term.
  return terms >= long_row || (!sides_.rows.empty() && sides_.rows[0] != innermost);
}

Placement Buffers::lay_out(Role role, std::size_t run_loops) const {
  const PerLoop& block = schedule_.block;
  const Index vector_bytes = machine_.copies->vector_bytes;
  Placement placement{.strides = PerLoop(block.size()), .element_bytes = size_of(sides_.nest.lane)};
  Index pitch = placement.element_bytes;
  const auto place = [&](int l) {
    placement.strides[l] = pitch;
    pitch *= block[l];
  };
  const Order& lanes = sides_.lanes();
  if (sides_.has_lanes(role)) {
    // The outer kernels load whole vectors from a pack of Y, so each of its runs starts a vector.
    const bool pads = role == Y && sides_.form == Form::outer;
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      if (pads && i == run_loops) pitch = round_up(pitch, vector_bytes);
      place(lanes[i]);
    }
    if (pads || pitch > 2 * vector_bytes) pitch = spread(round_up(pitch, vector_bytes));
    // The terms lie as the kernels visit them, so that the level-1 prefetcher can follow.
    for (const int l : sides_.sum) {
      if (pads) place(l);
    }
  }
  if (role == X && sides_.form == Form::outer && transposes_x()) {
    for (const int l : sides_.sum) place(l);
    pitch = spread(pitch);
  }
  // The other loops keep the tensor's order, which makes the copy simple, with the batch outermost.
  bool previous_summed = false;
  for (const bool batch : {false, true}) {
    for (const int l : sides_.loops_of[role]) {
      if (placement.strides[l] != 0 || contains(sides_.batch, l) != batch) continue;
      const bool summed = sides_.nest.loops[l].summed;
      if (block[l] > 1 && std::exchange(previous_summed, summed) != summed) pitch = spread(pitch);
      place(l);
    }
  }
  // The slack lets the last short run be loaded as a whole vector.
  placement.buffer_bytes = round_up(pitch + vector_bytes, line_bytes);
  return placement;
}

Route Buffers::route(Role role, const PerLoop& shape) const {
  const Nest& nest = sides_.nest;
  const CopyKernels& kernels = *machine_.copies;
  const Role buffered = role == C ? D : role;
  const PerLoop part = restrict_block(shape, sides_.loops_of[buffered]);
  const Placement tensor = Placement::of(nest, role);
  const Placement& buffer = seen_[buffered];
  if (role == D) {
    const Conversion cast(nest.lane, nest.via[D], nest.dtype[D], false, kernels);
    const Placement mirror = Placement::dense(schedule_.block, sides_.loops_of[D], 1);
    const bool streams = machine_.streams(sides_.bytes[D], sides_.all_bytes());
    Route way(part, buffer, tensor, mirror, cast, streams ? Stores::streamed : Stores::cached,
              kernels);
    // The estimate of the scratch knows only the whole block, so a short one must need no more.
    if (shape == schedule_.block || way.temporary_bytes() == 0 ||
        way.temporary_bytes() <= route(D, schedule_.block).temporary_bytes()) {
      return way;
    }
    return {part, buffer, tensor, mirror, cast, Stores::cached, kernels};
  }
  // The kernels conjugate X and Y themselves.
  const Conversion cast(nest.dtype[role], nest.via[role], nest.lane, role == C && nest.conjugate[C],
                        kernels);
  return {part, tensor, buffer, buffer, cast, Stores::cached, kernels};
}

}  // namespace ricci::cpu
