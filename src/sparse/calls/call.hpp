#pragma once

// What the public calls have in common.

#include <initializer_list>
#include <string_view>

#include <ricci/core/refusal.hpp>
#include <ricci/runtime/devices.hpp>
#include <ricci/sparse/algebra.hpp>

#include "sparse/calls/held_lists.hpp"
#include "sparse/checks.hpp"
#include "sparse/gpu/operations.hpp"
#include "sparse/lists.hpp"
#include "sparse/operations.hpp"

namespace ricci::sparse {

/// Where a call's tensors are, and where it therefore runs.
class Placement {
 public:
  template <class... Tensors>
  explicit Placement(const Options& options, const Tensors&... tensors) : named_(options.device) {
    (note(tensors), ...);
  }

  Device device() const { return named_.value_or(first_gpu_); }
  /// Of a new dense result, as `result_device` has it.
  Device of_result() const { return holds_input_ || !named_ ? device() : Device::cpu(); }

 private:
  void note(Device device) {
    if (first_gpu_.is_cpu()) first_gpu_ = device;
    holds_input_ = holds_input_ || device == named_;
  }
  void note(const SparseTensor& tensor) {
    if (tensor.resident() != nullptr) note(tensor.device());
  }
  void note(std::span<const ArrayView> lists) {
    for (const ArrayView& list : lists) note(list.residence);
  }
  void note(const Residence& residence) {
    if (!residence.is_plain()) note(ricci::device_of(residence));
  }

  std::optional<Device> named_;
  Device first_gpu_;
  bool holds_input_ = false;
};

inline Device device_of(const Job& /*job*/) { return Device::cpu(); }
inline Device device_of(const GpuJob& job) { return job.device(); }
inline Job& host_of(Job& job) { return job; }
inline Job& host_of(GpuJob& job) { return job.host(); }

/// Returns `body(job)` for a `Job` or a `GpuJob`, and puts the call's name before any refusal.
template <class Body>
auto public_call(std::string_view name, const Options& options, Device device, const Body& body) {
  return on_behalf_of(name, [&] {
    if (device.is_cpu()) {
      Job job(options);
      return body(job);
    }
    GpuJob job(device, options);
    return body(job);
  });
}

/// The same for a sparse tensor that only the host can make, with a `Job`. It then goes to the
/// device.
template <class Body>
SparseTensor made_on_host(std::string_view name, const Options& options, Device device,
                          const Body& body) {
  return public_call(name, options, device, [&](auto& job) {
    if constexpr (std::is_same_v<decltype(job), Job&>) {
      return body(job);
    } else {
      return placed(body(job.host()), job);
    }
  });
}

/// A call on one sparse tensor.
template <class Body>
auto call_on(std::string_view name, const SparseTensor& a, const Options& options,
             const Body& body) {
  return public_call(name, options, Placement(options, a).device(), body);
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
template <class AnyJob>
SparseTensor delivered(const SparseTensor& result, const Options& options, AnyJob& job) {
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
AnyTensor new_dense(DType dtype, std::span<const Index> extents, Device device, const Job& job);

/// Calls `write(out)` with the output as a borrowed tensor on the job's device.
template <class AnyJob, class Write>
void write_held(const Output& out, AnyJob& job, const Write& write) {
  Hold hold(device_of(job), {}, {&out, 1}, job.context());
  write(hold.outputs()[0]);
  hold.finish();
}

/// A new dense result as the output of its call, which leaves it where it was made.
inline Output as_result(const AnyTensor& result) { return result.with(Copies::temporary); }

/// Whether a borrowed output may share memory with a tensor.
bool overlaps(const Output& out, const SparseTensor& a);

}  // namespace ricci::sparse
