#include "sparse/calls/call.hpp"

#include <fmt/format.h>

#include "core/overlap.hpp"

namespace ricci::sparse {

void check_dense(const Operand& operand) {
  if (operand.sparse != nullptr) {
    throw Error("a sparse operand must be a SparseTensor itself; sparse::conjugate conjugates one");
  }
  check_dense(operand.data, operand.layout, "the dense operand");
}

void check_output(const Output& out, std::span<const Index> extents, DType dtype,
                  const Options& options) {
  check_dense(out.data, out.layout, "the output");
  if (!std::ranges::equal(out.layout.extents, extents)) {
    throw Error(fmt::format("the result has shape {}, but the output has {}", format_tuple(extents),
                            format_tuple(out.layout.extents)));
  }
  if (overlaps_itself(out.layout)) throw Error("the output overlaps itself");
  const Kind kind = kind_of(out.layout.dtype);
  const Kind held = kind == Kind::unsigned_integer ? Kind::signed_integer : kind;
  if (held < kind_of(dtype) && !options.dtype) {
    throw DTypeError(
        fmt::format("an output of {} cannot hold a result of {}; set dtype to cast it all the same",
                    name_of(out.layout.dtype), name_of(dtype)));
  }
}

AnyTensor new_dense(DType dtype, std::span<const Index> extents, Device device, const Job& job) {
  if (!device.is_cpu()) return {uninitialized, dtype, extents, nullptr, device};
  auto bytes = static_cast<double>(size_of(dtype));
  for (const Index extent : extents) bytes = extent == 0 ? 0 : bytes * static_cast<double>(extent);
  job.check_room(bytes);
  return {uninitialized, dtype, extents, job.context().allocator};
}

bool overlaps(const Output& out, const SparseTensor& a) {
  if (!out.residence.device.is_cpu() || !a.device().is_cpu()) return false;
  const ByteRange values = {.begin = 0, .end = a.entries() * size_of(a.dtype())};
  return ranges_meet(out.data, *byte_range(out.layout), a.values().data, values);
}

}  // namespace ricci::sparse
