#include "cpu/block_cost.hpp"

#include <algorithm>

#include "cpu/buffers.hpp"
#include "cpu/grid.hpp"
#include "cpu/rates.hpp"
#include "cpu/rounding.hpp"
#include "cpu/tile_choice.hpp"

namespace ricci::cpu {
namespace {

/// The most terms that a kernel should add in a row, lest the sum drift.
constexpr double max_chain = 1024;
/// The processor foresees the end of a loop of so many turns.
constexpr double predicted_terms = 32;
constexpr Index alias_bytes = 2048;
/// The two ends of such a run, which cannot stream, cost little.
constexpr Index mostly_whole_lines_bytes = 4096;

/// The block as the kernels count it: in vectors along the lanes, and in elements elsewhere.
class Tiling {
 public:
  Tiling(const Schedule& schedule, const Sides& sides, const Buffers& buffers,
         const Machine& machine)
      : schedule_(schedule),
        sides_(sides),
        buffers_(buffers),
        machine_(machine),
        element_bytes_(size_of(sides.nest.lane)),
        per_vector_(machine.copies->vector_bytes / element_bytes_),
        run_(buffers.lane_run(schedule.block).first),
        runs_(count_in(schedule.block, sides.lanes()) / run_),
        rows_(count(sides.rows)),
        columns_(count(sides.columns)),
        terms_(real(count(sides.sum))),
        entries_(real(count(sides.batch))),
        tile_(machine.tiles(sides.nest.lane), {.form = sides.form,
                                               .rows = rows_,
                                               .columns = columns_,
                                               .terms = count(sides.sum),
                                               .parts = parts_of(sides.nest.lane),
                                               .masked = is_masked()}),
        by_runs_(buffers.goes_by_runs(schedule.block)),
        in_panels_(buffers.seen(Y).panels.has_value()),
        x_follows_terms_(sides.sum.empty() ||
                         std::abs(buffers.seen(X).strides[sides.sum[0]]) <= element_bytes_),
        even_terms_(buffers.even_terms(schedule.block)),
        down_(by_runs_ ? (by_axpys() ? 1 : rows_) : tile_.row_panels),
        across_(by_runs_ ? (sides.form == Form::outer ? runs_ : columns_) : tile_.column_panels) {}

  double outputs() const { return entries_ * real(rows_) * real(columns_); }

  double core_cycles() const {
    const Form form = sides_.form;
    const double outputs = real(rows_) * real(columns_) * parts_of(sides_.nest.lane);
    if (by_axpys()) return axpy_cycles(entries_ * outputs);
    if (by_runs_) {
      const double runs =
          entries_ * real(rows_) * real(columns_) / real(divide_up(run_, per_vector_));
      return (rate::product_vector * entries_ * outputs) + rate::kernel_call +
             (runs * (rate::product_run + (run_ % per_vector_ != 0 ? rate::partial_store : 0.0)));
    }
    const double tiles = down() * across();
    double cycles = tiles * terms_ * tile_.cycles * drift_factor();
    if (!schedule_.packs[Y]) cycles += rate::direct_load * terms_ * real(columns_) * down();
    if (!schedule_.packs[X] && sides_.has_lanes(X))
      cycles += rate::direct_load * terms_ * real(rows_) * across();
    const bool dense = kind_of(sides_.nest.lane) >= Kind::real && !is_masked() &&
                       (run_ % (4 * per_vector_) == 0 || run_ > 8 * per_vector_ ||
                        (runs_ == 1 && run_ % per_vector_ == 0));
    if (tile_.is_short) {
      cycles += (tiles * rate::short_tile) + (real(rows_) * across() * rate::short_row) +
                (outputs * (dense ? rate::short_finish_dense : rate::short_finish));
    } else if (form == Form::outer) {
      cycles +=
          (tiles * rate::outer_tile) + (outputs * (dense ? rate::finish_dense : rate::finish));
      if (!dense) cycles += tiles * rate::kernel_call;
      cycles += tiles * rate::long_tile * spill(terms_, predicted_terms);
    } else if (form == Form::batched) {
      cycles += (tiles * rate::batched_tile / sets()) + (outputs * rate::finish_batched) +
                (rate::aliased_term * terms_ *
                 ((aliased(X, 2) * real(rows_)) + (aliased(Y, 2) * real(columns_))));
    } else {
      cycles +=
          (tiles * (rate::dot_tile + (rate::dot_run * real(runs_)))) + (outputs * rate::finish_dot);
    }
    if (form != Form::dot && run_ % per_vector_ != 0) {
      const double others = form == Form::outer ? 1 : real(columns_) / entries_;
      cycles += rate::partial_store * real(rows_) * real(runs_) * others;
    }
    if (form == Form::outer) cycles += terms_ * outer_term_cycles();
    const double calls = tile_.is_short && (dense || across_ == 1) ? 1 : down();
    return (entries_ * cycles * broken_runs_factor()) + (calls * rate::kernel_call);
  }

