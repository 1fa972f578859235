#include "cpu/block_copy.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>

#include "cpu/rates.hpp"
#include "cpu/rounding.hpp"
#include "cpu/shuffles.hpp"

namespace ricci::cpu {
namespace {

/// The largest element that the scalar kernels move at once.
constexpr Index max_element_bytes = 16;
/// The lanes that the gather kernel keeps in registers.
constexpr Index gather_width = 8;
/// This bounds the time to plan a shuffle.
constexpr Index max_shuffled_lanes = 256;
/// The bytes that one pass over rows and lanes may touch, so that they stay in level 1.
constexpr Index patch_bytes = 8192;
/// Shorter runs are mostly partial cache lines, which cannot be streamed.
constexpr Index min_stream_bytes = 4 * line_bytes;
/// Longer runs stream well one by one.
constexpr Index max_pieced_bytes = 4096;

Index count_of(const CopyLoops& loops) {
  Index count = 1;
  for (const CopyLoop& loop : loops) count *= loop.extent;
  return count;
}

bool moves_by_lines(const CopyLoops& loops) {
  return std::ranges::all_of(loops, [](const CopyLoop& loop) { return loop.to % line_bytes == 0; });
}

CopyLoop take(CopyLoops& loops, CopyLoop* position) {
  const CopyLoop loop = *position;
  std::copy(position + 1, loops.end(), position);
  loops.pop_back();
  return loop;
}

void sort_by(CopyLoops& loops, Index CopyLoop::* side) {
  std::ranges::sort(loops, {}, [side](const CopyLoop& loop) { return std::abs(loop.*side); });
}

/// Drops loops of one turn, and joins those that continue each other on both sides.
void merge(CopyLoops& loops) {
  loops.resize(std::remove_if(loops.begin(), loops.end(),
                              [](const CopyLoop& loop) { return loop.extent == 1; }) -
               loops.begin());
  sort_by(loops, &CopyLoop::to);
  std::size_t kept = 0;
  for (const CopyLoop loop : loops) {
    CopyLoop* inner = kept > 0 ? &loops[kept - 1] : nullptr;
    if (inner != nullptr && loop.from == inner->from * inner->extent &&
        loop.to == inner->to * inner->extent) {
      inner->extent *= loop.extent;
    } else {
      loops[kept++] = loop;
    }
  }
  loops.resize(kept);
}

/// The bytes that are contiguous on both sides. Their loop, if there is one, leaves `loops`.
Index take_shared_run(CopyLoops& loops, Index element_bytes) {
  const bool shared =
      !loops.empty() && loops[0].from == element_bytes && loops[0].to == element_bytes;
  return shared ? element_bytes * take(loops, loops.begin()).extent : element_bytes;
}

/// Moves to `chain` the loop that continues it in memory on one side, if there is one.
bool extend(CopyLoops& chain, CopyLoops& rest, Index CopyLoop::* side, Index element_bytes) {
  CopyLoop* next = std::ranges::find(rest, count_of(chain) * element_bytes, side);
  if (next == rest.end()) return false;
  chain.push_back(take(rest, next));
  return true;
}

/// Moves the innermost loops of `rest` to `chain` until that has `count` entries.
void fill(CopyLoops& chain, CopyLoops& rest, Index count) {
  while (!rest.empty() && count_of(chain) < count) chain.push_back(take(rest, rest.begin()));
}

/// One way to do a copy, with the loops that it has not given a place in `rest`.
struct Draft {
  /// A null kernel means that this way does not fit.
  explicit Draft(CopyKernel way = nullptr, Index bytes = 0, std::span<const CopyLoop> loops = {})
      : kernel(way), element_bytes(bytes), rest(loops) {}

