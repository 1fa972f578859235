#include "cpu/block_product.hpp"

#include <algorithm>

#include "cpu/grid.hpp"
#include "cpu/rounding.hpp"
#include "cpu/sites.hpp"
#include "cpu/tile_choice.hpp"

namespace ricci::cpu {
namespace {

/// The size of piece `i` when `count` is cut into equal pieces, the larger ones first.
int piece_size(Index count, Index pieces, Index i) {
  return static_cast<int>((count / pieces) + (i < count % pieces ? 1 : 0));
}

}  // namespace

BlockProduct::BlockProduct(const Sides& sides, const Buffers& buffers, const PerLoop& shape,
                           const Machine& machine) {
  const Index element_bytes = size_of(sides.nest.lane);
  const int parts = kind_of(sides.nest.lane) == Kind::complex ? 2 : 1;
  const Index vector_bytes = machine.copies->vector_bytes;
  const Index per_vector = vector_bytes / element_bytes;
  const auto sites_of = [&](std::span<const int> loops) {
    return list_sites(loops, shape, buffers.seen(X).strides, buffers.seen(Y).strides,
                      buffers.seen(D).strides);
  };
  const auto list = [&](const Order& side) {
    if (&side != &sides.lanes()) return sites_of(side);
    const auto [run, run_loops] = buffers.lane_run(shape);
    const Index piece = per_vector * (sides.form == Form::dot ? max_dot_vectors : 1);
    const std::vector<Site> starts = sites_of(std::span(side).subspan(run_loops));
    std::vector<Site> pieces;
    pieces.reserve(starts.size() * static_cast<std::size_t>(divide_up(run, piece)));
    for (const Site& start : starts) {
      for (Index i = 0; i < run; i += piece) {
        const auto along = [&](Role role) { return sides.has_lanes(role) ? i * element_bytes : 0; };
        pieces.push_back({.x = start.x + along(X),
                          .y = start.y + along(Y),
                          .d = start.d + along(D),
                          .count = std::min(piece, run - i) * parts});
      }
    }
    return pieces;
  };
  batch_ = list(sides.batch);
  rows_ = list(sides.rows);
  columns_ = list(sides.columns);
  terms_ = list(sides.sum);

  const TileKernels& kernels = machine.tiles(sides.nest.lane);
  const TileChoice tile(table_for(kernels, sides.form), sides.form, std::ssize(rows_),
                        std::ssize(columns_), parts, sides.form == Form::batched);
  for (Index i = 0, first = 0; i < tile.row_panels; ++i) {
    row_panels_.push_back(
        {.first = first, .size = piece_size(std::ssize(rows_), tile.row_panels, i)});
    first += row_panels_.back().size;
  }
  const Index whole_count = buffers.seen(Y).is_buffer() ? 0 : per_vector * parts;
  group_columns(tile.column_panels, kernels, sides.form, whole_count, vector_bytes);

  const Index tiles = tile.row_panels * tile.column_panels;
  const Index terms = std::ssize(terms_);
  ticks_ = std::ssize(batch_) * tiles *
           (sides.form == Form::dot ? terms : divide_up(terms, terms_per_tick));
  const double entry_bytes = real(count_in(shape, sides.rows) + count_in(shape, sides.columns)) *
                             real(count_in(shape, sides.sum) *
                                  (sides.form == Form::batched ? vector_bytes : element_bytes));
  batch_step_ = tiles == 1 ? batch_.size()
                           : static_cast<std::size_t>(1 + (machine.l1_bytes / 4 / entry_bytes));
}

void BlockProduct::group_columns(Index panels, const TileKernels& kernels, Form form,
                                 Index whole_count, Index vector_bytes) {
  for (Index i = 0, first = 0; i < panels; ++i) {
    const int width = piece_size(std::ssize(columns_), panels, i);
    const TileTable* table = &table_for(kernels, form);
    for (int c = 0; form == Form::outer && c < width; ++c) {
      const Site& column = columns_[first + c];
      if (column.count < whole_count || column.y != columns_[first].y + (c * vector_bytes)) {
        table = &kernels.ragged_outer;
      }
    }
    if (i > 0 && column_panels_.back().size == width && column_panels_.back().table == table) {
      ++column_panels_.back().repeats;
    } else {
      column_panels_.push_back({.first = first, .size = width, .repeats = 1, .table = table});
    }
    first += width;
  }
}

std::size_t BlockProduct::footprint() const {
  return ((batch_.size() + rows_.size() + columns_.size() + terms_.size()) * sizeof(Site)) +
         ((row_panels_.size() + column_panels_.size()) * sizeof(Panels));
}

void BlockProduct::run(const std::byte* x, const std::byte* y, std::byte* d, const Factors& factors,
                       Prefetch& prefetch) const {
  TileCall call{.x = x,
                .y = y,
                .d = d,
                .batch = {},
                .terms = terms_,
                .factors = &factors,
                .prefetch = &prefetch};
  for (std::size_t entry = 0; entry < batch_.size(); entry += batch_step_) {
    call.batch = std::span(batch_).subspan(entry, std::min(batch_step_, batch_.size() - entry));
    for (const Panels& rows : row_panels_) {
      call.rows = rows_.data() + rows.first;
      for (const Panels& columns : column_panels_) {
        call.columns = columns_.data() + columns.first;
        call.repeats = columns.repeats;
        (*columns.table)[rows.size - 1][columns.size - 1](call);
      }
    }
  }
}

}  // namespace ricci::cpu
