#include "cpu/block_product.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "cpu/grid.hpp"
#include "cpu/rounding.hpp"
#include "cpu/sites.hpp"
#include "cpu/tile_choice.hpp"

namespace ricci::cpu {
namespace {

/// So many terms outlast the way from level 2 or 3.
constexpr Index lead_terms = 8;

/// The size of piece `i` when `count` is cut into equal pieces, the larger ones first.
Index piece_size(Index count, Index pieces, Index i) {
  return (count / pieces) + (i < count % pieces ? 1 : 0);
}

/// Gives neighbours to the same place of successive pieces.
void deal(std::vector<Site>& sites, Index pieces) {
  const std::vector<Site> in_order = sites;
  for (Index i = 0, next = 0; i < pieces; ++i) {
    for (Index at = i; at < std::ssize(sites); at += pieces) sites[next++] = in_order[at];
  }
}

/// The batch entries, or vectors of them, that stay in level 1 while all tiles take them.
Index entries_together(const Sides& sides, const PerLoop& shape, const Machine& machine) {
  const Index each =
      sides.form == Form::batched ? machine.copies->vector_bytes : size_of(sides.nest.lane);
  const double entry_bytes = real(count_in(shape, sides.rows) + count_in(shape, sides.columns)) *
                             real(count_in(shape, sides.sum) * each);
  const auto count = static_cast<Index>(1 + (machine.l1_bytes / 4 / entry_bytes));
  return count < max_sum_sets ? count : count / max_sum_sets * max_sum_sets;
}

/// The sites of one side. If that runs along the lanes, they cut each run into pieces.
std::vector<Site> list_side(const Sides& sides, const Buffers& buffers, const PerLoop& shape,
                            const Order& side, Index piece) {
  const auto sites_of = [&](std::span<const int> loops) {
    return list_sites(loops, shape, buffers.seen(X).strides, buffers.seen(Y).strides,
                      buffers.seen(D).strides);
  };
  if (&side != &sides.lanes()) return sites_of(side);
  const Index element_bytes = size_of(sides.nest.lane);
  const auto [run, run_loops] = buffers.lane_run(shape);
  const std::optional<Placement::Panels>& panels = buffers.seen(Y).panels;
  const std::vector<Site> starts = sites_of(std::span(side).subspan(run_loops));
  std::vector<Site> pieces;
  pieces.reserve(starts.size() * static_cast<std::size_t>(divide_up(run, piece)));
  for (const Site& start : starts) {
    for (Index i = 0; i < run; i += piece) {
      const auto along = [&](Role role) { return sides.has_lanes(role) ? i * element_bytes : 0; };
      const Index in_y =
          panels ? (i / panels->width * panels->stride) + (i % panels->width * element_bytes)
                 : along(Y);
      pieces.push_back({.x = start.x + along(X),
                        .y = start.y + in_y,
                        .d = start.d + along(D),
                        .count = std::min(piece, run - i) * parts_of(sides.nest.lane)});
    }
  }
  return pieces;
}

}  // namespace

BlockProduct::BlockProduct(const Sides& sides, const Buffers& buffers, const PerLoop& shape,
                           const Machine& machine) {
  const Index element_bytes = size_of(sides.nest.lane);
  const int parts = parts_of(sides.nest.lane);
  const Index per_vector = machine.copies->vector_bytes / element_bytes;
  const Index run = buffers.lane_run(shape).first;
  const Index run_vectors = divide_up(run, per_vector);
  const bool by_runs = buffers.goes_by_runs(shape);
  const Index together = entries_together(sides, shape, machine);
  const Index piece_vectors = by_runs || sides.form == Form::dot ? run_vectors
                              : sides.form == Form::batched      ? std::min(run_vectors, together)
                                                                 : 1;
  const auto list = [&](const Order& side) {
    return list_side(sides, buffers, shape, side, piece_vectors * per_vector);
  };
  batch_ = list(sides.batch);
  rows_ = list(sides.rows);
  columns_ = list(sides.columns);
  const std::vector<Site> terms = list(sides.sum);
  terms_.reserve(terms.size());
  for (const Site& term : terms) terms_.push_back({term.x, term.y});

  const TileKernels& kernels = machine.tiles(sides.nest.lane);
  if (by_runs) {
    const bool outer = sides.form == Form::outer;
    if (sides.sum.empty()) {
      runs_kernel_ = outer ? kernels.outer_runs : kernels.batched_runs;
    } else {
      runs_kernel_ = outer ? kernels.outer_axpys[rows_.size() - 1] : kernels.batched_axpys;
    }
    run_length_ = run * parts;
    work_ = count_in(shape, sides.loops_of[D]) * element_bytes * std::ssize(terms_);
    return;
  }
  run_length_ = sides.form == Form::outer ? buffers.even_terms(shape) : terms[0].count;
  const std::optional<Placement::Panels>& panels = buffers.seen(Y).panels;
  const int panel_width = panels ? static_cast<int>(panels->width / per_vector) : 0;
  const TileChoice tile(kernels,
                        {.form = sides.form,
                         .rows = std::ssize(rows_),
                         .columns = std::ssize(columns_),
                         .terms = std::ssize(terms_),
                         .parts = parts,
                         .masked = sides.form == Form::batched && is_masked_batch(run, per_vector),
                         .given_width = panel_width});
  is_short_ = tile.is_short;
  fetches_d_ = buffers.tiles_fetch_d(shape);
  Index across = 0;
  for (Index first = 0; first < std::ssize(columns_); ++across) {
    const Index size = panels ? std::min<Index>(panel_width, run_vectors - (first % run_vectors))
                              : piece_size(std::ssize(columns_), tile.column_panels, across);
    add_columns({.first = first, .size = size}, buffers, sides, machine);
    first += size;
  }
  // The kernels for short sums cut the rows themselves.
  const Index down = is_short_ && column_panels_.size() == 1 ? 1 : tile.row_panels;
  for (Index i = 0, first = 0; i < down; ++i) {
    row_panels_.push_back({.first = first, .size = piece_size(std::ssize(rows_), down, i)});
    first += row_panels_.back().size;
  }
  for (const auto& [role, sites, pieces] : {std::tuple(X, &rows_, down), {Y, &columns_, across}}) {
    if (is_short_ || !buffers.deals(role, shape, pieces)) continue;
    deal(*sites, pieces);
    is_dealt_ = true;
  }
  // A tile looks ahead along the sum, unless that is so short that it would mostly overshoot.
  if (std::ssize(terms_) >= 8 * lead_terms) lead_ = lead_terms * (terms_[1].y - terms_[0].y);

  const bool batched = sides.form == Form::batched;
  const Index entries =
      batched ? count_in(shape, sides.batch) / run * run_vectors : std::ssize(batch_);
  sums_ = entries * down * across;
  if (sides.form == Form::dot) work_ = sums_ * std::ssize(terms_) * run_vectors;
  if (is_short_) work_ = entries * std::ssize(rows_) * across;
  batch_step_ = down * across == 1
                    ? batch_.size()
                    : static_cast<std::size_t>(together / (batched ? piece_vectors : 1));
}

void BlockProduct::add_columns(Panels panel, const Buffers& buffers, const Sides& sides,
                               const Machine& machine) {
  const TileKernels& kernels = machine.tiles(sides.nest.lane);
  const Index vector_bytes = machine.copies->vector_bytes;
  const Index whole = vector_bytes / size_of(sides.nest.lane) * parts_of(sides.nest.lane);
  panel.table = &table_for(kernels, sides.form);
  panel.dense_rows = sides.form == Form::outer;
  const Site& first = columns_[panel.first];
  for (Index c = 0; sides.form == Form::outer && c < panel.size; ++c) {
    const Site& column = columns_[panel.first + c];
    // A pack has room to load a whole vector where only a part is wanted.
    const bool loads_whole = column.count == whole || buffers.seen(Y).is_buffer();
    if (!loads_whole || column.y != first.y + (c * vector_bytes)) {
      panel.table = &kernels.ragged_outer;
    }
    if (column.count != whole || column.d != first.d + (c * vector_bytes)) panel.dense_rows = false;
  }
  if (is_short_) panel.table = &kernels.short_sums;
  const auto kind = [](const Panels& p) { return std::tuple(p.size, p.table, p.dense_rows); };
  if (!column_panels_.empty() && kind(column_panels_.back()) == kind(panel)) {
    ++column_panels_.back().repeats;
  } else {
    column_panels_.push_back(panel);
  }
}

std::string BlockProduct::describe() const {
  if (runs_kernel_ != nullptr) return terms_.size() > 1 ? "axpys" : "whole runs";
  if (is_short_) return fmt::format("short sums {} wide", column_panels_[0].size);
  return fmt::format("{}tile {}x{}", is_dealt_ ? "dealt " : "", row_panels_[0].size,
                     column_panels_[0].size);
}

std::size_t BlockProduct::footprint() const {
  return ((batch_.size() + rows_.size() + columns_.size()) * sizeof(Site)) +
         (terms_.size() * sizeof(Term)) +
         ((row_panels_.size() + column_panels_.size()) * sizeof(Panels));
}

void BlockProduct::run(const std::byte* x, const std::byte* y, std::byte* d, const Factors& factors,
                       Prefetch& prefetch, double share) const {
  work_ > 0 ? prefetch.pace(work_, share) : prefetch.pace_sums(sums_, std::ssize(terms_), share);
  TileCall call{.x = x,
                .y = y,
                .d = d,
                .batch = {},
                .terms = terms_,
                .run_length = run_length_,
                .lead = lead_,
                .fetches_d = fetches_d_ && !factors.streams,
                .factors = &factors,
                .prefetch = &prefetch};
  if (runs_kernel_ != nullptr) {
    call.batch = batch_;
    call.rows = rows_.data();
    call.row_count = std::ssize(rows_);
    call.columns = columns_.data();
    call.repeats = std::ssize(columns_);
    return runs_kernel_(call);
  }
  for (std::size_t entry = 0; entry < batch_.size(); entry += batch_step_) {
    call.batch = std::span(batch_).subspan(entry, std::min(batch_step_, batch_.size() - entry));
    for (const Panels& rows : row_panels_) {
      call.rows = rows_.data() + rows.first;
      call.row_count = rows.size;
      const Index height = is_short_ ? std::ssize(terms_) : rows.size;
      for (const Panels& columns : column_panels_) {
        call.columns = columns_.data() + columns.first;
        call.repeats = columns.repeats;
        call.dense_rows = columns.dense_rows;
        (*columns.table)[height - 1][columns.size - 1](call);
      }
    }
  }
}

}  // namespace ricci::cpu
