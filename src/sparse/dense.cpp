// Element-wise traffic between sparse and dense tensors.

#include <array>
#include <numeric>

#include "core/layout.hpp"
#include "sparse/checks.hpp"
#include "sparse/lists.hpp"
#include "sparse/operations.hpp"

namespace ricci::sparse {
namespace {

/// Elements that pass through buffers on the stack at once.
constexpr Index dense_piece = 256;
constexpr Index widest_element = sizeof(std::complex<double>);
constexpr double scanning_cycles = 2;
constexpr double scattering_cycles = 6;

/// Elements that follow each other along the last axis.
struct Run {
  const AxisValues& first;
  Index offset;
  Index stride;
  Index length;
};

/// Calls `body(run)` for the elements from `begin` to `end` in row-major order.
template <class Body>
void for_runs(const Layout& layout, Index begin, Index end, Index longest, const Body& body) {
  const std::size_t rank = layout.extents.size();
  AxisValues element(rank);
  if (begin >= end) return;
  if (rank == 0) return body(Run{element, 0, 0, 1});
  Index rest = begin;
  for (std::size_t axis = rank; axis-- > 0; rest /= layout.extents[axis]) {
    element[axis] = rest % layout.extents[axis];
  }
  while (begin < end) {
    const Index length = std::min({longest, end - begin, layout.extents.back() - element.back()});
    const Index offset =
        std::inner_product(element.begin(), element.end(), layout.byte_strides.begin(), Index{0});
    body(Run{element, offset, layout.byte_strides.back(), length});
    begin += length;
    element.back() += length;
    for (std::size_t axis = rank - 1; axis > 0 && element[axis] == layout.extents[axis]; --axis) {
      element[axis] = 0;
      ++element[axis - 1];
    }
  }
}

Index element_count(const Layout& layout) { return contiguous_bytes(DType::uint8, layout.extents); }

/// Writes the positions of the values that are not zero, and returns their number.
Index find_nonzeros(const void* values, DType dtype, Index length, std::int32_t* positions) {
  return visit_value(dtype, [=]<class T>(std::type_identity<T>) {
    Index count = 0;
    for (std::int32_t i = 0; i < length; ++i) {
      positions[count] = i;
      count += cpu::read<T>(byte_at(values, i * Index{sizeof(T)})) != T{} ? 1 : 0;
    }
    return count;
  });
}

/// Calls `body(first, length, offsets)` for stretches of entries, with their offsets in bytes in a
/// dense tensor of the same shape.
template <class Body>
void for_elements(const SparsePattern& pattern, const Layout& layout, Job& job, const Body& body) {
  SmallVector<std::shared_ptr<const void>> lists;
  for (std::size_t axis = 0; axis < pattern.extents.size(); ++axis) {
    lists.push_back(expand_axis(pattern, axis, job));
  }
  job.for_ranges(pattern.entries, scattering_cycles, [&](Index begin, Index end) {
    for (; begin < end; begin += dense_piece) {
      const Index length = std::min(dense_piece, end - begin);
      Index offsets[dense_piece] = {};
      for (std::size_t axis = 0; axis < lists.size(); ++axis) {
        visit_index(pattern.wide, [&]<class I>(std::type_identity<I>) {
          const I* list = static_cast<const I*>(lists[axis].get()) + begin;
          const Index stride = layout.byte_strides[axis];
          for (Index i = 0; i < length; ++i) offsets[i] += list[i] * stride;
        });
      }
      body(begin, length, offsets);
    }
  });
}

}  // namespace

SparseTensor sparsify(const Operand& dense, Format format, Job& job) {
  const Layout& layout = dense.layout;
  choose_format(format, layout.extents, 0);
  const DType dtype = stored_dtype(layout.dtype);
  const Index bytes = size_of(dtype);
  const Index size = element_count(layout);
  const Cast cast(layout.dtype, dtype, dense.conjugate, job);
  const double cycles = scanning_cycles * static_cast<double>(size);
  const Index parts = job.chunks(cycles);
  const auto scan = [&](const auto& body) {
    job.run(parts, job.workers(cycles), [&](Index part, int /*worker*/) {
      std::byte values[dense_piece * widest_element];
      std::int32_t positions[dense_piece];
      for_runs(layout, Job::share(size, part, parts), Job::share(size, part + 1, parts),
               dense_piece, [&](const Run& run) {
                 cast.run(byte_at(dense.data, run.offset), run.stride, values, bytes, run.length);
                 body(part, run, values, positions,
                      find_nonzeros(values, dtype, run.length, positions));
               });
    });
  };
  struct alignas(Allocator::alignment) Cursor {
    Index entry;
  };
  const Array<Cursor> cursors = job.allocate<Cursor>(parts);
  std::fill_n(cursors.get(), parts, Cursor{0});
  scan([&](Index part, const Run&, const void*, const void*, Index count) {
    cursors[part].entry += count;
  });
  Index entries = 0;
  for (Index part = 0; part < parts; ++part) entries += std::exchange(cursors[part].entry, entries);

  const NewPattern made(Format::coo, layout.extents, entries, false, job);
  const Storage kept = job.allocate(entries, bytes);
  scan([&](Index part, const Run& run, const void* values, const std::int32_t* positions,
           Index count) {
    const Index first = std::exchange(cursors[part].entry, cursors[part].entry + count);
    gather_elements(values, positions, byte_at(kept.get(), first * bytes), count, bytes);
    visit_index(made.wide(), [&]<class I>(std::type_identity<I>) {
      for (std::size_t axis = 0; axis < run.first.size(); ++axis) {
        I* list = made.coordinates<I>(axis) + first;
        const std::int32_t moves = axis + 1 == run.first.size() ? -1 : 0;
        for (Index i = 0; i < count; ++i)
          list[i] = static_cast<I>(run.first[axis] + (positions[i] & moves));
      }
    });
  });
  const SparseTensor result(made.finish(), dtype, kept);
  if (layout.dtype == DType::uint64) check_value_list({kept.get(), DType::uint64, entries}, dtype);
  return reformat(result, choose_format(format, layout.extents, entries), job);
}

void densify(const Output& out, const SparseTensor& a, Job& job) {
  const Index bytes = size_of(out.layout.dtype);
  const Index size = element_count(out.layout);
  const Cast cast(a.dtype(), out.layout.dtype, false, job);
  job.for_ranges(size, 1, [&](Index begin, Index end) {
    for_runs(out.layout, begin, end, size, [&](const Run& run) {
      constexpr std::byte zero[widest_element] = {};
      std::byte* target = byte_at(out.data, run.offset);
      if (run.stride != bytes) return copy_elements(zero, 0, target, run.stride, run.length, bytes);
      std::fill_n(target, run.length * bytes, std::byte{0});
    });
  });
  const ArrayView values = a.values();
  for_elements(*a.pattern(), out.layout, job, [&](Index first, Index length, const Index* offsets) {
    std::byte cast_values[dense_piece * widest_element];
    cast.run(byte_at(values.data, first * values.byte_stride), values.byte_stride, cast_values,
             bytes, length);
    for (Index i = 0; i < length; ++i) {
      std::copy_n(cast_values + (i * bytes), bytes, byte_at(out.data, offsets[i]));
    }
  });
}

void write_diagonal(const Output& out, const SparseTensor& a, Job& job) {
  // `find` would ask a GPU for each element.
  const SparseTensor here(a.pattern(), a.dtype(), a.shared_values());
  const ArrayView values = here.values();
  const Index bytes = size_of(out.layout.dtype);
  const Cast cast(values.dtype, out.layout.dtype, false, job);
  constexpr double search_cycles = 60;
  job.for_ranges(out.layout.extents[0], search_cycles, [&](Index i, Index end) {
    Indices element = a.extents();
    for (std::fill_n(byte_at(out.data, i * bytes), (end - i) * bytes, std::byte{0}); i < end; ++i) {
      std::ranges::fill(element, i);
      const Index entry = here.find(element);
      if (entry < 0) continue;
      cast.run(byte_at(values.data, entry * values.byte_stride), values.byte_stride,
               byte_at(out.data, i * bytes), bytes, 1);
    }
  });
}

SparseTensor mask_dense(const SparseTensor& a, const Operand& dense, DType dtype, Job& job) {
  const SparseTensor factors = convert(a, dtype, job);
  const Storage products = job.allocate(a.entries(), size_of(dtype));
  const Index bytes = size_of(dense.layout.dtype);
  const Cast cast(dense.layout.dtype, dtype, dense.conjugate, job);
  for_elements(*a.pattern(), dense.layout, job,
               [&](Index first, Index length, const Index* offsets) {
                 std::byte sampled[dense_piece * widest_element];
                 for (Index i = 0; i < length; ++i) {
                   std::copy_n(byte_at(dense.data, offsets[i]), bytes, sampled + (i * bytes));
                 }
                 visit_value(dtype, [&]<class T>(std::type_identity<T>) {
                   T* target = static_cast<T*>(products.get()) + first;
                   cast.run(sampled, bytes, target, sizeof(T), length);
                   const T* own = values_of<T>(factors) + first;
                   for (Index i = 0; i < length; ++i) target[i] = times(own[i], target[i]);
                 });
               });
  return {a.pattern(), dtype, products};
}

SparseTensor diagonal_matrix(const ArrayView& values, DType dtype, Job& job) {
  const std::array extents = {values.size, values.size};
  const Storage copy = copy_list(values, dtype, job);
  const NewPattern made(Format::csr, extents, values.size, false, job);
  visit_index(made.wide(), [&]<class I>(std::type_identity<I>) {
    std::iota(made.offsets<I>(), made.offsets<I>() + values.size, I{0});
    made.offsets<I>()[values.size] = static_cast<I>(values.size);
    std::copy_n(made.offsets<I>(), values.size, made.indices<I>());
  });
  return {made.finish(), dtype, copy};
}

}  // namespace ricci::sparse
