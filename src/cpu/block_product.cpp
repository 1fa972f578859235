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
int piece_size(Index count, Index pieces, Index i) {
  return static_cast<int>((count / pieces) + (i < count % pieces ? 1 : 0));
}

}  // namespace

BlockProduct::BlockProduct(const Sides& sides, const Buffers& buffers, const PerLoop& shape,
                           const Machine& machine) {
  const Index element_bytes = size_of(sides.nest.lane);
  const int parts = parts_of(sides.nest.lane);
  const Index vector_bytes = machine.copies->vector_bytes;
  const Index per_vector = vector_bytes / element_bytes;
  const auto sites_of = [&](std::span<const int> loops) {
    return list_sites(loops, shape, buffers.seen(X).strides, buffers.seen(Y).strides,
                      buffers.seen(D).strides);
  };
  const auto [run, run_loops] = buffers.lane_run(shape);
  const bool by_runs = buffers.goes_by_runs(shape);
  const std::optional<Placement::Panels>& panels = buffers.seen(Y).panels;
  const auto in_y = [&](Index i) {
    if (!panels) return i * element_bytes;
    return (i / panels->width * panels->stride) + (i % panels->width * element_bytes);
  };
  const auto list = [&, run = run, run_loops = run_loops](const Order& side) {
    if (&side != &sides.lanes()) return sites_of(side);
    const Index piece = sides.form == Form::dot || by_runs ? run : per_vector;
    const std::vector<Site> starts = sites_of(std::span(side).subspan(run_loops));
    std::vector<Site> pieces;
    pieces.reserve(starts.size() * static_cast<std::size_t>(divide_up(run, piece)));
    for (const Site& start : starts) {
      for (Index i = 0; i < run; i += piece) {
        const auto along = [&](Role role) { return sides.has_lanes(role) ? i * element_bytes : 0; };
        pieces.push_back({.x = start.x + along(X),
                          .y = start.y + in_y(i),
                          .d = start.d + along(D),
                          .count = std::min(piece, run - i) * parts});
      }
    }
    return pieces;
  };
  batch_ = list(sides.batch);
  rows_ = list(sides.rows);
  columns_ = list(sides.columns);
  const std::vector<Site> terms = list(sides.sum);
  terms_.reserve(terms.size());
  for (const Site& term : terms) terms_.push_back({term.x, term.y});

  const TileKernels& kernels = machine.tiles(sides.nest.lane);
  if (by_runs) {
    runs_kernel_ = sides.form == Form::outer ? kernels.outer_runs : kernels.batched_runs;
    run_length_ = run * parts;
    paced_terms_ = count_in(shape, sides.loops_of[D]) * element_bytes;
    return;
  }
  run_length_ = sides.form == Form::outer ? buffers.even_terms(shape) : terms[0].count;
  const int panel_width = panels ? static_cast<int>(panels->width / per_vector) : 0;
  const TileChoice tile(table_for(kernels, sides.form), sides.form, std::ssize(rows_),
                        std::ssize(columns_), parts, sides.form == Form::batched, panel_width);
  for (Index i = 0, first = 0; i < tile.row_panels; ++i) {
    row_panels_.push_back(
        {.first = first, .size = piece_size(std::ssize(rows_), tile.row_panels, i)});
    first += row_panels_.back().size;
  }
  const Index run_vectors = divide_up(run, per_vector);
  Index across = 0;
  for (Index first = 0; first < std::ssize(columns_); ++across) {
    const Index size = panels ? std::min<Index>(panel_width, run_vectors - (first % run_vectors))
                              : piece_size(std::ssize(columns_), tile.column_panels, across);
    add_columns({.first = first, .size = static_cast<int>(size)}, buffers, sides, machine);
    first += size;
  }

  if (sides.form == Form::outer && run_length_ > 1) lead_ = choose_lead(sides, buffers, machine);

  const Index tiles = tile.row_panels * across;
  sums_ = std::ssize(batch_) * tiles;
  paced_terms_ = std::ssize(terms_) *
                 (sides.form == Form::dot ? divide_up(run, dot_vectors_per_term * per_vector) : 1);
  const double entry_bytes = real(count_in(shape, sides.rows) + count_in(shape, sides.columns)) *
                             real(count_in(shape, sides.sum) *
                                  (sides.form == Form::batched ? vector_bytes : element_bytes));
  batch_step_ = tiles == 1 ? batch_.size()
                           : static_cast<std::size_t>(1 + (machine.l1_bytes / 4 / entry_bytes));
}