  /// Sets the cycles for the lines that the kernels move between levels 1 and 2. A panel of X comes
  /// once if level 1 keeps it, and so does Y's block.
  void add_traffic(BlockCost& cost) const {
    const PerLoop& block = schedule_.block;
    PerLoop part(block.size(), 1);
    for (const int l : sides_.sum) part[l] = block[l];
    if (sides_.form == Form::batched)
      grow_within(part, sides_.batch, by_runs_ ? run_ : per_vector_);
    grow_within(part, sides_.rows, divide_up(rows_, down_));
    PerLoop one_tile = part;
    grow_within(one_tile, sides_.columns, divide_up(count_in(block, sides_.columns), across_));
    for (const int l : sides_.columns) part[l] = block[l];

    const double l1 = machine_.l1_bytes;
    const auto [x_bytes, x_needs] = bytes_of(X, part);
    const double y_needs = bytes_of(Y, part).second;
    const double vector_lines = real(machine_.copies->vector_bytes) / line_bytes;
    const auto reading = [&](Role role, double lines, double rereads) {
      const bool packed = schedule_.packs[role];
      if (!sides_.has_lanes(role)) {
        const Order& loops = sides_.loops_of[role];
        const bool in_order = packed || loops.empty() || sides_.nest.loops[loops[0]].summed;
        const double from_pack = x_follows_terms_ ? rate::broadcast_line : rate::strided_pack_line;
        return lines *
               ((packed ? from_pack : rate::direct_broadcast_line) +
                (rereads * (in_order ? rate::broadcast_reread_line : rate::strided_reread_line)));
      }
      return lines * (packed ? (1 + rereads) * rate::packed_line
                             : rate::direct_line + (rereads * rate::direct_reread_line));
    };
    const double x_cycles =
        reading(X, std::min(x_bytes / line_bytes * down(), terms_ * real(rows_)),
                (across() - 1) * spill(x_needs, rate::l1_panel_share * l1));
    const double y_cycles =
        reading(Y, terms_ * real(columns_) * vector_lines,
                (down() - 1) * spill(y_needs + x_needs, rate::l1_block_share * l1));
    const double d_lines =
        real(rows_) * real(columns_) *
        (sides_.form == Form::dot ? real(element_bytes_) / line_bytes : vector_lines);
    const bool staged = schedule_.stage != Stage::none;
    const bool aligned = run_ % per_vector_ == 0;
    const double written = staged || aligned ? rate::written_line : rate::direct_written_line;

    // The offsets are read as often as the data, unless they stay in level 1.
    const double entry_sites = sides_.form == Form::batched ? real(runs_) : entries_;
    cost.table_bytes =
        ((by_runs_ ? down() + across() + real(runs_) : real(rows_) + real(columns_) + entry_sites) *
         sizeof(Site)) +
        (terms_ * sizeof(Term));
    double all_bytes = cost.table_bytes;
    for (const BlockCost::Tensor& tensor : cost.tensors) {
      all_bytes +=
          tensor.buffer_bytes > 0 ? tensor.buffer_bytes : tensor.footprint.lines() * line_bytes / 2;
    }
    // Buffers that all fit in level 1 never leave it.
    const double leaves = spill(all_bytes, rate::l1_block_share * l1);
    const auto kept = [&](bool buffered) { return buffered ? leaves : 1; };
    cost.kernels.cache =
        (entries_ * ((x_cycles * kept(schedule_.packs[X])) + (y_cycles * kept(schedule_.packs[Y])) +
                     (d_lines * written * kept(staged)))) +
        (leaves * cost.table_bytes / line_bytes * rate::packed_line);
    for (BlockCost::Tensor& tensor : cost.tensors) tensor.copy.cache *= (1 + leaves) / 2;

    cost.fetches_d = buffers_.tiles_fetch_d(block) && !is_masked() && !by_runs_;
    cost.tensors[X].reread = across() > 1;
    cost.tensors[Y].reread = down() > 1;
    cost.aliased_rows =
        rows_ > down_ && Footprint(sides_.nest, D, sides_.rows, one_tile).period >= alias_bytes;
    for (const int l : sides_.batch) part[l] = block[l];
    for (const Role role : {X, Y, D}) {
      if (cost.tensors[role].buffer_bytes == 0)
        count_streams(cost.tensors[role], role, one_tile, part);
    }
  }

