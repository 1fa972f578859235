#include <ricci/sparse/algebra.hpp>

#include <fmt/format.h>

#include <array>
#include <limits>
#include <numeric>

#include "core/overlap.hpp"
#include "sparse/call.hpp"

namespace ricci::sparse {
namespace {

constexpr double division_cycles = 8;
constexpr double magnitude_cycles = 2;

/// The end of a call that only moves or casts. Its result may use wrapped arrays if it uses them
/// all, as they are.
SparseTensor rearranged(const SparseTensor& moved, const SparseTensor& a, const Options& options,
                        Job& job) {
  const SparseTensor result = convert(moved, compute_dtype(options, {moved.dtype()}), job);
  const bool is_view = result.shared_values() == a.shared_values() &&
                       result.pattern()->offsets == a.pattern()->offsets &&
                       result.index_dtype() == a.index_dtype();
  return is_view ? result : detached(result, job);
}

/// The narrowest dtype from `dtype` on that holds a number.
DType widened_for(DType dtype, const Scalar& number) {
  if (number.fits(dtype)) return dtype;
  if (number.fits(DType::float64)) return DType::float64;
  return dtype == DType::float32 ? DType::complex64 : DType::complex128;
}

SparseTensor merged(std::string_view name, Merge how, const SparseTensor& a, const SparseTensor& b,
                    const Options& options) {
  return public_call(name, options, [&](Job& job) {
    if (!std::ranges::equal(a.extents(), b.extents())) {
      throw Error(fmt::format("the shapes {} and {} differ", format_tuple(a.extents()),
                              format_tuple(b.extents())));
    }
    const DType dtype = compute_dtype(options, {a.dtype(), b.dtype()});
    return delivered(merge(how, a, b, dtype, job), options, job);
  });
}

SparseTensor diagonal_matrix(const ArrayView& values, const Options& options, Job& job) {
  const DType dtype = checked_values(values, options);
  const std::array extents = {values.size, values.size};
  const Storage copy = copy_list(values, dtype, job);
  const NewPattern made(Format::csr, extents, values.size, false, job);
  visit_index(made.wide(), [&]<class I>(std::type_identity<I>) {
    std::iota(made.offsets<I>(), made.offsets<I>() + values.size, I{0});
    made.offsets<I>()[values.size] = static_cast<I>(values.size);
    std::copy_n(made.offsets<I>(), values.size, made.indices<I>());
  });
  return delivered({made.finish(), dtype, copy}, options, job);
}

template <class T>
bool exceeds(T value, double tolerance) {
  if (tolerance == 0) return value != T{};
  if constexpr (std::is_integral_v<T>) {
    return std::abs(static_cast<double>(static_cast<std::int64_t>(value))) > tolerance;
  } else {
    return !(std::abs(value) <= tolerance);
  }
}

}  // namespace

SparseTensor from_dense(const DenseOperand& dense, const Options& options) {
  return public_call("from_dense", options, [&](Job& job) {
    check_dense(dense);
    const SparseTensor result = sparsify(dense, options.format, job);
    return convert(result, compute_dtype(options, {result.dtype()}), job);
  });
}

AnyTensor to_dense(const SparseTensor& a, const Options& options) {
  return public_call("to_dense", options, [&](Job& job) {
    static_cast<void>(a.pattern());
    AnyTensor result = new_dense(options.dtype.value_or(a.dtype()), a.extents(), job);
    densify(result, a, job);
    return result;
  });
}

void to_dense_into(const DenseOutput& out, const SparseTensor& a, const Options& options) {
  public_call("to_dense_into", options, [&](Job& job) {
    check_output(out, a.extents(), a.dtype(), options);
    const SparseTensor source = convert(a, compute_dtype(options, {a.dtype()}), job);
    if (!overlaps(out, source)) return densify(out, source, job);
    densify(out, {a.pattern(), source.dtype(), copy_list(source.values(), source.dtype(), job)},
            job);
  });
}

SparseTensor identity(Index extent, DType dtype, const Options& options) {
  return public_call("identity", options, [&](Job& job) {
    check_extents(std::array{extent, extent});
    const std::int64_t one = 1;
    ArrayView ones(&one, extent);
    ones.byte_stride = 0;
    Options typed = options;
    typed.dtype = options.dtype.value_or(dtype);
    check_list({&one, *typed.dtype, 0}, "values");
    return diagonal_matrix(ones, typed, job);
  });
}

SparseTensor from_diagonal(const ArrayView& values, const Options& options) {
  return public_call("from_diagonal", options,
                     [&](Job& job) { return diagonal_matrix(values, options, job); });
}

AnyTensor diagonal(const SparseTensor& a, const Options& options) {
  return public_call("diagonal", options, [&](Job& job) {
    if (a.rank() == 0) throw Error("a tensor of rank 0 has no diagonal");
    const Index size = std::ranges::min(a.extents());
    const ArrayView values = a.values();
    AnyTensor result = new_dense(options.dtype.value_or(a.dtype()), std::array{size}, job);
    const Output out = result;
    const Index bytes = size_of(result.dtype());
    const Cast cast(values.dtype, result.dtype(), false, job);
    constexpr double search_cycles = 60;
    job.for_ranges(size, search_cycles, [&](Index i, Index end) {
      Indices element = a.extents();
      for (std::fill_n(byte_at(out.data, i * bytes), (end - i) * bytes, std::byte{0}); i < end;
           ++i) {
        std::ranges::fill(element, i);
        const Index entry = a.find(element);
        if (entry < 0) continue;
        cast.run(byte_at(values.data, entry * values.byte_stride), values.byte_stride,
                 byte_at(out.data, i * bytes), bytes, 1);
      }
    });
    return result;
  });
}

SparseTensor with_format(const SparseTensor& a, Format format, const Options& options) {
  return public_call("with_format", options, [&](Job& job) {
    return rearranged(reformat(a, format, job), a, options, job);
  });
}

SparseTensor with_dtype(const SparseTensor& a, DType dtype, const Options& options) {
  Options typed = options;
  typed.dtype = dtype;
  return public_call("with_dtype", typed, [&](Job& job) {
    return rearranged(reformat(a, options.format, job), a, typed, job);
  });
}

SparseTensor with_index_dtype(const SparseTensor& a, DType dtype, const Options& options) {
  return public_call("with_index_dtype", options, [&](Job& job) {
    if (dtype != DType::int32 && dtype != DType::int64)
      throw DTypeError("indices are int32 or int64");
    if (dtype == DType::int32 && must_be_wide(a.extents(), a.entries(), job)) {
      throw Error(fmt::format("shape {} with {} entries is too large for int32",
                              format_tuple(a.extents()), a.entries()));
    }
    return rearranged(reindex(reformat(a, options.format, job), dtype == DType::int64, job), a,
                      options, job);
  });
}

SparseTensor with_values(const SparseTensor& a, const ArrayView& values, const Options& options) {
  return public_call("with_values", options, [&](Job& job) {
    const DType dtype = checked_values(values, options);
    if (values.size != a.entries()) {
      throw Error(fmt::format("there are {} entries, but {} values", a.entries(), values.size));
    }
    return delivered({a.pattern(), dtype, copy_list(values, dtype, job)}, options, job);
  });
}

SparseTensor conjugate(const SparseTensor& a, const Options& options) {
  return public_call("conjugate", options, [&](Job& job) {
    return delivered(convert(a, compute_dtype(options, {a.dtype()}), job, true), options, job);
  });
}

SparseTensor transpose(const SparseTensor& a, const Options& options) {
  return public_call("transpose", options, [&](Job& job) {
    SmallVector<Index> axes;
    for (std::size_t axis = a.rank(); axis-- > 0;) axes.push_back(static_cast<Index>(axis));
    return rearranged(permute_axes(a, axes, options.format, job), a, options, job);
  });
}

SparseTensor permute(const SparseTensor& a, const Indices& axes, const Options& options) {
  return public_call("permute", options, [&](Job& job) {
    const auto rank = static_cast<Index>(a.rank());
    Indices order = axes;
    for (Index& axis : order) axis += axis < 0 ? rank : 0;
    bool complete = std::ssize(order) == rank;
    for (Index axis = 0; axis < rank; ++axis)
      complete = complete && std::ranges::count(order, axis) == 1;
    if (!complete) {
      throw Error(fmt::format("{} is no permutation of the axes of shape {}", format_tuple(axes),
                              format_tuple(a.extents())));
    }
    return rearranged(permute_axes(a, order, options.format, job), a, options, job);
  });
}

SparseTensor drop_zeros(const SparseTensor& a, double tolerance, const Options& options) {
  return public_call("drop_zeros", options, [&](Job& job) {
    if (!(tolerance >= 0))
      throw Error(fmt::format("the tolerance must be 0 or more, but is {}", tolerance));
    const SparseTensor cast = convert(a, compute_dtype(options, {a.dtype()}), job);
    const Array<std::uint8_t> keep = job.allocate<std::uint8_t>(a.entries());
    job.for_ranges(a.entries(), magnitude_cycles, [&](Index begin, Index end) {
      visit_value(cast.dtype(), [&]<class T>(std::type_identity<T>) {
        std::transform(values_of<T>(cast) + begin, values_of<T>(cast) + end, keep.get() + begin,
                       [=](T value) { return exceeds(value, tolerance); });
      });
    });
    return delivered(filter(cast, keep.get(), job), options, job);
  });
}

SparseTensor scale(const SparseTensor& a, Scalar factor, const Options& options) {
  return public_call("scale", options, [&](Job& job) {
    const DType dtype = compute_dtype(options, {widened_for(a.dtype(), factor)});
    check_fits(factor, dtype, "the factor");
    return delivered(convert(a, dtype, job, false, factor), options, job);
  });
}

SparseTensor divide(const SparseTensor& a, Scalar divisor, const Options& options) {
  return public_call("divide", options, [&](Job& job) {
    const DType least = a.dtype() == DType::int64 ? DType::float64 : a.dtype();
    const DType dtype = compute_dtype(options, {widened_for(least, divisor)});
    if (dtype == DType::int64) throw DTypeError("a true division cannot be computed in int64");
    check_fits(divisor, dtype, "the divisor");
    const Storage values = copy_list(a.values(), dtype, job);
    const bool by_parts = kind_of(dtype) == Kind::complex && divisor.value().imag() == 0;
    const DType unit = by_parts ? detail::dtype_with(Kind::real, size_of(dtype) / 2) : dtype;
    job.for_ranges(a.entries() * (by_parts ? 2 : 1), division_cycles, [&](Index begin, Index end) {
      visit_value(unit, [&]<class T>(std::type_identity<T>) {
        const T by = divisor.as<T>();
        for (Index i = begin; i < end; ++i) static_cast<T*>(values.get())[i] /= by;
      });
    });
    return delivered({a.pattern(), dtype, values}, options, job);
  });
}

SparseTensor clone(const SparseTensor& a, const Options& options) {
  return public_call("clone", options, [&](Job& job) {
    const DType dtype = compute_dtype(options, {a.dtype()});
    return delivered({a.pattern(), dtype, copy_list(a.values(), dtype, job)}, options, job);
  });
}

bool same_pattern(const SparseTensor& a, const SparseTensor& b) {
  return equal_patterns(*a.pattern(), *b.pattern());
}

SparseTensor add(const SparseTensor& a, const SparseTensor& b, const Options& options) {
  return merged("add", Merge::add, a, b, options);
}

SparseTensor subtract(const SparseTensor& a, const SparseTensor& b, const Options& options) {
  return merged("subtract", Merge::subtract, a, b, options);
}

SparseTensor multiply(const SparseTensor& a, const SparseTensor& b, const Options& options) {
  return merged("multiply", Merge::multiply, a, b, options);
}

SparseTensor multiply(const SparseTensor& a, const DenseOperand& b, const Options& options) {
  return public_call("multiply", options, [&](Job& job) {
    check_dense(b);
    Operand spread = a;
    spread.data = b.data;
    spread.layout.dtype = b.layout.dtype;
    spread.conjugate = b.conjugate;
    spread.sparse = nullptr;
    const std::size_t rank = b.layout.extents.size();
    for (std::size_t i = 1; i <= rank; ++i) {
      const Index extent = b.layout.extents[rank - i];
      if (rank > a.rank() || (extent != 1 && extent != a.extent(a.rank() - i))) {
        throw Error(fmt::format("the dense shape {} cannot be broadcast to the sparse shape {}",
                                format_tuple(b.layout.extents), format_tuple(a.extents())));
      }
      if (extent != 1) spread.layout.byte_strides[a.rank() - i] = b.layout.byte_strides[rank - i];
    }
    const DType dtype = compute_dtype(options, {a.dtype(), b.layout.dtype});
    return delivered(mask_dense(a, spread, dtype, job), options, job);
  });
}

}  // namespace ricci::sparse