Index BlockProduct::choose_lead(const Sides& sides, const Buffers& buffers,
                                const Machine& machine) const {
  // A tall tile looks ahead along the sum, unless that is so short that it would mostly overshoot.
  if (row_panels_[0].size * parts_of(sides.nest.lane) >= prefetching_height) {
    return std::ssize(terms_) >= 8 * lead_terms ? lead_terms * (terms_[1].y - terms_[0].y) : 0;
  }
  // A flat one looks to later tiles, since each of its terms is a stream, and the hardware follows
  // few.
  const bool is_far =
      !buffers.seen(Y).is_buffer() && sides.bytes[Y] > machine.l2_bytes * machine.threads;
  return is_far ? lead_tiles * column_panels_[0].size * machine.copies->vector_bytes : 0;
}

void BlockProduct::add_columns(Panels panel, const Buffers& buffers, const Sides& sides,
                               const Machine& machine) {
  const TileKernels& kernels = machine.tiles(sides.nest.lane);
  const Index vector_bytes = machine.copies->vector_bytes;
  const Index whole = vector_bytes / size_of(sides.nest.lane) * parts_of(sides.nest.lane);
  panel.table = &table_for(kernels, sides.form);
  panel.dense_rows = sides.form == Form::outer;
  const Site& first = columns_[panel.first];
  for (int c = 0; sides.form == Form::outer && c < panel.size; ++c) {
    const Site& column = columns_[panel.first + c];
    // A pack has room to load a whole vector where only a part is wanted.
    const bool loads_whole = column.count == whole || buffers.seen(Y).is_buffer();
    if (!loads_whole || column.y != first.y + (c * vector_bytes)) {
      panel.table = &kernels.ragged_outer;
    }
    if (column.count != whole || column.d != first.d + (c * vector_bytes)) panel.dense_rows = false;
  }
  const auto kind = [](const Panels& p) { return std::tuple(p.size, p.table, p.dense_rows); };
  if (!column_panels_.empty() && kind(column_panels_.back()) == kind(panel)) {
    ++column_panels_.back().repeats;
  } else {
    column_panels_.push_back(panel);
  }
}

std::string BlockProduct::describe() const {
  if (runs_kernel_ != nullptr) return "whole runs";
  return fmt::format("tile {}x{}", row_panels_[0].size, column_panels_[0].size);
}

std::size_t BlockProduct::footprint() const {
  return ((batch_.size() + rows_.size() + columns_.size()) * sizeof(Site)) +
         (terms_.size() * sizeof(Term)) +
         ((row_panels_.size() + column_panels_.size()) * sizeof(Panels));
}

void BlockProduct::run(const std::byte* x, const std::byte* y, std::byte* d, const Factors& factors,
                       Prefetch& prefetch) const {
  prefetch.pace(sums_, paced_terms_);
  TileCall call{.x = x,
                .y = y,
                .d = d,
                .batch = {},
                .terms = terms_,
                .run_length = run_length_,
                .lead = lead_,
                .fetches_d = std::ssize(terms_) >= fetching_terms && !factors.streams,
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
      for (const Panels& columns : column_panels_) {
        call.columns = columns_.data() + columns.first;
        call.repeats = columns.repeats;
        call.dense_rows = columns.dense_rows;
        (*columns.table)[rows.size - 1][columns.size - 1](call);
      }
    }
  }
}

}  // namespace ricci::cpu
