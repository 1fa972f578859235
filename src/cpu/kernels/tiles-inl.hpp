// The micro-kernels: one for each `Form`, with the tile's sums in registers.

#if defined(RICCI_TILES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RICCI_TILES_INL
#undef RICCI_TILES_INL
#else
#define RICCI_TILES_INL
#endif

#include <algorithm>
#include <utility>

#include "cpu/kernels/axpys-inl.hpp"
#include "cpu/kernels/products-inl.hpp"
#include "cpu/kernels/short_sums-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ricci::cpu::HWY_NAMESPACE {

/// From so many real rows a tile has time for a prefetch.
inline constexpr int prefetching_height = 4;

template <class T, int Parts, int Height, int Width>
struct Tile {
  using S = Vectors<T>;
  using Vec = typename S::Vec;
  using Sums = Vec[Height][Width][Parts];

  static HWY_INLINE void clear(Sums& sums) {
    RICCI_UNROLL
    for (int r = 0; r < Height; ++r) {
      RICCI_UNROLL
      for (int c = 0; c < Width; ++c) {
        RICCI_UNROLL
        for (int p = 0; p < Parts; ++p) sums[r][c][p] = S::zero();
      }
    }
  }

  /// Where the terms end that may pass before the next prefetch.
  template <int Tiles = 1>
  static HWY_INLINE const Term* next_stop(const TileCall& call, const Term* term) {
    const Term* const end = call.terms.data() + call.terms.size();
    return term + std::min<Index>(call.prefetch->tick(Tiles), end - term);
  }

  /// One term: broadcasts `Height` elements of X over `Width` vectors of Y.
  static HWY_INLINE void add_outer(const std::byte* const (&x)[Height], Index offset,
                                   const Vec (&right)[Width], Sums& sums) {
    RICCI_UNROLL
    for (int r = 0; r < Height; ++r) {
      RICCI_UNROLL
      for (int p = 0; p < Parts; ++p) {
        const Vec left = S::splat(read<T>(x[r] + offset + (p * sizeof(T))));
        RICCI_UNROLL
        for (int c = 0; c < Width; ++c)
          sums[r][c][p] = S::multiply_add(left, right[c], sums[r][c][p]);
      }
    }
  }

  /// Takes the offsets of every term from the table.
  template <bool Ragged>
  static HWY_INLINE void listed_sums(const TileCall& call, const std::byte* const (&x)[Height],
                                     const std::byte* y, const Site* columns, Sums& sums) {
    const std::byte* sources[Width];
    Part<T> parts[Width];
    RICCI_UNROLL
    for (int c = 0; c < (Ragged ? Width : 1); ++c) {
      sources[c] = opaque(y + columns[c].y);
      parts[c] = Part<T>(columns[c].count);
    }
    const Term* term = call.terms.data();
    const Term* const end = term + call.terms.size();
    do {
      const Term* const stop = next_stop(call, term);
      do {
        Vec right[Width];
        RICCI_UNROLL
        for (int c = 0; c < Width; ++c) {
          right[c] = Ragged ? parts[c].load(sources[c] + term->y)
                            : S::load(sources[0] + term->y + (c * sizeof(Vec)));
        }
        add_outer(x, term->x, right, sums);
      } while (++term != stop);
    } while (term != end);
  }

  /// Steps through runs of evenly spaced terms. No address then waits for a load, and Y can be
  /// prefetched, which gains a large matrix product a tenth.
  static HWY_INLINE void even_sums(const TileCall& call, const std::byte* const (&x)[Height],
                                   const std::byte* y, Sums& sums) {
    const Term* run = call.terms.data();
    const Term* const end = run + call.terms.size();
    const Term step{.x = run[1].x - run[0].x, .y = run[1].y - run[0].y};
    const Index lead = call.lead;
    Index until_tick = 0;
    do {
      Index offset = run->x;
      const std::byte* source = y + run->y;
      Index left = call.run_length;
      do {
        if (until_tick == 0) until_tick = call.prefetch->tick();
        Index count = std::min(left, until_tick);
        left -= count;
        until_tick -= count;
        do {
          Vec right[Width];
          RICCI_UNROLL
          for (int c = 0; c < Width; ++c) {
            right[c] = S::load(source + (c * sizeof(Vec)));
            if (Height * Parts >= prefetching_height && c * sizeof(Vec) % line_bytes == 0) {
              __builtin_prefetch(source + lead + (c * sizeof(Vec)));
            }
          }
          add_outer(x, offset, right, sums);
          offset += step.x;
          source = opaque(source + step.y);
        } while (--count != 0);
      } while (left != 0);
      run += call.run_length;
    } while (run != end);
  }