  /// Whether the kernels store whole cache lines, given that D starts on one.
  bool stores_whole_lines() const {
    if (by_axpys()) return false;
    if (by_runs_ && run_ * element_bytes_ >= mostly_whole_lines_bytes) return true;
    if (sides_.form == Form::dot || run_ * element_bytes_ % line_bytes != 0) return false;
    // A line of several vectors is whole only within a row of one dense tile.
    const Index vector_bytes = machine_.copies->vector_bytes;
    const Index row_bytes = columns_ / across_ * vector_bytes;
    if (!by_runs_ && vector_bytes < line_bytes &&
        (sides_.form != Form::outer || columns_ % across_ != 0 || row_bytes % line_bytes != 0 ||
         (runs_ > 1 && run_ * element_bytes_ % row_bytes != 0))) {
      return false;
    }
    return std::ranges::all_of(sides_.loops_of[D], [&](int l) {
      const Loop& loop = sides_.nest.loops[l];
      const bool in_run = std::abs(loop.stride[D]) < run_ * element_bytes_;
      const bool cut = schedule_.block[l] < loop.extent;
      return (in_run && !cut) ||
             (in_run ? schedule_.block[l] : 1) * loop.stride[D] % line_bytes == 0;
    });
  }

 private:
  /// The panels of rows, and of columns.
  double down() const { return real(down_); }
  double across() const { return real(across_); }

  bool by_axpys() const { return by_runs_ && !sides_.sum.empty(); }

  /// Whether there is no sum, and the result is clearly beyond level 3. Several threads may have
  /// more of that than a virtual machine shows.
  bool only_fills_memory() const {
    return by_runs_ && !by_axpys() &&
           sides_.bytes[D] > machine_.l3_bytes * (machine_.threads > 1 ? 2 : 1);
  }

  /// For a block with so many vectors of sums.
  double axpy_cycles(double sums) const {
    const double vectors = entries_ * real(columns_);
    const double strips = vectors / real(divide_up(run_, per_vector_)) *
                          real(divide_up(run_ * element_bytes_, axpy_strip_bytes(rows_)));
    const double each_term = (rate::axpy_vector * vectors * (sides_.has_lanes(X) ? 2 : 1)) +
                             (rate::axpy_product * sums) + (rate::axpy_run * strips * real(rows_));
    return rate::kernel_call + (terms_ * each_term * drift_factor()) + (rate::axpy_finish * sums);
  }

  /// Keeps the search from sums that would drift.
  double drift_factor() const {
    double chain = terms_;
    if (sides_.form == Form::dot) {
      // The sets share the whole stretches of each run, and one of them takes what is left.
      const Index vectors = divide_up(run_, per_vector_);
      const Index shared = run_ / per_vector_ / max_sum_sets * max_sum_sets;
      chain = real(runs_ * ((shared / sets()) + vectors - shared));
    }
    return std::max(1.0, chain / max_chain);
  }

  /// The sets of sums that one tile keeps.
  int sets() const {
    if (sides_.form == Form::outer || (sides_.form == Form::batched && is_masked())) return 1;
    const Index sums = divide_up(rows_, down_) * divide_up(columns_, across_);
    return sum_sets(static_cast<int>(sums) * parts_of(sides_.nest.lane));
  }

