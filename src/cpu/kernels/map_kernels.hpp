#pragma once

// The kernels of a Map. Each makes one pass over contiguous elements of one dtype, at any
// alignment.

#include <array>
#include <cstddef>

#include <ricci/core/formula.hpp>
#include <ricci/core/tuning.hpp>

namespace ricci::cpu {

/// Elements that a kernel reads.
struct Source {
  const std::byte* data = nullptr;
  /// How many bytes further on the next block lies, for the kernel to prefetch.
  Index ahead = 0;
};

/// `to[o][i]` is the join over `k` of `from[o][k][i]`.
struct Fold {
  Index inner = 1;
  /// At least 2.
  Index terms = 2;
  Index outer = 1;
};

// These three may write over a source, element for element.
using UnaryKernel = void (*)(Source from, std::byte* to, Index count);
using JoinKernel = void (*)(Source a, Source b, std::byte* to, Index count);
using ScaleKernel = void (*)(Source from, const std::byte* factor, std::byte* to, Index count);

using FoldKernel = void (*)(Source from, std::byte* to, const Fold& fold);
/// Writes each of `count` elements `copies` times in a row.
using SpreadKernel = void (*)(const std::byte* from, std::byte* to, Index count, Index copies);

/// A table with one entry for each value of an enumeration.
template <class Enum, class Kernel>
struct KernelTable {
  Kernel& operator[](Enum key) { return entries[static_cast<std::size_t>(key)]; }
  Kernel operator[](Enum key) const { return entries[static_cast<std::size_t>(key)]; }

  std::array<Kernel, names_of<Enum>.size()> entries{};
};

/// An entry is null where its operator changes nothing, or is not defined for the dtype.
struct MapKernels {
  /// `abs` of complex numbers writes real ones. `conj` is left to the casts.
  KernelTable<Unary, UnaryKernel> unary;
  KernelTable<Join, JoinKernel> join;
  KernelTable<Join, FoldKernel> fold;
  ScaleKernel multiply = nullptr;
  /// For real numbers.
  ScaleKernel divide = nullptr;
  SpreadKernel spread = nullptr;
};

/// For any dtype but the halves. `isa` must be compiled, and the host must have it.
MapKernels map_kernels(Isa isa, DType lane);

/// Replaces the plain loops for which `isa` has something faster.
void use_vector_kernels(MapKernels& kernels, Isa isa, DType lane);

}  // namespace ricci::cpu