  static HWY_INLINE void prefetch_tile(const TileCall& call, const std::byte* d,
                                       const Site* columns) {
    for (const Site& row : std::span(call.rows, Height)) {
      RICCI_UNROLL
      for (int c = 0; c < Width; ++c) __builtin_prefetch(d + row.d + columns[c].d, 1);
      __builtin_prefetch(d + row.d + columns[Width - 1].d + sizeof(Vec) - 1, 1);
    }
  }

  static HWY_INLINE void finish_dense(const TileCall& call, std::byte* d, const Sums& sums) {
    const Finish<T, Parts> finish(*call.factors);
    const Site* const rows = call.rows;
    RICCI_UNROLL
    for (int r = 0; r < Height; ++r) finish.store_row(d + rows[r].d, sums[r]);
  }

  /// The other kernels do without the two short cuts, which keeps the library small.
  template <bool Ragged>
  static constexpr bool is_tuned = !Ragged && !is_fallback && std::is_floating_point_v<T>;

  template <bool Ragged>
  static void outer(const TileCall& call) {
    const Site* const end = call.columns + (call.repeats * Width);
    for (const Site& entry : call.batch) {
      const std::byte* x[Height];
      RICCI_UNROLL
      for (int r = 0; r < Height; ++r) x[r] = opaque(call.x + entry.x + call.rows[r].x);
      const std::byte* const y = call.y + entry.y;
      std::byte* const d = call.d + entry.d;
      for (const Site* columns = call.columns; columns != end; columns += Width) {
        Sums sums;
        clear(sums);
        if (is_tuned<Ragged> && call.run_length > 1) {
          if (call.fetches_d) prefetch_tile(call, d, columns);
          even_sums(call, x, y + columns->y, sums);
        } else {
          listed_sums<Ragged>(call, x, y, columns, sums);
        }
        if constexpr (is_tuned<Ragged>) {
          if (call.dense_rows && Finish<T, Parts>::stores_rows(*call.factors)) {
            finish_dense(call, d + columns->d, sums);
            continue;
          }
        }
        Vec spilled[Height * Width * Parts];
        RICCI_UNROLL
        for (int r = 0; r < Height; ++r) {
          RICCI_UNROLL
          for (int i = 0; i < Width * Parts; ++i) {
            spilled[(r * Width * Parts) + i] = sums[r][i / Parts][i % Parts];
          }
        }
        finish_rows<T, Parts, Width>(call, d, columns, Height, spilled);
      }
    }
  }

  /// The rows of X and the columns of Y, for the forms that load vectors from both.
  struct Sources {
    HWY_INLINE Sources(const TileCall& call, const Site& entry, const Site* columns) {
      RICCI_UNROLL
      for (int r = 0; r < Height; ++r) x[r] = opaque(call.x + entry.x + call.rows[r].x);
      RICCI_UNROLL
      for (int c = 0; c < Width; ++c) y[c] = opaque(call.y + entry.y + columns[c].y);
    }

    /// Adds one term's lane-by-lane products. `Loader` is a `Part`, or `Vectors` for all lanes.
    /// For complex numbers, the second sum takes the narrower side with its parts exchanged.
    template <class Loader>
    HWY_INLINE void add(const Loader& loader, Index x_offset, Index y_offset, Sums& sums) const {
      Vec right[Width][Parts];
      RICCI_UNROLL
      for (int c = 0; c < Width; ++c) {
        right[c][0] = loader.load(y[c] + y_offset);
        if constexpr (Parts == 2) right[c][1] = swaps_y ? S::swap_pairs(right[c][0]) : right[c][0];
      }
      RICCI_UNROLL
      for (int r = 0; r < Height; ++r) {
        Vec left = loader.load(x[r] + x_offset);
        RICCI_UNROLL
        for (int p = 0; p < Parts; ++p) {
          if constexpr (Parts == 2 && !swaps_y) left = p == 0 ? left : S::swap_pairs(left);
          RICCI_UNROLL
          for (int c = 0; c < Width; ++c) {
            sums[r][c][p] = S::multiply_add(left, right[c][p], sums[r][c][p]);
          }
        }
      }
    }