  /// What a term adds in all outer tiles, for the way in which its elements lie.
  double outer_term_cycles() const {
    // A term needs a way for its line, and now and then one for the line that it prefetches.
    constexpr double ways = 1.5;
    const bool listed = is_masked() || even_terms_ == 1;
    const double stepping = listed ? rate::listed_term : rate::even_run / real(even_terms_);
    double cycles = down() * across() *
                    ((tile_.is_short ? 0 : stepping) + (rate::aliased_x_term * aliased(X, ways)) +
                     (rate::aliased_y_term * aliased(Y, ways)));
    if (!in_panels_) {
      const double y_bytes = terms_ * real(columns_ * machine_.copies->vector_bytes);
      cycles += rate::strided_vector * real(columns_) * (down() - 1) *
                spill(y_bytes, machine_.l1_bytes / 2);
    }
    if (!schedule_.packs[X] && !x_follows_terms_) {
      cycles += rate::scattered_term * real(rows_) * across();
    }
    return cycles;
  }

  /// A buffer keeps its layout for a short block. If that is short inside a run, its pieces take a
  /// partial vector each, and so it costs more than its share.
  double broken_runs_factor() const {
    double factor = 1;
    Index inner = 1;
    for (const int l : sides_.lanes()) {
      const Index block = schedule_.block[l];
      const Index extent = sides_.nest.loops[l].extent;
      if (inner * block >= run_) break;
      const Index vectors = divide_up(inner * (extent % block), per_vector_);
      const double as_many = rate::broken_run_factor * real(vectors * per_vector_) / real(inner);
      factor += (as_many - real(extent % block)) / real(extent);
      inner *= block;
    }
    return factor;
  }

  /// From 0 to 1, how far the terms of an operand that is read in place evict each other from one
  /// set of level 1, where each takes so many `ways`.
  double aliased(Role role, double ways) const {
    if (schedule_.packs[role] || ways * terms_ <= l1_ways) return 0;
    const Footprint terms(sides_.nest, role, sides_.sum, schedule_.block);
    return terms.period >= page_bytes ? spill(ways * terms.runs, l1_ways) : 0;
  }

  /// How a tensor that is used in place looks to the hardware's prefetcher.
  void count_streams(BlockCost::Tensor& tensor, Role role, const PerLoop& one_tile,
                     const PerLoop& one_panel) const {
    if (by_axpys() && role != D && sides_.has_lanes(role)) {
      tensor.streams = fused_terms;
      tensor.stream_bytes = real(buffers_.axpy_stream_bytes(schedule_.block));
      tensor.disorder = rate::axpy_disorder;
      tensor.prefetchable = false;
      return;
    }
    const Order& loops = sides_.loops_of[role];
    const auto footprint = [&](const PerLoop& part) {
      return Footprint(sides_.nest, role, loops, part);
    };
    const Footprint tile = footprint(one_tile);
    const Footprint panel = footprint(one_panel);
    tensor.streams = tile.runs;
    if (tile.runs > panel.runs)
      tensor.stream_bytes = real(panel.run_bytes) * panel.runs / tile.runs;
    // All tiles take a few batch entries together, so a run of those is one stream among many.
    if (!by_runs_ && down_ * across_ > 1 && entries_ > 1) {
      PerLoop one_entry = schedule_.block;
      for (const int l : sides_.batch) one_entry[l] = one_tile[l];
      const Footprint entry = footprint(one_entry);
      if (entry.run_bytes < tensor.footprint.run_bytes)
        tensor.streams = std::max(tile.runs, entry.runs);
    }
    if (role == D && only_fills_memory()) tensor.disorder = rate::product_store_factor;
    if (role == D) return;
    if (sides_.form == Form::dot && splits_run(sets(), run_ * element_bytes_)) {
      tensor.streams *= sets();
      tensor.stream_bytes = std::min(tensor.stream_bytes, real(run_ * element_bytes_)) / sets();
    }
    PerLoop one_term = one_tile;
    for (const int l : sides_.sum) one_term[l] = 1;
    const double rows = footprint(one_term).runs;
    const Index panels = role == X ? down_ : across_;
    if (!tile_.is_short && buffers_.deals(role, schedule_.block, panels)) {
      const double side_by_side = real(role == X ? rows_ : columns_) / real(panels);
      tensor.streams *= side_by_side;
      tensor.stream_bytes /= side_by_side;
    } else if (tile.runs > l1_ways && tile.period >= page_bytes) {
      tensor.disorder = rate::aliased_streams_factor;
    } else if (rows > tile.runs && real(tile.run_bytes) * tile.runs < rows * page_bytes) {
      tensor.disorder = rate::woven_factor;
    }
  }

