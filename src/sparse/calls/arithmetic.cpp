// The calls of algebra.hpp that compute element by element.

#include <fmt/format.h>

#include <algorithm>

#include <ricci/sparse/algebra.hpp>

#include "core/layout.hpp"
#include "sparse/calls/call.hpp"

namespace ricci::sparse {
namespace {

/// The narrowest dtype from `dtype` on that holds a number.
DType widened_for(DType dtype, const Scalar& number) {
  if (number.fits(dtype)) return dtype;
  if (number.fits(DType::float64)) return DType::float64;
  return dtype == DType::float32 ? DType::complex64 : DType::complex128;
}

SparseTensor merged(std::string_view name, Merge how, const SparseTensor& a, const SparseTensor& b,
                    const Options& options) {
  return public_call(name, options, Placement(options, a, b).device(), [&](auto& job) {
    if (!std::ranges::equal(a.extents(), b.extents())) {
      throw Error(fmt::format("the shapes {} and {} differ", format_tuple(a.extents()),
                              format_tuple(b.extents())));
    }
    const DType dtype = compute_dtype(options, {a.dtype(), b.dtype()});
    return delivered(merge(how, a, b, dtype, job), options, job);
  });
}

}  // namespace

SparseTensor conjugate(const SparseTensor& a, const Options& options) {
  return call_on("conjugate", a, options, [&](auto& job) {
    return delivered(convert(a, compute_dtype(options, {a.dtype()}), job, true), options, job);
  });
}

SparseTensor drop_zeros(const SparseTensor& a, double tolerance, const Options& options) {
  return call_on("drop_zeros", a, options, [&](auto& job) {
    if (!(tolerance >= 0))
      throw Error(fmt::format("the tolerance must be 0 or more, but is {}", tolerance));
    const SparseTensor cast = convert(a, compute_dtype(options, {a.dtype()}), job);
    return delivered(without_small(cast, tolerance, job), options, job);
  });
}

SparseTensor scale(const SparseTensor& a, Scalar factor, const Options& options) {
  return call_on("scale", a, options, [&](auto& job) {
    const DType dtype = compute_dtype(options, {widened_for(a.dtype(), factor)});
    check_fits(factor, dtype, "the factor");
    return delivered(convert(a, dtype, job, false, factor), options, job);
  });
}

SparseTensor divide(const SparseTensor& a, Scalar divisor, const Options& options) {
  return call_on("divide", a, options, [&](auto& job) {
    const DType least = a.dtype() == DType::int64 ? DType::float64 : a.dtype();
    const DType dtype = compute_dtype(options, {widened_for(least, divisor)});
    if (dtype == DType::int64) throw DTypeError("a true division cannot be computed in int64");
    check_fits(divisor, dtype, "the divisor");
    return delivered(divided(a, divisor, dtype, job), options, job);
  });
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
  const Device device = Placement(options, a, b.residence).device();
  return public_call("multiply", options, device, [&](auto& job) {
    check_dense(b);
    Operand spread = b;
    spread.layout = {b.layout.dtype, AxisValues(a.extents()), AxisValues(a.rank(), 0)};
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
    Hold hold(device, {static_cast<const Operand*>(&b), 1}, {}, job.context());
    spread.data = hold.inputs()[0].data;
    SparseTensor result = delivered(mask_dense(a, spread, dtype, job), options, job);
    hold.finish();
    return result;
  });
}

}  // namespace ricci::sparse
