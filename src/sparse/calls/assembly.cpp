#include <ricci/sparse/assembly.hpp>

#include <fmt/format.h>

#include <array>

#include "sparse/calls/call.hpp"
#include "sparse/ordering.hpp"

namespace ricci::sparse {
namespace {

SparseTensor sum_triplets(const HeldLists& held, DType dtype, const Indices& extents, Format format,
                          Job& job) {
  const auto plain = plain_list(held.values(), dtype, job);
  return assemble(held.coordinates(), {plain.get(), dtype, held.values().size}, extents, format,
                  job);
}

SparseTensor sum_triplets(const HeldLists& held, DType dtype, const Indices& extents, Format format,
                          GpuJob& job) {
  check_gpu_dtype(dtype);
  return GpuOrdering(held.coordinates(), held.values().size, extents, format, job)
      .assemble(held.values(), dtype, job);
}

}  // namespace

SparseTensor from_triplets(const ArrayView& rows, const ArrayView& columns, const ArrayView& values,
                           const Indices& extents, const Options& options) {
  return from_triplets(std::array{rows, columns}, values, extents, options);
}

SparseTensor from_triplets(std::span<const ArrayView> coordinates, const ArrayView& values,
                           const Indices& extents, const Options& options) {
  const Device device = Placement(options, coordinates, values.residence).device();
  return public_call("from_triplets", options, device, [&](auto& job) {
    HeldLists held(device, coordinates, values, job.context());
    const DType dtype = checked_values(held.values(), options);
    return held.finish(sum_triplets(held, dtype, extents, options.format, job));
  });
}

/// The indices are sorted on one device, and values are summed there.
struct Assembly::Shared {
  Shared(std::span<const ArrayView> coordinates, Index count, const Indices& shape, Format format,
         Job& job)
      : on_host(order_tuples(checked_tuples(coordinates, count, shape, job), {shape, format}, job)),
        extents(shape),
        triplets(count),
        entries(on_host.pattern->entries) {}

  Shared(std::span<const ArrayView> coordinates, Index count, const Indices& shape, Format format,
         GpuJob& job)
      : on_gpu(coordinates, count, shape, format, job),
        device(job.device()),
        extents(shape),
        triplets(count),
        entries(on_gpu.pattern.entries) {
    on_gpu.share(job);
  }

  SparseTensor sum(const ArrayView& values, DType dtype, Job& job) const {
    return reassemble(on_host, plain_list(values, dtype, job).get(), dtype, job);
  }

  SparseTensor sum(const ArrayView& values, DType dtype, GpuJob& job) const {
    on_gpu.use(job);
    return on_gpu.assemble(values, dtype, job);
  }

  Ordering on_host;
  GpuOrdering on_gpu;
  Device device;
  Indices extents;
  Index triplets;
  Index entries;
};

Assembly::Assembly(const ArrayView& rows, const ArrayView& columns, const Indices& extents,
                   const Options& options)
    : Assembly(std::array{rows, columns}, extents, options) {}

Assembly::Assembly(std::span<const ArrayView> coordinates, const Indices& extents,
                   const Options& options) {
  const Device device = Placement(options, coordinates).device();
  shared_ = public_call("Assembly", options, device, [&](auto& job) {
    if (extents.empty()) throw Error("at rank 0 there are no indices to count the triplets by");
    const Index count = coordinates.empty() ? 0 : coordinates[0].size;
    HeldLists held(device, coordinates, job.context());
    auto made = std::make_shared<Shared>(held.lists(), count, extents, options.format, job);
    held.finish();
    return made;
  });
}

SparseTensor Assembly::operator()(const ArrayView& values, const Options& options) const {
  const Shared& sorted = shared();
  const SparseTensor result = public_call("Assembly", options, sorted.device, [&](auto& job) {
    HeldLists held(sorted.device, {}, values, job.context());
    const DType dtype = checked_values(held.values(), options);
    if (values.size != sorted.triplets) {
      throw Error(fmt::format("it was made for {} triplets, but there are {} values",
                              sorted.triplets, values.size));
    }
    return held.finish(delivered(sorted.sum(held.values(), dtype, job), options, job));
  });
  const Device home = Placement(options, result, values.residence).device();
  return home == sorted.device ? result : to_device(result, home, options);
}

Device Assembly::device() const { return shared().device; }
Index Assembly::triplets() const { return shared().triplets; }
Index Assembly::entries() const { return shared().entries; }
std::span<const Index> Assembly::extents() const { return shared().extents; }

const Assembly::Shared& Assembly::shared() const {
  if (shared_ == nullptr) throw Error("Assembly: it has been moved from");
  return *shared_;
}

}  // namespace ricci::sparse
