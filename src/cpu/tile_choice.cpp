#include "cpu/tile_choice.hpp"

#include <algorithm>
#include <limits>

#include "cpu/rates.hpp"
#include "cpu/rounding.hpp"

namespace ricci::cpu {
namespace {

/// A core with two multiply-add units of latency 4, two load units, and room for four instructions
/// a cycle. A mask takes a turn on a multiply-add unit.
double term_cycles(Form form, double height, double width, int parts, bool masked) {
  const double products = height * parts * width;
  const bool outer = form == Form::outer;
  const double vector_loads = outer ? width : height + width;
  const double loads = outer ? (height * parts) + width + 2 : vector_loads + 1;
  const double shuffles = (outer || parts == 1 ? 0 : 2 * height) + (masked ? vector_loads : 0);
  const double latency = form == Form::dot && products <= 2 ? products : 4;
  const double bound = std::max({(products + shuffles) / 2, loads / 2, latency});
  return bound + (rate::load * loads);
}

}  // namespace

TileChoice::TileChoice(const TileTable& table, Form form, Index rows, Index columns, int parts,
                       bool masked, int given_width) {
  double least = std::numeric_limits<double>::infinity();
  int height = max_tile_height;
  const Index widest = given_width > 0 ? given_width : std::min<Index>(columns, max_tile_width);
  for (int width = std::max(1, given_width); width <= widest; ++width) {
    while (height > 0 && table[height - 1][width - 1] == nullptr) --height;
    if (height == 0) break;
    const Index down = divide_up(rows, height);
    const Index across = divide_up(columns, width);
    const double each =
        term_cycles(form, real(rows) / real(down), real(columns) / real(across), parts, masked);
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