    /// The product from such sums.
    static HWY_INLINE Vec join(const Finish<T, Parts>& finish, const Vec (&sums)[Parts]) {
      if constexpr (Parts == 1) {
        return sums[0];
      } else {
        const Vec crossed = swaps_y ? S::swap_pairs(sums[1]) : sums[1];
        const Vec by_part[] = {S::interleave(sums[0], crossed), S::interleave(crossed, sums[0])};
        return finish.join(by_part);
      }
    }

    static constexpr bool swaps_y = Width < Height;

    const std::byte* x[Height];
    const std::byte* y[Width];
  };

  static constexpr Index step = sizeof(Vec);
  /// A small tile keeps several sets of sums, to hide the latency of a multiply-add.
  static constexpr int sets = sum_sets(Height * Width * Parts);

  /// The tiles of `Count` vectors of the batch, from `at` bytes into a run.
  template <int Count>
  static HWY_INLINE void batched_vectors(const TileCall& call, const Sources& sources,
                                         const Finish<T, Parts>& finish, std::byte* d,
                                         const Site* columns, Index at, const Part<T>& part) {
    Sums sums[Count];
    RICCI_UNROLL
    for (int i = 0; i < Count; ++i) clear(sums[i]);
    const Term* term = call.terms.data();
    const Term* const end = term + call.terms.size();
    do {
      const Term* const stop = next_stop<Count>(call, term);
      do {
        RICCI_UNROLL
        for (int i = 0; i < Count; ++i) {
          sources.add(part, term->x + at + (i * step), term->y + at + (i * step), sums[i]);
        }
      } while (++term != stop);
    } while (term != end);
    RICCI_UNROLL
    for (int r = 0; r < Height; ++r) {
      std::byte* const row = d + at + call.rows[r].d;
      RICCI_UNROLL
      for (int c = 0; c < Width; ++c) {
        std::byte* const run = row + columns[c].d;
        RICCI_UNROLL
        for (int i = 0; i < Count; ++i)
          finish.store(run + (i * step), part, Sources::join(finish, sums[i][r][c]));
      }
    }
  }

  static void batched(const TileCall& shared) {
    const TileCall call = shared;
    const Finish<T, Parts> finish(*call.factors);
    const Site* const last = call.columns + (call.repeats * Width);
    for (const Site* columns = call.columns; columns != last; columns += Width) {
      for (const Site& entry : call.batch) {
        const Sources sources(call, entry, columns);
        std::byte* const d = call.d + entry.d;
        const Index bytes = entry.count * Index{sizeof(T)};
        Index at = 0;
        if constexpr (is_tuned<false>) {
          for (; at + (sets * step) <= bytes; at += sets * step) {
            batched_vectors<sets>(call, sources, finish, d, columns, at, Part<T>(S::lanes));
          }
        }
        for (; at < bytes; at += step) {
          const Part<T> part(std::min(step, bytes - at) / Index{sizeof(T)});
          batched_vectors<1>(call, sources, finish, d, columns, at, part);
        }
      }
    }
  }

  /// Memory is faster for several streams than for one, so each set takes a part of a long run.
  /// Returns how many numbers that leaves done, and moves past them.
  static HWY_INLINE Index add_streams(const TileCall& call, const Sources& sources, Term& at,
                                      Sums (&sums)[sets]) {
    const Index vectors = call.run_length / S::lanes / sets;
    const Index distance = vectors * step;
    // The pack of a plain sum's ones is the same throughout, so its start serves for all.
    const Index x_mask = call.factors->real_x ? 0 : ~Index{0};
    for (Index i = 0; i < distance; i += step) {
      call.prefetch->advance(sets);
      RICCI_UNROLL
      for (int s = 0; s < sets; ++s) {
        const Index offset = i + (s * distance);
        sources.add(S(), (at.x + offset) & x_mask, at.y + offset, sums[s]);
      }
    }
    at = {.x = at.x + (sets * distance), .y = at.y + (sets * distance)};
    return sets * vectors * S::lanes;
  }

