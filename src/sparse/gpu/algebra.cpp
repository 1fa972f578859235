// Operations among sparse matrices on a GPU.

#include <array>
#include <complex>

#include "sparse/gpu/operations.hpp"
#include "sparse/gpu/selection.hpp"
#include "sparse/lists.hpp"

namespace ricci::sparse {
namespace {

/// The pattern of `a`, with the values that a pass writes.
SparseTensor transformed(Csr a, DType dtype, device::pass::Transform transform, Format format,
                         GpuJob& job) {
  check_gpu_dtype(dtype);
  // It may be what the pass reads.
  const Block old = std::exchange(a.values, job.allocate(a.entries, size_of(dtype)));
  a.dtype = dtype;
  transform.to = values_in(a);
  job.run(transform, a.entries);
  return adopted(a, format, job);
}

SparseTensor intersection(const Csr& a, const Csr& b, Format format, GpuJob& job) {
  const Block partners = job.allocate(a.entries, sizeof(Position));
  const Block flags = new_flags(a.entries, job);
  job.run(device::pass::FindEntries{b.pattern(), a.pattern(), positions_in(partners)}, a.entries);
  job.run(device::pass::FlagFound{positions_in(partners), positions_in(flags)}, a.entries);
  const auto [pattern, sources] = select_flagged(a, flags, job);

  const Block left = job.allocate(pattern.entries, size_of(a.dtype));
  const device::Elements factors = elements_at(left.get(), a.dtype);
  job.run(device::pass::Transform{values_in(a), factors, positions_in(sources)}, pattern.entries);
  const Block right = gathered(partners, sources, pattern.entries, job);
  return transformed(pattern, a.dtype,
                     {.from = values_in(b), .positions = positions_in(right), .factors = factors},
                     format, job);
}

/// One element of a matrix that is stored so.
Position find_element(const SparseTensor& a, const Csr& arrays, const Indices& element,
                      GpuJob& job) {
  const bool by_columns = a.format() == Format::csc;
  const Block position = job.allocate(sizeof(Position));
  job.run(device::pass::FindDiagonal{arrays.pattern(),
                                     static_cast<Position>(element[by_columns ? 1 : 0]),
                                     static_cast<Position>(element[by_columns ? 0 : 1]),
                                     positions_in(position)},
          1);
  return job.fetch(positions_in(position));
}

}  // namespace

SparseTensor reformat(const SparseTensor& a, Format format, GpuJob& job) {
  if (a.device().is_cpu()) return reformat(a, format, job.host());
  if (format == Format::automatic || format == a.format()) return a;
  format = choose_format(format, a.extents(), a.entries());
  return adopted(compressed(a, format == Format::csc, job), format, job);
}

SparseTensor permute_axes(const SparseTensor& a, std::span<const Index> axes, Format format,
                          GpuJob& job) {
  if (a.device().is_cpu()) return permute_axes(a, axes, format, job.host());
  if (axes[0] == 0) return reformat(a, format, job);
  const SparseTensor flipped(std::make_shared<const Resident>(
      a.device(), a.format() == Format::csc ? Format::csr : Format::csc, a.resident()->arrays()));
  const bool stays_coo = format == Format::automatic && a.format() == Format::coo;
  return reformat(flipped, stays_coo ? Format::coo : format, job);
}

SparseTensor convert(const SparseTensor& a, DType dtype, GpuJob& job, bool conjugate,
                     Scalar factor) {
  check_gpu_dtype(dtype);
  if (a.device().is_cpu()) return placed(convert(a, dtype, job.host(), conjugate, factor), job);
  conjugate = conjugate && kind_of(a.dtype()) == Kind::complex;
  if (dtype == a.dtype() && !conjugate && factor.is_one()) return placed(a, job);
  const Csr arrays = stored(a, job);
  return transformed(
      arrays, dtype,
      {.from = values_in(arrays), .conjugates = conjugate, .factor = number_of(factor.value())},
      a.format(), job);
}

SparseTensor divided(const SparseTensor& a, Scalar divisor, DType dtype, GpuJob& job) {
  const Csr arrays = stored(convert(a, dtype, job), job);
  device::pass::Transform transform = {.from = values_in(arrays)};
  const device::Number by = transform.from.rounded(number_of(divisor.value()));
  if (by.imag == 0) {
    transform.divisor = by.real;
  } else {
    transform.divisor = device::largest_part(by);
    transform.factor = number_of(transform.divisor / std::complex(by.real, by.imag));
  }
  return transformed(arrays, dtype, transform, a.format(), job);
}

SparseTensor revalued(const SparseTensor& a, const ArrayView& values, DType dtype, GpuJob& job) {
  Csr arrays = stored(a.device().is_cpu() ? convert(a, dtype, job) : a, job);
  check_gpu_dtype(dtype);
  arrays.dtype = dtype;
  arrays.values = Fitted(operand_of(values), dtype, job, true).copy;
  return adopted(arrays, a.format(), job);
}

SparseTensor without_small(const SparseTensor& a, double tolerance, GpuJob& job) {
  const Csr arrays = stored(a, job);
  const Block flags = new_flags(arrays.entries, job);
  job.run(device::pass::FlagLarge{values_in(arrays), tolerance, positions_in(flags)},
          arrays.entries);
  const auto [pattern, sources] = select_flagged(arrays, flags, job);
  return transformed(pattern, a.dtype(),
                     {.from = values_in(arrays), .positions = positions_in(sources)}, a.format(),
                     job);
}

SparseTensor merge(Merge how, const SparseTensor& a, const SparseTensor& b, DType dtype,
                   GpuJob& job) {
  const Format format = a.format();
  const Csr left = stored(convert(a, dtype, job), job);
  const Csr right = compressed(convert(b, dtype, job), format == Format::csc, job);
  if (how == Merge::multiply) return intersection(left, right, format, job);
  const double factor = how == Merge::add ? 1 : -1;
  if (right.entries == 0) return adopted(left, format, job);
  if (left.entries == 0) return convert(adopted(right, format, job), dtype, job, false, factor);
  check_gpu_shape(a.extents(), left.entries + right.entries, Format::csr);
  return adopted(job.library().add(left, factor, right, job), format, job);
}

SparseTensor multiply_sparse(const SparseTensor& a, const SparseTensor& b, DType dtype,
                             Format format, GpuJob& job) {
  const std::array extents = {a.extent(0), b.extent(1)};
  if (format == Format::automatic) format = a.format();
  // The columns of a product are the rows of the product of the transposes, in the other order.
  const bool by_columns = choose_format(format, extents, 0) == Format::csc;
  const Csr left = compressed(convert(by_columns ? b : a, dtype, job), by_columns, job);
  const Csr right = compressed(convert(by_columns ? a : b, dtype, job), by_columns, job);
  const Csr product = left.entries > 0 && right.entries > 0
                          ? job.library().multiply(left, right, job)
                          : without_entries(left.rows, right.columns, dtype, job);
  return adopted(product, choose_format(format, extents, product.entries), job);
}

std::pair<Index, Scalar> look_up(const SparseTensor& a, const Indices& element, GpuJob& job) {
  const Csr arrays = stored(a, job);
  const Index position = find_element(a, arrays, element, job);
  if (position < 0) return {position, 0};
  return visit_value(a.dtype(), [&]<class T>(std::type_identity<T>) -> std::pair<Index, Scalar> {
    return {position, job.fetch(reinterpret_cast<const T*>(arrays.values.get()) + position)};
  });
}

SparseTensor with_element(const SparseTensor& a, const Indices& element, Scalar value,
                          GpuJob& job) {
  const std::complex<double> number = value.value();
  const Block given = job.upload(&number, sizeof number);
  const Csr arrays = stored(a, job);
  Position position = find_element(a, arrays, element, job);
  Csr result = arrays;
  Block sources;
  if (position < 0) {
    // A sum gives the pattern. Its values would not do, since it multiplies them by a complex 1.
    const std::array<ArrayView, 2> lists = {{{element.data(), 1}, {element.data() + 1, 1}}};
    const Format format = a.format() == Format::csc ? Format::csc : Format::csr;
    const SparseTensor single = assemble(lists, {&number, 1}, a.extents(), format, job.host());
    result = stored(merge(Merge::add, a, single, a.dtype(), job), job);
    position = find_element(a, result, element, job);
    sources = job.allocate(result.entries, sizeof(Position));
    job.run(device::pass::FindEntries{arrays.pattern(), result.pattern(), positions_in(sources)},
            result.entries);
  }
  result.values = job.allocate(result.entries, size_of(a.dtype()));
  job.run(device::pass::Transform{values_in(arrays), values_in(result), positions_in(sources)},
          result.entries);
  job.run(device::pass::Transform{elements_at(given.get(), DType::complex128),
                                  elements_at(result.values.get() + (position * size_of(a.dtype())),
                                              a.dtype())},
          1);
  return adopted(result, a.format(), job);
}

}  // namespace ricci::sparse
