#include <array>

#include <ricci/runtime/hold.hpp>

#include "sparse/gpu/operations.hpp"
#include "sparse/gpu/selection.hpp"
#include "sparse/lists.hpp"
#include "sparse/tuples.hpp"

namespace ricci::sparse {
namespace {

/// Throws the host's refusal, which names the index and its position.
void refuse_indices(std::span<const ArrayView> coordinates, Index count,
                    std::span<const Index> extents, GpuJob& job) {
  const std::array given = {operand_of(coordinates[0]), operand_of(coordinates[1])};
  const Hold hold(Device::cpu(), given, {}, job.context());
  const std::array<ArrayView, 2> lists = {hold.inputs()[0], hold.inputs()[1]};
  checked_tuples(lists, count, extents, job.host());
  throw Error("the indices changed while they were read");
}

}  // namespace

GpuOrdering::GpuOrdering(std::span<const ArrayView> coordinates, Index count,
                         std::span<const Index> extents, Format wanted, GpuJob& job) {
  check_tuple_lists(coordinates, count, extents);
  format = choose_format(wanted, extents, count);
  check_gpu_shape(extents, count, format);
  const std::size_t outer = format == Format::csc ? 1 : 0;
  const std::size_t inner = 1 - outer;
  order = job.allocate(count, sizeof(Position));
  if (count == 0) {
    pattern = without_entries(extents[outer], extents[inner], DType::float64, job);
    pattern.values = nullptr;
    firsts = job.allocate(0);
    return;
  }

  std::array<Block, 2> lists;
  const Block refused = job.zeros(1, sizeof(Position));
  for (const std::size_t axis : {outer, inner}) {
    const bool is_wide = coordinates[axis].dtype != DType::int32;
    const Fitted list(operand_of(coordinates[axis]), is_wide ? DType::int64 : DType::int32, job);
    lists[axis] = job.allocate(count, sizeof(Position));
    job.run(
        device::pass::Narrow{list.data, is_wide, list.strides[0], extents[axis],
                             positions_in(lists[axis]), positions_in(order), positions_in(refused)},
        count);
  }
  if (job.fetch(positions_in(refused)) != 0) refuse_indices(coordinates, count, extents, job);

  Csr repeating = {extents[outer], extents[inner], count, DType::float64, nullptr, lists[inner]};
  repeating.offsets =
      job.library().sort({repeating.rows, repeating.columns, count, positions_in(lists[outer]),
                          positions_in(lists[inner]), positions_in(order)},
                         job);
  const Block flags = new_flags(count, job);
  job.run(device::pass::FlagFirsts{positions_in(lists[outer]), positions_in(lists[inner]),
                                   positions_in(flags)},
          count);
  lists[outer] = nullptr;
  const Selection distinct = select_flagged(repeating, flags, job);
  pattern = distinct.pattern;
  firsts = distinct.sources;
}

SparseTensor GpuOrdering::assemble(const ArrayView& values, DType dtype, GpuJob& job) const {
  check_gpu_dtype(dtype);
  Csr result = pattern;
  result.dtype = dtype;
  result.values = job.allocate(result.entries, size_of(dtype));
  const DType given = suits_gpu(values.dtype) ? values.dtype : dtype;
  const Fitted list(operand_of(values), given, job);
  job.run(device::pass::SumRepeats{elements_at(list.data, given), list.strides[0],
                                   positions_in(order), positions_in(firsts), values_in(result)},
          result.entries);
  return adopted(result, format, job);
}

}  // namespace ricci::sparse
