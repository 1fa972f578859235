#include "cpu/footprint.hpp"

#include <algorithm>
#include <cstdlib>

#include "cpu/kernels/prefetch.hpp"
#include "cpu/rates.hpp"
#include "cpu/rounding.hpp"

namespace ricci::cpu {

namespace {

/// Deals pairs of lines from several stretches in turn. Memory is a third faster when it serves a
/// few pages at once.
std::vector<Index> interleave(const std::vector<Index>& lines) {
  constexpr Index stretches = 8;
  const Index count = std::ssize(lines);
  const Index length = round_up(divide_up(count, stretches), 2);
  std::vector<Index> dealt(static_cast<std::size_t>(round_up(count, Prefetch::group)));
  Index* next = dealt.data();
  for (Index i = 0; i < length; i += 2) {
    for (Index at = i; at < count; at += length) {
      *next++ = lines[at];
      if (at + 1 < count) *next++ = lines[at + 1];
    }
  }
  if (count > 0) std::fill(next, dealt.data() + dealt.size(), next[-1]);
  return dealt;
}

}  // namespace

Footprint::Footprint(const Nest& nest, Role role, const Order& loops, const PerLoop& block)
    : run_bytes(size_of(nest.dtype[role])), solid_bytes(run_bytes) {
  Index distances = 0;
  for (const int l : loops) {
    const Index stride = nest.loops[l].stride[role];
    if (distances == 0 && (block[l] == 1 || std::abs(stride) < run_bytes + line_bytes)) {
      if (std::abs(stride) == solid_bytes) solid_bytes *= block[l];
      run_bytes += (block[l] - 1) * std::abs(stride);
      run_start += (block[l] - 1) * std::min<Index>(stride, 0);
      ++run_loops;
    } else if (block[l] > 1 && stride != 0) {
      runs *= real(block[l]);
      distances |= std::abs(stride);
    }
  }
  period = distances & -distances;
}

double Footprint::lines() const {
  // An allocator's usual 16 bytes of alignment leave three quarters of a line unused.
  return runs * std::max(1.0, (real(run_bytes) / line_bytes) + 0.75);
}

double Footprint::cache_needed(double cache_bytes) const {
  const double per_run = lines() * line_bytes / runs;
  return runs * std::max(per_run, std::min(real(period), cache_bytes / rate::ways));
}

std::vector<Index> list_lines(const Nest& nest, Role role, const Order& loops,
                              const PerLoop& block) {
  const Footprint footprint(nest, role, loops, block);
  std::vector<Index> lines;
  lines.reserve(static_cast<std::size_t>(footprint.lines() + (2 * footprint.runs)));
  for (Index i = 0; i < footprint.run_bytes - 1; i += line_bytes) {
    lines.push_back(footprint.run_start + i);
  }
  lines.push_back(footprint.run_start + footprint.run_bytes - 1);
  for (const int l : std::span(loops).subspan(footprint.run_loops)) {
    const Index stride = nest.loops[l].stride[role];
    const Index filled = std::ssize(lines);
    for (Index i = filled; stride != 0 && i < filled * block[l]; ++i) {
      lines.push_back(lines[i - filled] + stride);
    }
  }
  return interleave(lines);
}

std::vector<Index> list_lines(Index bytes) {
  std::vector<Index> lines;
  for (Index i = 0; i < bytes; i += line_bytes) lines.push_back(i);
  return interleave(lines);
}

}  // namespace ricci::cpu
