#pragma once

// What the public calls have in common.

#include <initializer_list>
#include <string_view>

#include <ricci/core/refusal.hpp>
#include <ricci/sparse/algebra.hpp>

#include "sparse/lists.hpp"
#include "sparse/operations.hpp"

namespace ricci::sparse {

/// Returns `body(job)`, and puts the call's name before any refusal.
template <class Body>
auto public_call(std::string_view name, const Options& options, const Body& body) {
  return on_behalf_of(name, [&] {
    Job job(options);
    return body(job);
  });
}

/// The stored dtype in which operands of these dtypes are computed with.
inline DType compute_dtype(const Options& options, std::initializer_list<DType> dtypes) {
  // Other dtypes only widen, but int64 in place of bool would turn a true 0.5 into 0.
  if (options.dtype == DType::boolean) {
    throw DTypeError("sparse tensors do not compute in bool; set dtype to int64");
  }
  return stored_dtype(options.dtype.value_or(promote({dtypes.begin(), dtypes.size()})));
}

/// A result in the format that the options ask for, and free of wrapped arrays.
inline SparseTensor delivered(const SparseTensor& result, const Options& options, Job& job) {
  return detached(reformat(result, options.format, job), job);
}

/// Checks a caller's values, and returns the dtype that they are to be stored in.
inline DType checked_values(const ArrayView& values, const Options& options) {
  check_list(values, "values");
  const DType dtype = compute_dtype(options, {values.dtype});
  if (!options.dtype) check_value_list(values, dtype);
  return dtype;
}

void check_dense(const Operand& operand);

/// Throws `Error` for an output that cannot be written, and `DTypeError` if its kind of dtype
/// cannot hold `dtype` and the options do not ask for the cast.
void check_output(const Output& out, std::span<const Index> extents, DType dtype,
                  const Options& options);

/// A dense result with unwritten elements, if there is room for it.
AnyTensor new_dense(DType dtype, std::span<const Index> extents, const Job& job);

/// Whether an output may share memory with a tensor.
bool overlaps(const Output& out, const SparseTensor& a);

}  // namespace ricci::sparse
