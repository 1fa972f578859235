// The calls of algebra.hpp that make, move, cast and copy tensors.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include <ricci/sparse/algebra.hpp>

#include "core/layout.hpp"
#include "sparse/calls/call.hpp"

namespace ricci::sparse {
namespace {

/// The end of a call that only moves or casts. Its result may use wrapped arrays if it uses them
/// all, as they are.
SparseTensor rearranged(const SparseTensor& moved, const SparseTensor& a, const Options& options,
                        Job& job) {
  const SparseTensor result = convert(moved, compute_dtype(options, {moved.dtype()}), job);
  const bool is_view = result.shared_values() == a.shared_values() &&
                       result.pattern()->offsets == a.pattern()->offsets &&
                       result.index_dtype() == a.index_dtype();
  if (!is_view) return detached(result, job);
  return on_pattern(result, result.pattern());
}

SparseTensor rearranged(const SparseTensor& moved, const SparseTensor& /*a*/,
                        const Options& options, GpuJob& job) {
  return convert(moved, compute_dtype(options, {moved.dtype()}), job);
}

/// A new dense tensor of this shape that `write(out)` fills.
template <class AnyJob, class Write>
AnyTensor dense_from(const SparseTensor& a, std::span<const Index> extents, const Options& options,
                     AnyJob& job, const Write& write) {
  const AnyTensor result = new_dense(options.dtype.value_or(a.dtype()), extents,
                                     Placement(options, a).of_result(), host_of(job));
  write_held(as_result(result), job, write);
  return result;
}

}  // namespace

SparseTensor from_dense(const DenseOperand& dense, const Options& options) {
  const Device device = Placement(options, dense.residence).device();
  return made_on_host("from_dense", options, device, [&](Job& job) {
    check_dense(dense);
    Hold hold(Device::cpu(), {static_cast<const Operand*>(&dense), 1}, {}, job.context());
    const SparseTensor result = sparsify(hold.inputs()[0], options.format, job);
    hold.finish();
    return convert(result, compute_dtype(options, {result.dtype()}), job);
  });
}

AnyTensor to_dense(const SparseTensor& a, const Options& options) {
  return call_on("to_dense", a, options, [&](auto& job) {
    static_cast<void>(a.entries());
    return dense_from(a, a.extents(), options, job,
                      [&](const Output& out) { densify(out, a, job); });
  });
}

void to_dense_into(const DenseOutput& out, const SparseTensor& a, const Options& options) {
  const Device device = Placement(options, out.residence, a).device();
  public_call("to_dense_into", options, device, [&](auto& job) {
    check_output(out, a.extents(), a.dtype(), options);
    const SparseTensor source = convert(a, compute_dtype(options, {a.dtype()}), job);
    write_held(out, job, [&](const Output& held) {
      densify(
          held,
          overlaps(held, source) ? revalued(source, source.values(), source.dtype(), job) : source,
          job);
    });
  });
}

SparseTensor identity(Index extent, DType dtype, const Options& options) {
  return made_on_host("identity", options, Placement(options).device(), [&](Job& job) {
    check_extents(std::array{extent, extent});
    const std::int64_t one = 1;
    ArrayView ones(&one, extent);
    ones.byte_stride = 0;
    Options typed = options;
    typed.dtype = options.dtype.value_or(dtype);
    check_list({&one, *typed.dtype, 0}, "values");
    return delivered(diagonal_matrix(ones, checked_values(ones, typed), job), typed, job);
  });
}

SparseTensor from_diagonal(const ArrayView& values, const Options& options) {
  const Device device = Placement(options, values.residence).device();
  return made_on_host("from_diagonal", options, device, [&](Job& job) {
    HeldLists held(Device::cpu(), {}, values, job.context());
    const DType dtype = checked_values(held.values(), options);
    return held.finish(delivered(diagonal_matrix(held.values(), dtype, job), options, job));
  });
}

AnyTensor diagonal(const SparseTensor& a, const Options& options) {
  return call_on("diagonal", a, options, [&](auto& job) {
    if (a.rank() == 0) throw Error("a tensor of rank 0 has no diagonal");
    return dense_from(a, std::array{std::ranges::min(a.extents())}, options, job,
                      [&](const Output& out) { write_diagonal(out, a, job); });
  });
}

SparseTensor to_device(const SparseTensor& a, Device device, const Options& options) {
  return public_call("to_device", options, device, [&](auto& job) {
    return rearranged(reformat(a, options.format, job), a, options, job);
  });
}

SparseTensor with_format(const SparseTensor& a, Format format, const Options& options) {
  return call_on("with_format", a, options,
                 [&](auto& job) { return rearranged(reformat(a, format, job), a, options, job); });
}

SparseTensor with_dtype(const SparseTensor& a, DType dtype, const Options& options) {
  Options typed = options;
  typed.dtype = dtype;
  return call_on("with_dtype", a, typed, [&](auto& job) {
    return rearranged(reformat(a, options.format, job), a, typed, job);
  });
}

SparseTensor with_index_dtype(const SparseTensor& a, DType dtype, const Options& options) {
  return call_on("with_index_dtype", a, options, [&](auto& job) {
    if (dtype != DType::int32 && dtype != DType::int64)
      throw DTypeError("indices are int32 or int64");
    if (dtype == DType::int32 && must_be_wide(a.extents(), a.entries(), host_of(job))) {
      throw Error(fmt::format("shape {} with {} entries is too large for int32",
                              format_tuple(a.extents()), a.entries()));
    }
    const SparseTensor moved = reformat(a, options.format, job);
    if (device_of(job).is_cpu()) {
      return rearranged(reindex(moved, dtype == DType::int64, host_of(job)), a, options, job);
    }
    if (dtype == DType::int64) throw DTypeError("indices on a GPU are int32");
    return rearranged(moved, a, options, job);
  });
}

SparseTensor with_values(const SparseTensor& a, const ArrayView& values, const Options& options) {
  const Device device = Placement(options, a, values.residence).device();
  return public_call("with_values", options, device, [&](auto& job) {
    HeldLists held(device, {}, values, job.context());
    const DType dtype = checked_values(held.values(), options);
    if (values.size != a.entries()) {
      throw Error(fmt::format("there are {} entries, but {} values", a.entries(), values.size));
    }
    return held.finish(delivered(revalued(a, held.values(), dtype, job), options, job));
  });
}

SparseTensor transpose(const SparseTensor& a, const Options& options) {
  return call_on("transpose", a, options, [&](auto& job) {
    SmallVector<Index> axes;
    for (std::size_t axis = a.rank(); axis-- > 0;) axes.push_back(static_cast<Index>(axis));
    return rearranged(permute_axes(a, axes, options.format, job), a, options, job);
  });
}

SparseTensor permute(const SparseTensor& a, const Indices& axes, const Options& options) {
  return call_on("permute", a, options, [&](auto& job) {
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

SparseTensor clone(const SparseTensor& a, const Options& options) {
  return call_on("clone", a, options, [&](auto& job) {
    const DType dtype = compute_dtype(options, {a.dtype()});
    // What is on a GPU is never written.
    if (!device_of(job).is_cpu()) return delivered(convert(a, dtype, job), options, job);
    return delivered(revalued(a, a.values(), dtype, job), options, job);
  });
}

bool same_pattern(const SparseTensor& a, const SparseTensor& b) {
  if (share_gpu_pattern(a, b)) return true;
  Job job;
  return equal_patterns(*a.pattern(), *b.pattern(), job);
}

}  // namespace ricci::sparse
