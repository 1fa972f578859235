#include "cpu/nest.hpp"

#include <algorithm>
#include <cstdlib>
#include <tuple>
#include <utility>

#include "cpu/convert.hpp"
#include "plan/element_path.hpp"
#include "plan/loops.hpp"

namespace ricci::cpu {
namespace {

template <class T>
constexpr T zero_and_one[2] = {static_cast<T>(0), static_cast<T>(1)};

const std::byte* constant(DType dtype, int value) {
  return visit(dtype, [&]<class T>(std::type_identity<T>) {
    return reinterpret_cast<const std::byte*>(&zero_and_one<T>[value]);
  });
}

Role largest(const Nest& nest) {
  return std::max({D, Y, X}, [&](Role a, Role b) { return nest.bytes(a) < nest.bytes(b); });
}

void turn_forwards(Nest& nest) {
  const Role lead = largest(nest);
  for (Loop& loop : nest.loops) {
    Index direction = 0;
    for (const Role role : {lead, D, Y, X}) {
      if (direction == 0) direction = loop.stride[role];
    }
    if (direction >= 0) continue;
    for (const Role role : {X, Y, D, C}) {
      nest.origin[role] += (loop.extent - 1) * loop.stride[role];
      loop.stride[role] = -loop.stride[role];
    }
  }
}

void merge_loops(Nest& nest) {
  sort_and_merge(nest.loops, [](const Loop& loop) {
    return std::tuple(loop.summed, std::abs(loop.stride[D]), std::abs(loop.stride[Y]),
                      std::abs(loop.stride[X]), loop.extent);
  });
}

}  // namespace

DType lane_dtype(DType compute, Precision precision) {
  if (compute == DType::boolean) return DType::float32;
  if (kind_of(compute) >= Kind::real) return partial_dtype(compute, precision);
  return size_of(compute) == 8 ? DType::uint64 : DType::uint32;
}

Nest::Nest(const Step& step)
    : lane(lane_dtype(step.dtype, step.precision)),
      is_exact(kind_of(step.dtype) < Kind::real),
      is_empty_sum(std::ranges::count(step.extents, 0) > 0),
      has_addend(step.addend.has_value()) {
  is_map = step.kind == StepKind::map || is_empty_sum;
  const ByRole<const Access*> accesses = {is_map ? nullptr : &step.inputs.front(),
                                          is_empty_sum ? nullptr : &step.inputs.back(),
                                          &step.output, step.addend ? &*step.addend : &step.output};
  for (const Role role : {X, Y, D, C}) {
    dtype[role] = accesses[role] != nullptr ? accesses[role]->dtype : lane;
    via[role] = accesses[role] != nullptr ? via_of(*accesses[role], step, role == D) : lane;
    conjugate[role] = accesses[role] != nullptr && accesses[role]->conjugate &&
                      kind_of(dtype[role]) == Kind::complex;
    intermediate[role] = accesses[role] == nullptr || accesses[role]->partial;
  }
  for (std::size_t label = 0; label < step.extents.size(); ++label) {
    if (step.extents[label] < 2 || (is_empty_sum && step.summed[label])) continue;
    Loop loop{.extent = step.extents[label], .stride = {}, .summed = step.summed[label]};
    for (const Role role : {X, Y, D, C}) {
      if (accesses[role] != nullptr) loop.stride[role] = accesses[role]->strides[label];
    }
    loops.push_back(loop);
  }
  turn_forwards(*this);
  merge_loops(*this);
}

Nest Nest::swapped() const {
  Nest other = *this;
  for (Loop& loop : other.loops) std::swap(loop.stride[X], loop.stride[Y]);
  std::swap(other.origin[X], other.origin[Y]);
  std::swap(other.dtype[X], other.dtype[Y]);
  std::swap(other.via[X], other.via[Y]);
  std::swap(other.conjugate[X], other.conjugate[Y]);
  std::swap(other.intermediate[X], other.intermediate[Y]);
  other.is_swapped = !is_swapped;
  return other;
}

Order Nest::order_of(Role role) const { return loops_by_stride(loops, role); }

double Nest::elements(Role role) const { return distinct_elements(loops, role); }

double Nest::bytes(Role role) const {
  return elements(role) * static_cast<double>(size_of(dtype[role]));
}

double Nest::volume() const { return loop_volume(loops); }

bool Nest::is_native(Role role) const {
  return same_bits(dtype[role], lane) && same_bits(via[role], lane);
}

NestData::NestData(const Nest& nest, const StepData& data)
    : x(nest.is_map ? constant(nest.lane, 1) : data.inputs[nest.is_swapped ? 1 : 0]),
      y(nest.is_empty_sum ? constant(nest.lane, 0)
                          : data.inputs[nest.is_map || nest.is_swapped ? 0 : 1]),
      d(data.output + nest.origin[D]),
      c(nest.has_addend && !data.beta.is_zero() ? data.addend + nest.origin[C] : d),
      alpha(nest.is_empty_sum ? Scalar(1) : data.alpha),
      beta(data.beta) {
  x += nest.origin[X];
  y += nest.origin[Y];
}

}  // namespace ricci::cpu