  CopyKernel kernel;
  Index element_bytes;
  CopyLoops lanes;
  CopyLoops rows;
  CopyLoops rest;
  double cycles_per_byte = 0;
  Index count = 1;
  Index pitch = 0;
};

Draft as_runs(const CopyLoops& loops, Index run_bytes, const CopyKernels& kernels) {
  const Index vectors = divide_up(run_bytes, kernels.vector_bytes);
  const bool odd = run_bytes < kernels.vector_bytes && run_bytes % 4 != 0;
  Draft draft(kernels.runs, run_bytes, loops);
  draft.cycles_per_byte =
      (((odd ? 3 : 1) * rate::run) + (rate::run_vector * real(vectors))) / real(run_bytes);
  return draft;
}

/// Such as the real parts of complex numbers.
Draft as_halves(const CopyLoops& loops, Index bytes, const CopyKernels& kernels) {
  if ((bytes != 4 && bytes != 8) || loops.empty() || loops[0].to != bytes ||
      loops[0].from != 2 * bytes || loops[0].extent * bytes <= kernels.vector_bytes) {
    return Draft();
  }
  Draft draft = as_runs(loops, loops[0].extent * bytes, kernels);
  draft.kernel = kernels.halve;
  draft.element_bytes = bytes;
  draft.count = take(draft.rest, draft.rest.begin()).extent;
  // It loads twice what a run would, and shuffles that.
  draft.cycles_per_byte *= 2;
  return draft;
}

/// Records lie on the side `whole`, and a run for each of their fields on the side `split`.
Draft as_records(const CopyLoops& loops, Index bytes, const CopyKernels& kernels,
                 Index CopyLoop::* whole, Index CopyLoop::* split) {
  const bool zips = whole == &CopyLoop::to;
  const Index per_vector = kernels.vector_bytes / bytes;
  const CopyLoop* const records = std::ranges::find(loops, bytes, split);
  const CopyLoop* const field = std::ranges::find(loops, bytes, whole);
  if (kernels.zip == nullptr || records == loops.end() || records->extent < per_vector ||
      field == loops.end() || field->extent > max_fields) {
    return Draft();
  }
  Draft draft(zips ? kernels.zip : kernels.unzip, bytes, loops);
  draft.count = records->extent;
  draft.pitch = records->*whole;
  take(draft.rest, draft.rest.begin() + (records - loops.begin()));
  while (count_of(draft.lanes) * bytes < line_bytes &&
         extend(draft.lanes, draft.rest, whole, bytes)) {
  }
  const Index fields = count_of(draft.lanes);
  const bool dense = are_dense_records(fields, bytes, draft.pitch);
  if (fields < 2 || fields > max_fields || (!dense && (bytes < 4 || fields * bytes < piece_bytes)))
    return Draft();
  const Index pieces = divide_up(fields * bytes, piece_bytes) * per_vector;
  const double per_step = dense ? rate::dense_field * real(fields)
                                : (zips ? rate::zipped_piece : rate::unzipped_piece) * real(pieces);
  draft.cycles_per_byte =
      (rate::record_run + ((per_step + 1) * real(divide_up(draft.count, per_vector)))) /
      real(draft.count * fields * bytes);
  return draft;
}

Draft as_zip(const CopyLoops& loops, Index bytes, const CopyKernels& kernels) {
  return as_records(loops, bytes, kernels, &CopyLoop::to, &CopyLoop::from);
}

Draft as_unzip(const CopyLoops& loops, Index bytes, const CopyKernels& kernels) {
  return as_records(loops, bytes, kernels, &CopyLoop::from, &CopyLoop::to);
}

/// The lanes and the rows of a transposition, each as long as `enough` wants it.
template <class Enough>
Draft chains_of(const CopyLoops& loops, Index bytes, Enough enough) {
  Draft draft(nullptr, bytes, loops);
  const auto grow = [&](CopyLoops& chain, Index CopyLoop::* member) {
    return !enough(count_of(chain)) && extend(chain, draft.rest, member, bytes);
  };
  // The two sides may want the same loop next. It goes to the shorter.
  for (bool grew = true; grew;) {
    grew = count_of(draft.lanes) <= count_of(draft.rows)
               ? grow(draft.lanes, &CopyLoop::to) || grow(draft.rows, &CopyLoop::from)
               : grow(draft.rows, &CopyLoop::from) || grow(draft.lanes, &CopyLoop::to);
  }
  return draft;
}

Draft as_transpose(const CopyLoops& loops, Index bytes, const CopyKernels& kernels) {
  if (bytes != 4 && bytes != 8) return Draft();
  const Index side = kernels.vector_bytes / bytes;
  Draft draft = chains_of(loops, bytes, [&](Index count) {
    return count >= 8 * side || (count % side == 0 && count * bytes >= line_bytes);
  });
  if (draft.lanes.empty() || draft.rows.empty()) return draft;
  const Index lanes = count_of(draft.lanes);
  const Index rows = count_of(draft.rows);
  const double square =
      (rate::transpose_round * real(side * std::bit_width(static_cast<std::size_t>(side)))) + 4;
  draft.kernel = kernels.transpose;
  draft.cycles_per_byte = square * real(divide_up(lanes, side)) *
                          (real(divide_up(rows, side)) + 0.4) / real(lanes * rows * bytes);
  return draft;
}

template <class Moves>
Moves list_moves(const CopyLoops& loops) {
  Moves moves(static_cast<std::size_t>(count_of(loops)));
  Index filled = 1;
  for (const CopyLoop& loop : loops) {
    for (Index i = filled; i < filled * loop.extent; ++i) {
      moves[i] = {moves[i - filled].from + loop.from, moves[i - filled].to + loop.to};
    }
    filled *= loop.extent;
  }
  return moves;
}

/// Lanes that are contiguous in the target are gathered one by one, or shuffled where they lie
/// close together in the source. Any others are scattered.
Draft as_elements(const CopyLoops& loops, Index bytes, const CopyKernels& kernels) {
  Draft draft(kernels.gather, bytes, loops);
  const Index width = std::max(gather_width, line_bytes / bytes);
  while (count_of(draft.lanes) < 3 * width && count_of(draft.lanes) % width != 0 &&
         extend(draft.lanes, draft.rest, &CopyLoop::to, bytes)) {
  }
  if (draft.lanes.empty()) {
    draft.kernel = kernels.scatter;
    fill(draft.lanes, draft.rest, 4 * gather_width);
    draft.cycles_per_byte = rate::scatter / real(bytes);
    return draft;
  }
  // A long run of lanes is better cut into a few registers' worth of lanes, and more rows.
  CopyLoop& last = draft.lanes.back();
  const Index before = count_of(draft.lanes) / last.extent;
  for (Index piece = width / std::gcd(before, width); piece < last.extent && piece <= 2 * width;
       ++piece) {
    if (last.extent % piece != 0) continue;
    draft.rest.push_back({last.extent / piece, last.from * piece, last.to * piece});
    last.extent = piece;
  }
  const Index lanes = count_of(draft.lanes);
  sort_by(draft.rest, &CopyLoop::from);
  fill(draft.rows, draft.rest, std::max(patch_bytes / (lanes * bytes), gather_width));
  const double rows = real(count_of(draft.rows));
  const double aliased = draft.lanes[0].from % crowding_bytes == 0 && draft.lanes[0].from != 0
                             ? rate::aliased_gather_factor
                             : 1.0;
  double per_row = (aliased * rate::gather * real(lanes)) +
                   (real(divide_up(lanes, gather_width)) * (1.5 + (12 / rows)));

  const Index vector_bytes = shuffle_bytes(bytes, kernels);
  const auto near = [&](const CopyLoop& loop) { return std::abs(loop.from) < vector_bytes; };
  if (kernels.shuffle != nullptr && lanes <= max_shuffled_lanes &&
      std::ranges::any_of(draft.lanes, near)) {
    const auto moves = list_moves<SmallVector<Move, 48>>(draft.lanes);
    if (const Index windows = count_windows(moves, bytes, vector_bytes)) {
      const double shuffled = (real(windows) * (rate::window + (5 / rows))) +
                              (real(divide_up(lanes * bytes, vector_bytes)) * (1 + (15 / rows)));
      if (shuffled < per_row) draft.kernel = kernels.shuffle;
      per_row = std::min(per_row, shuffled);
    }
  }
  draft.cycles_per_byte = per_row / real(lanes * bytes);
  return draft;
}

}  // namespace

CopyMethod::CopyMethod(CopyLoops loops, Index element_size, bool follow_source,
                       const CopyKernels& kernels) {
  merge(loops);
  bytes = count_of(loops) * element_size;
  CopyLoops beyond_run = loops;
  const Index run_bytes = take_shared_run(beyond_run, element_size);
  Draft best = as_runs(beyond_run, run_bytes, kernels);
  if (run_bytes < kernels.vector_bytes || run_bytes <= max_element_bytes) {
    // A short run that both sides share moves as one element.
    const bool joins =
        run_bytes <= max_element_bytes && std::has_single_bit(static_cast<std::size_t>(run_bytes));
    for (const auto method : {as_halves, as_zip, as_unzip, as_transpose, as_elements}) {
      Draft draft = method(joins ? beyond_run : loops, joins ? run_bytes : element_size, kernels);
      if (draft.kernel != nullptr && draft.cycles_per_byte < best.cycles_per_byte)
        best = std::move(draft);
    }
  }
  sort_by(best.rest, follow_source ? &CopyLoop::from : &CopyLoop::to);
  if (best.rows.empty()) fill(best.rows, best.rest, 8 * gather_width);
  kernel = best.kernel;
  element_bytes = best.element_bytes;
  lanes = best.lanes;
  rows = best.rows;
  outer = best.rest;
  count = best.count;
  pitch = best.pitch;
  if (kernel == kernels.shuffle) vector_bytes = shuffle_bytes(element_bytes, kernels);
  cycles = rate::copy_call + (real(bytes) * best.cycles_per_byte);
}

std::optional<CopyMethod> CopyMethod::streamed(CopyLoops loops, Index element_size,
                                               const CopyKernels& kernels) {
  merge(loops);
  CopyMethod method;
  method.kernel = kernels.stream_transpose;
  method.bytes = count_of(loops) * element_size;
  const Index run_bytes = take_shared_run(loops, element_size);
  const bool in_pieces = run_bytes % piece_bytes == 0 && run_bytes <= max_pieced_bytes;
  if (!in_pieces && run_bytes != 4 && run_bytes != 8) return std::nullopt;

  Draft draft = chains_of(loops, run_bytes, [](Index /*count*/) { return false; });
  const bool alike = moves_by_lines(draft.rows);
  // Rows that differ in alignment leave more of their ends to the cache.
  if (draft.lanes.empty() || draft.rows.empty() || count_of(draft.rows) * run_bytes < line_bytes ||
      count_of(draft.lanes) * run_bytes < (alike ? 1 : 4) * min_stream_bytes) {
    return std::nullopt;
  }
  method.element_bytes = std::min(run_bytes, piece_bytes);
  if (in_pieces) method.lanes.push_back({run_bytes / piece_bytes, piece_bytes, piece_bytes});
  for (const CopyLoop& loop : draft.lanes) method.lanes.push_back(loop);
  method.rows = draft.rows;
  sort_by(draft.rest, &CopyLoop::from);
  method.outer = draft.rest;
  return method;
}

CopyKernel CopyMethod::stream_kernel(const CopyKernels& kernels) const {
  const Index run_bytes = count_of(lanes) * element_bytes;
  // Even single lines stream well, if the target starts on one as our own results do.
  const bool whole_lines = rate::is_amd() && run_bytes % line_bytes == 0 && moves_by_lines(rows) &&
                           moves_by_lines(outer);
  if (kernel == kernels.zip) {
    // Only whole stretches of four vectors of each field stream, so shorter runs must be just
    // those.
    const bool stretches = count * element_bytes % (4 * kernels.vector_bytes) == 0 &&
                           moves_by_lines(rows) && moves_by_lines(outer);
    const bool fits = stretches || count * element_bytes >= 32 * kernels.vector_bytes;
    return pitch == run_bytes && fits ? kernels.stream_zip : nullptr;
  }
  if (kernel == kernels.runs)
    return whole_lines || run_bytes >= min_stream_bytes ? kernels.stream_runs : nullptr;
  const bool fits = kernel == kernels.transpose && count_of(rows) * element_bytes >= line_bytes;
  return fits && whole_lines ? kernels.stream_transpose : nullptr;
}

BlockCopy::BlockCopy(const CopyMethod& method)
    : kernel_(method.kernel),
      element_bytes_(method.element_bytes),
      count_(method.count),
      pitch_(method.pitch),
      lanes_(list_moves<std::vector<Move>>(method.lanes)),
      rows_(list_moves<std::vector<Move>>(method.rows)),
      outer_(list_moves<std::vector<Move>>(method.outer)) {
  if (method.vector_bytes > 0)
    shuffles_ = list_shuffles(lanes_, element_bytes_, method.vector_bytes);
}

}  // namespace ricci::cpu