  Index count(const Order& side) const {
    if (&side == &sides_.lanes()) return runs_ * divide_up(run_, per_vector_);
    return count_in(schedule_.block, side);
  }

  bool is_masked() const {
    if (sides_.form == Form::batched) return is_masked_batch(run_, per_vector_);
    const bool partial = run_ % per_vector_ != 0 && run_ < 4 * per_vector_;
    if (sides_.form == Form::dot) return partial;

    return !schedule_.packs[Y] && (partial || (runs_ > 1 && run_ < 3 * per_vector_));
  }

  /// Takes about `count` indices of a side of the block.
  void grow_within(PerLoop& part, const Order& side, Index count) const {
    for (const int l : side) {
      part[l] = std::min(count, schedule_.block[l]);
      count = divide_up(count, part[l]);
    }
  }

  /// The bytes in the lines of a part of an operand's block, and those of level 1 that they need.
  std::pair<double, double> bytes_of(Role role, const PerLoop& part) const {
    if (schedule_.packs[role]) {
      const double bytes = real(count_in(part, sides_.loops_of[role]) * element_bytes_);
      return {bytes, bytes};
    }
    const Footprint footprint(sides_.nest, role, sides_.loops_of[role], part);
    return {footprint.lines() * line_bytes, footprint.cache_needed(machine_.l1_bytes)};
  }

  const Schedule& schedule_;
  const Sides& sides_;
  const Buffers& buffers_;
  const Machine& machine_;
  Index element_bytes_;
  Index per_vector_;
  Index run_;
  Index runs_;
  Index rows_;
  Index columns_;
  double terms_;
  double entries_;
  TileChoice tile_;
  bool by_runs_;
  bool in_panels_;
  bool x_follows_terms_;
  Index even_terms_;
  Index down_;
  Index across_;
};

BlockCost::Tensor tensor_of(const Schedule& schedule, const Sides& sides, Role role) {
  return {.footprint = Footprint(sides.nest, role, sides.loops_of[role], schedule.block)};
}

}  // namespace

double Effort::cycles(double slowdown, double leak) const {
  return overlapped(core, cache * slowdown, leak);
}

BlockCost::BlockCost(const Schedule& schedule, const Sides& sides, const Machine& machine)
    : tensors{tensor_of(schedule, sides, X), tensor_of(schedule, sides, Y),
              tensor_of(schedule, sides, D)} {
  const Buffers buffers(sides, schedule, machine);
  const Tiling tiling(schedule, sides, buffers, machine);
  streams = schedule.stage == Stage::none && machine.streams(sides.bytes[D], sides.all_bytes()) &&
            tiling.stores_whole_lines();
  for (const Role role : {X, Y, D}) {
    if (!buffers.seen(role).is_buffer()) continue;
    const Route route = buffers.route(role, schedule.block);
    tensors[role].buffer_bytes = real(buffers.seen(role).buffer_bytes);
    tensors[role].copy = {.core = route.cycles(), .cache = route.lines() * rate::copied_line};
    temporary_bytes += real(route.temporary_bytes());
    if (role == D) streams = route.stream_kernel != nullptr;
  }
  if (schedule.stage != Stage::none && (!sides.nest.is_native(C) || sides.nest.conjugate[C])) {
    addend_bytes = real(buffers.route(C, schedule.block).temporary_bytes());
  }
  outputs = tiling.outputs();
  kernels.core = tiling.core_cycles();
  tiling.add_traffic(*this);
}

}  // namespace ricci::cpu
