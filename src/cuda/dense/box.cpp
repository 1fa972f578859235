#include "cuda/dense/box.hpp"

#include <algorithm>
#include <cstdlib>

namespace ricci::cuda {
namespace {

constexpr Index sector = 32;
constexpr Index line = 128;

}  // namespace

Index volume_of(const PerLoop& box) {
  Index volume = 1;
  for (const Index length : box) volume *= length;
  return volume;
}

Index volume_of(const PerLoop& box, const Order& loops) {
  Index volume = 1;
  for (const int l : loops) volume *= box[l];
  return volume;
}

Order spanned(const PerLoop& box, const Order& order) {
  Order loops;
  for (const int l : order) {
    if (box[l] > 1) loops.push_back(l);
  }
  return loops;
}

PerLoop extents_of(const Nest& nest) {
  PerLoop extents;
  for (const Loop& loop : nest.loops) extents.push_back(loop.extent);
  return extents;
}

PerLoop product_of(const PerLoop& a, const PerLoop& b) {
  PerLoop product = a;
  for (std::size_t l = 0; l < a.size(); ++l) product[l] *= b[l];
  return product;
}

double boxes_in(const Nest& nest, const PerLoop& box, bool summed) {
  double count = 1;
  for (std::size_t l = 0; l < box.size(); ++l) {
    if (nest.loops[l].summed == summed) count *= real(divide_up(nest.loops[l].extent, box[l]));
  }
  return count;
}

Index fitting_length(Index extent, Index limit) {
  if (extent <= limit) return extent;
  // Long pieces are tried in strides, so that there are at most 32 trials.
  const Index unit = limit < 32 ? 1 : static_cast<Index>(std::bit_floor<std::uint64_t>(limit / 8));
  Index best = 1;
  double best_merit = 0;
  for (Index length = limit / unit * unit; 2 * length >= limit && length > 0; length -= unit) {
    const double used = real(extent) / real(round_up(extent, length));
    // Round lengths keep pieces on sectors, and divide among threads in many ways.
    const double roundness = 0.88 + (0.04 * std::min(std::countr_zero<std::uint64_t>(length), 3));
    const double merit = used * roundness * (0.65 + (0.35 * real(length) / real(limit)));
    if (merit > best_merit) {
      best = length;
      best_merit = merit;
    }
  }
  return best;
}

void grow(PerLoop& box, const PerLoop& extents, const Order& order, Index target, Index room,
          bool in_one_run) {
  Index volume = volume_of(box);
  Index reached = 1;
  for (const int l : order) {
    if (reached >= target) return;
    const Index others = volume / box[l];
    const Index limit = std::min(divide_up(target, reached), room / others);
    if (limit > box[l]) box[l] = std::max(box[l], fitting_length(extents[l], limit));
    volume = others * box[l];
    reached *= box[l];
    if (in_one_run && box[l] < extents[l]) return;
  }
}

Footprint footprint_of(const Nest& nest, Role role, const Order& order, const PerLoop& box) {
  Index run = nest.element_bytes(role);
  double pieces = 1;
  // The bits of all steps from one piece to another, whose lowest says how pieces are aligned.
  Index steps = line;
  for (const int l : order) {
    const Index stride = std::abs(nest.loops[l].stride[role]);
    if (pieces == 1 && stride <= std::max(run, sector)) {
      run += (box[l] - 1) * stride;
      if (box[l] < nest.loops[l].extent) steps |= box[l] * stride;
    } else {
      pieces *= real(box[l]);
      steps |= stride;
    }
  }
  steps |= run;
  const Index alignment = steps & -steps;
  return {.run = real(run),
          .pieces = pieces,
          .sector_bytes = pieces * real(run + sector - std::min(sector, alignment)),
          .lines = pieces * real(run + line - alignment) / line};
}

PerLoop first_warp(const PerLoop& box, const Order& order) {
  PerLoop warp(box.size(), 1);
  Index lanes = 1;
  for (const int l : order) {
    if (lanes >= warp_size) break;
    warp[l] = std::min(box[l], divide_up(warp_size, lanes));
    lanes *= warp[l];
  }
  return warp;
}

std::string spell(const PerLoop& box, const Order& order) {
  std::string text;
  for (const int l : spanned(box, order)) {
    text.append(text.empty() ? "" : "x").append(std::to_string(box[l]));
  }
  return text.empty() ? "1" : text;
}

}  // namespace ricci::cuda