  /// One run of a dot product: stretches of `max_sum_sets` vectors, single ones, and a part of one.
  static HWY_INLINE void add_run(const TileCall& call, const Sources& sources, Term at,
                                 const Part<T>& rest, Sums (&sums)[sets]) {
    constexpr Index stretch = max_sum_sets * S::lanes;
    Index left = call.run_length;
    if (splits_run(sets, left * Index{sizeof(T)})) {
      left -= add_streams(call, sources, at, sums);
    }
    for (; left >= stretch; left -= stretch) {
      call.prefetch->advance(max_sum_sets);
      for (const Index stop = at.x + (max_sum_sets * step); at.x != stop;) {
        RICCI_UNROLL
        for (int i = 0; i < sets; ++i, at.x += step, at.y += step) {
          sources.add(S(), at.x, at.y, sums[i]);
        }
      }
    }
    if (left == 0) return;
    call.prefetch->advance((left + S::lanes - 1) / S::lanes);
    for (; left >= S::lanes; left -= S::lanes, at.x += step, at.y += step) {
      sources.add(S(), at.x, at.y, sums[0]);
    }
    if (left > 0) sources.add(rest, at.x, at.y, sums[sets - 1]);
  }

  static void dot(const TileCall& shared) {
    const TileCall call = shared;
    const Finish<T, Parts> finish(*call.factors);
    const Part<T> rest(call.run_length & (S::lanes - 1));
    const Site* const last = call.columns + (call.repeats * Width);
    for (const Site* columns = call.columns; columns != last; columns += Width) {
      for (const Site& entry : call.batch) {
        const Sources sources(call, entry, columns);
        Sums sums[sets];
        RICCI_UNROLL
        for (int i = 0; i < sets; ++i) clear(sums[i]);
        for (const Term& run : call.terms) add_run(call, sources, run, rest, sums);
        RICCI_UNROLL
        for (int r = 0; r < Height; ++r) {
          std::byte* const row = call.d + entry.d + call.rows[r].d;
          RICCI_UNROLL
          for (int c = 0; c < Width; ++c) {
            RICCI_UNROLL
            for (int i = 1; i < sets; ++i) {
              RICCI_UNROLL
              for (int p = 0; p < Parts; ++p)
                sums[0][r][c][p] = sums[0][r][c][p] + sums[i][r][c][p];
            }
            finish.store_sum(row + columns[c].d, Sources::join(finish, sums[0][r][c]));
          }
        }
      }
    }
  }
};

template <class T, int Parts, int Height, int Width>
constexpr void add_tile(TileKernels& kernels) {
  using Kernel = Tile<T, Parts, Height, Width>;
  // Integers and the fallback get few shapes, which keeps the library small.
  constexpr bool plain = is_fallback || std::is_integral_v<T>;
  constexpr int sums = Height * Parts * Width;
  if constexpr (!plain || (Height * Parts <= 4 && Width <= 2)) {
    // The limit of 8 real rows is that of the registers that hold their addresses.
    if constexpr (sums + Width + 1 <= registers && Height * Parts <= max_tile_height) {
      kernels.outer[Height - 1][Width - 1] = &Kernel::template outer<false>;
      kernels.ragged_outer[Height - 1][Width - 1] = &Kernel::template outer<true>;
    }
    if constexpr (sums + Width + Parts + 1 <= registers && Height * Parts <= (Width == 1 ? 8 : 4)) {
      kernels.batched[Height - 1][Width - 1] = &Kernel::batched;
      kernels.dot[Height - 1][Width - 1] = &Kernel::dot;
    }
  }
  if constexpr (Width == 1 && Height * Parts <= (plain ? Parts : max_axpy_height)) {
    kernels.outer_axpys[Height - 1] = &Axpys<T, Parts, Form::outer, Height>::run;
  }
  if constexpr (!plain && ((Height + Parts) * Width) + 2 <= registers) {
    kernels.short_sums[Height - 1][Width - 1] = &ShortSums<T, Parts, Height, Width>::run;
  }
}

template <class T, int Parts, int... Shape>
constexpr TileKernels list_tiles(std::integer_sequence<int, Shape...> /*shapes*/) {
  TileKernels kernels{.outer_runs = &Products<T, Parts, Form::outer>::run,
                      .batched_runs = &Products<T, Parts, Form::batched>::run,
                      .batched_axpys = &Axpys<T, Parts, Form::batched, 1>::run};
  (add_tile<T, Parts, (Shape / max_tile_width) + 1, (Shape % max_tile_width) + 1>(kernels), ...);
  return kernels;
}

template <class T, int Parts>
inline constexpr TileKernels all_tiles =
    list_tiles<T, Parts>(std::make_integer_sequence<int, max_tile_height * max_tile_width>());

}  // namespace ricci::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
