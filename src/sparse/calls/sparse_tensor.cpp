#include <ricci/sparse/sparse_tensor.hpp>

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include <ricci/core/refusal.hpp>

#include "core/layout.hpp"
#include "sparse/checks.hpp"
#include "sparse/gpu/operations.hpp"
#include "sparse/lists.hpp"
#include "sparse/operations.hpp"
#include "sparse/rows.hpp"

namespace ricci {
namespace sparse {
namespace {

/// Where an element is among the entries, or would be inserted.
struct Place {
  Index position;
  bool found;
};

template <class I>
Place locate(const SparsePattern& pattern, const Indices& element) {
  const I* offsets = pattern.offsets_as<I>();
  const bool compressed = pattern.is_compressed();
  Index begin = compressed ? offsets[element[pattern.outer_axis()]] : 0;
  Index end = compressed ? offsets[element[pattern.outer_axis()] + 1] : pattern.entries;
  for (std::size_t axis = 0; axis < element.size(); ++axis) {
    if (compressed && axis == pattern.outer_axis()) continue;
    const I* list = pattern.coordinates_as<I>(axis);
    begin = bisect(begin, end, [&](Index entry) { return list[entry] < element[axis]; });
    end = bisect(begin, end, [&](Index entry) { return list[entry] <= element[axis]; });
  }
  return {begin, begin < end};
}

/// Returns `body(job)` for an element of a matrix on a GPU.
template <class Body>
auto at_element(const SparseTensor& a, const Indices& element, const Body& body) {
  return on_behalf_of("SparseTensor", [&] {
    check_element(a.extents(), element);
    GpuJob job(a.device(), {});
    return body(job);
  });
}

Place checked_locate(const SparsePattern& pattern, const Indices& element) {
  on_behalf_of("SparseTensor", [&] { check_element(pattern.extents, element); });
  return pattern.wide ? locate<std::int64_t>(pattern, element)
                      : locate<std::int32_t>(pattern, element);
}

/// Copies a list around a gap of one element.
void copy_with_gap(const ArrayView& list, void* to, DType dtype, Index gap, const Job& job) {
  const Cast cast(list.dtype, dtype, false, job);
  const Index bytes = size_of(dtype);
  cast.run(list.data, list.byte_stride, to, bytes, gap);
  cast.run(byte_at(list.data, gap * list.byte_stride), list.byte_stride,
           byte_at(to, (gap + 1) * bytes), bytes, list.size - gap);
}

/// With one more entry, whose value is unwritten.
SparseTensor with_entry(const SparseTensor& a, const Indices& element, Index position) {
  Job job;
  const SparsePattern& old = *a.pattern();
  const NewPattern made(old.format, old.extents, old.entries + 1, old.wide, job);
  visit_index(made.wide(), [&]<class I>(std::type_identity<I>) {
    for (std::size_t axis = 0; axis < element.size(); ++axis) {
      if (old.is_compressed() && axis == old.outer_axis()) {
        I* offsets = made.offsets<I>();
        const ArrayView before = a.offsets();
        Cast(before.dtype, dtype_of<I>, false, job)
            .run(before.data, before.byte_stride, offsets, sizeof(I), before.size);
        for (Index row = element[axis] + 1; row < before.size; ++row) ++offsets[row];
      } else {
        copy_with_gap(a.coordinates(axis), made.coordinates<I>(axis), dtype_of<I>, position, job);
        made.coordinates<I>(axis)[position] = static_cast<I>(element[axis]);
      }
    }
  });
  const Storage values = job.allocate(old.entries + 1, size_of(a.dtype()));
  copy_with_gap(a.values(), values.get(), a.dtype(), position, job);
  return {made.finish(), a.dtype(), values};
}

const SparsePattern& present(const SharedPattern& pattern) {
  if (pattern == nullptr) throw Error("SparseTensor: it is null, or has been moved from");
  return *pattern;
}

const SparsePattern& compressed_pattern(const SparseTensor& tensor) {
  const SparsePattern& pattern = *tensor.pattern();
  if (pattern.is_compressed()) return pattern;
  throw Error("SparseTensor: coo has coordinates, but no offsets and indices");
}

}  // namespace
}  // namespace sparse

SparseTensor::SparseTensor(DType dtype, const sparse::Indices& extents, Format format) {
  *this = on_behalf_of("SparseTensor", [&] {
    sparse::ArrayView none;
    const SmallVector<sparse::ArrayView> coordinates(extents.size(), none);
    none.dtype = dtype;
    sparse::Job job;
    return sparse::assemble(coordinates, none, extents, format, job);
  });
}

SparseTensor::SparseTensor(std::shared_ptr<const SparsePattern> pattern, DType dtype,
                           std::shared_ptr<const void> values, bool borrowed)
    : pattern_(std::move(pattern)),
      values_(std::move(values)),
      dtype_(dtype),
      borrowed_(borrowed) {}

SparseTensor::SparseTensor(std::shared_ptr<const sparse::Resident> resident)
    : pattern_(resident, &resident->outline()),
      resident_(std::move(resident)),
      dtype_(resident_->arrays()->stored.dtype) {}

const SparseTensor& SparseTensor::on_host() const { return resident_->on_host(); }

const std::shared_ptr<const SparsePattern>& SparseTensor::pattern() const {
  if (resident_) return on_host().pattern_;
  const SparsePattern& held = sparse::present(pattern_);
  if (held.borrowed && held.is_compressed()) {
    const Index rows = held.extents[held.outer_axis()];
    const Index now =
        held.wide ? held.offsets_as<std::int64_t>()[rows] : held.offsets_as<std::int32_t>()[rows];
    if (now != held.entries) {
      throw Error(fmt::format(
          "the wrapped matrix had {} entries, but its owner has changed that to {}; wrap it again",
          held.entries, now));
    }
  }
  return pattern_;
}

DType SparseTensor::dtype() const {
  sparse::present(pattern_);
  return dtype_;
}
Device SparseTensor::device() const {
  sparse::present(pattern_);
  return resident_ ? resident_->device() : Device::cpu();
}
Format SparseTensor::format() const { return sparse::present(pattern_).format; }
std::span<const Index> SparseTensor::extents() const { return sparse::present(pattern_).extents; }
Index SparseTensor::entries() const { return (resident_ ? pattern_ : pattern())->entries; }
DType SparseTensor::index_dtype() const { return sparse::present(pattern_).index_dtype(); }

Index SparseTensor::extent(std::size_t axis) const {
  if (axis < rank()) return extents()[axis];
  throw Error(fmt::format("SparseTensor: shape {} has no axis {}", format_tuple(extents()), axis));
}

sparse::ArrayView SparseTensor::offsets() const {
  const SparsePattern& held = sparse::compressed_pattern(*this);
  return {held.offsets.get(), held.index_dtype(), held.extents[held.outer_axis()] + 1};
}

sparse::ArrayView SparseTensor::indices() const {
  return coordinates(sparse::compressed_pattern(*this).inner_axis());
}

sparse::ArrayView SparseTensor::coordinates(std::size_t axis) const {
  static_cast<void>(extent(axis));
  const SparsePattern& held = *pattern();
  if (held.is_compressed() && axis == held.outer_axis()) {
    throw Error(fmt::format("SparseTensor: axis {} is compressed; convert to coo first", axis));
  }
  return {held.coordinates[axis].get(), held.index_dtype(), held.entries};
}

sparse::ArrayView SparseTensor::values() const {
  return {shared_values().get(), dtype_, entries()};
}

void* SparseTensor::own_values(DType wanted) {
  if (wanted != dtype()) {
    throw DTypeError(fmt::format("SparseTensor: its values are {}, but were asked for as {}",
                                 name_of(dtype_), name_of(wanted)));
  }
  if (borrowed_ || resident_ || values_.use_count() != 1) {
    sparse::Job job;
    *this = {sparse::owned(pattern(), job), dtype_, sparse::copy_list(values(), dtype_, job)};
  }
  return const_cast<void*>(values_.get());
}

Index SparseTensor::find(const sparse::Indices& element) const {
  if (resident_) {
    return sparse::at_element(
        *this, element, [&](sparse::GpuJob& job) { return look_up(*this, element, job).first; });
  }
  const sparse::Place place = sparse::checked_locate(*pattern(), element);
  return place.found ? place.position : -1;
}

Scalar SparseTensor::get(const sparse::Indices& element) const {
  if (resident_) {
    return sparse::at_element(
        *this, element, [&](sparse::GpuJob& job) { return look_up(*this, element, job).second; });
  }
  const Index position = find(element);
  if (position < 0) return 0;
  if (dtype_ == DType::int64) return sparse::values_of<std::int64_t>(*this)[position];
  return sparse::visit_value(dtype_, [&]<class T>(std::type_identity<T>) {
    return Scalar(sparse::values_of<T>(*this)[position]);
  });
}

Scalar SparseTensor::get_fitting(const sparse::Indices& element, DType wanted) const {
  const Scalar value = get(element);
  sparse::check_fits(value, wanted, "SparseTensor: the element");
  return value;
}

void SparseTensor::set(const sparse::Indices& element, Scalar value) {
  sparse::check_fits(value, dtype(), "SparseTensor: the new element");
  if (resident_) {
    *this = sparse::at_element(*this, element, [&](sparse::GpuJob& job) {
      return with_element(*this, element, value, job);
    });
    return;
  }
  const sparse::Place place = sparse::checked_locate(*pattern(), element);
  if (!place.found) *this = sparse::with_entry(*this, element, place.position);
  sparse::visit_value(dtype_, [&]<class T>(std::type_identity<T>) {
    static_cast<T*>(own_values(dtype_))[place.position] = value.as<T>();
  });
}

SparseTensor::operator Operand() const {
  return {.layout = {dtype(), AxisValues(extents()), AxisValues(rank(), 0)},
          .sparse = this,
          .residence = {device()}};
}

}  // namespace ricci
