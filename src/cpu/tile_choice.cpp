#include "cpu/tile_choice.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cpu/rates.hpp"
#include "cpu/rounding.hpp"

namespace ricci::cpu {
namespace {

/// A core with two multiply-add units of latency 4, two load units, and room for four instructions
/// a cycle. A mask takes a turn on a multiply-add unit.
double term_cycles(const TiledBlock& block, double height, double width) {
  const double products = height * block.parts * width;
  const bool outer = block.form == Form::outer;
  const double vector_loads = outer ? width : height + width;
  const double loads = outer ? (height * block.parts) + width + 2 : vector_loads + 1;
  const double shuffles =
      (outer || block.parts == 1 ? 0 : std::min(height, width)) + (block.masked ? vector_loads : 0);
  const double latency = outer ? 4 : 4.0 / sum_sets(static_cast<int>(std::ceil(products)));
  const double bound = std::max({(products + shuffles) / 2, loads / 2, latency});
  return bound + (rate::load * loads);
}

/// The widest panel of a short sum, or 0 if tiles are better: where Y has only one row to serve, or
/// the registers hold only half a cache line of it.
Index short_width(const TileKernels& kernels, const TiledBlock& block) {
  if (block.form != Form::outer || block.rows < 2 || block.terms > max_tile_height) return 0;
  const auto& by_width = kernels.short_sums[block.terms - 1];
  const Index most = std::ranges::find(by_width, nullptr) - by_width.begin();
  if (block.given_width > 0) return block.given_width <= most ? block.given_width : 0;
  if (block.columns <= most) return block.columns;
  return most / 2 * 2;
}

}  // namespace

TileChoice::TileChoice(const TileKernels& kernels, const TiledBlock& block) {
  if (const Index widest = short_width(kernels, block)) {
    is_short = true;
    row_panels = divide_up(block.rows, max_tile_height);
    column_panels = divide_up(block.columns, widest);
    const double broadcasts = real(block.rows * block.parts) / real(row_panels);
    const double width = real(block.columns) / real(column_panels);
    cycles = (broadcasts * std::max<double>(width / 2, rate::short_broadcast)) + (width / 2);
    return;
  }
  const TileTable& table = table_for(kernels, block.form);
  double least = std::numeric_limits<double>::infinity();
  int height = max_tile_height;
  const Index widest =
      block.given_width > 0 ? block.given_width : std::min<Index>(block.columns, max_tile_width);
  for (int width = std::max(1, block.given_width); width <= widest; ++width) {
    while (height > 0 && table[height - 1][width - 1] == nullptr) --height;
    if (height == 0) break;
    const Index down = divide_up(block.rows, height);
    const Index across = divide_up(block.columns, width);
    const double each =
        term_cycles(block, real(block.rows) / real(down), real(block.columns) / real(across));
    // Of tiles that tie, the taller loads fewer vectors from level 2.
    const double total = (each + (rate::tile_width * width)) * real(down) * real(across);
    if (total >= least) continue;
    least = total;
    row_panels = down;
    column_panels = across;
    cycles = each;
  }
}

const TileTable& table_for(const TileKernels& kernels, Form form) {
  if (form == Form::outer) return kernels.outer;
  return form == Form::batched ? kernels.batched : kernels.dot;
}

}  // namespace ricci::cpu
