#include "cuda/dense/nest.hpp"

#include <algorithm>
#include <cstdlib>
#include <tuple>
#include <utility>

#include "plan/element_path.hpp"
#include "plan/loops.hpp"

namespace ricci::cuda {
namespace {

Port port_of(const ElementPath& path, DType lane) {
  Port port = plain_port(path.dtype, lane);
  port.conjugate = path.conjugate;
  port.unary = path.unary;
  if (path.via != path.dtype) {
    port.via = path.via;
    port.form = Port::Form::general;
  }
  return port;
}

template <class T>
T start_of(Reducer reducer, bool is_empty) {
  if constexpr (detail::is_complex<T>) {
    using Real = typename T::value_type;
    return {start_of<Real>(reducer, is_empty), start_of<Real>(Reducer::sum, is_empty)};
  } else {
    if (reducer == Reducer::prod || reducer == Reducer::all) return T(1);
    if (reducer == Reducer::min) return neutral<Join::min, T>();
    if (reducer == Reducer::max) return neutral<Join::max, T>();
    // Adding to -0 keeps the sign of any term.
    return static_cast<T>(is_empty || reducer > Reducer::mean ? 0.0 : -0.0);
  }
}

Bits start_of(Reducer reducer, DType lane, bool is_empty) {
  return visit(lane, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_integral_v<T>) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): int8 is a number.
      return to_bits(static_cast<std::int64_t>(start_of<T>(reducer, is_empty)));
    } else if constexpr (detail::is_half<T>) {
      return Bits{};  // No lane is a half.
    } else {
      return to_bits(start_of<T>(reducer, is_empty));
    }
  });
}

DType lane_of(const Step& step) {
  // Each term of a 2-norm takes a root, whose rounding would add up in single precision.
  return partial_dtype(step.dtype,
                       step.reducer == Reducer::norm2 ? Precision::float64 : step.precision);
}

Rules rules_in(DType lane) {
  Rules rules{.lane = lane, .start = start_of(Reducer::sum, lane, false)};
  if (kind_of(lane) < Kind::real) rules.spare_bits = 64 - (8 * size_of(lane));
  std::ranges::fill(rules.ports, plain_port(lane, lane));
  return rules;
}

}  // namespace

Port plain_port(DType dtype, DType lane) {
  Port port{.dtype = dtype, .via = dtype, .bytes = static_cast<std::uint8_t>(size_of(dtype))};
  const bool is_half = dtype == DType::float16 || dtype == DType::bfloat16;
  if (is_half && lane == DType::float32) {
    port.form = Port::Form::half;
  } else if (dtype != lane || (kind_of(lane) < Kind::real && size_of(lane) < 8)) {
    port.form = Port::Form::general;
  }
  return port;
}

Nest::Nest(const Step& step)
    : rules(rules_in(lane_of(step))),
      precision(step.precision),
      is_scaled(step.join.has_value()),
      has_addend(step.addend.has_value()),
      is_empty(std::ranges::count(step.extents, 0) > 0) {
  const Access& addend = step.addend ? *step.addend : step.output;
  rules.inputs = static_cast<std::uint8_t>(step.inputs.size());
  rules.join = static_cast<Fold>(step.join.value_or(Join::multiply));
  rules.fold =
      step.reducer == Reducer::norm2 ? Fold::hypot : static_cast<Fold>(join_of(step.reducer));
  rules.is_mean = step.reducer == Reducer::mean;
  rules.start = start_of(step.reducer, rules.lane, is_empty);
  for (std::size_t i = 0; i < step.inputs.size(); ++i) {
    rules.ports[i] = port_of(input_path_of(step.inputs[i], step), rules.lane);
  }
  rules.ports[D] = port_of(path_of(step.output, step, true), rules.lane);
  rules.ports[C] = port_of(path_of(addend, step, false), rules.lane);

  for (std::size_t label = 0; label < step.extents.size(); ++label) {
    if (step.summed[label]) rules.terms *= real(step.extents[label]);
    if (is_empty && step.summed[label]) continue;
    Loop loop{.extent = step.extents[label], .summed = step.summed[label]};
    for (std::size_t i = 0; i < step.inputs.size() && !is_empty; ++i) {
      loop.stride[i] = step.inputs[i].strides[label];
    }
    loop.stride[D] = step.output.strides[label];
    loop.stride[C] = addend.strides[label];
    loops.push_back(loop);
  }
  merge_loops();
}

void Nest::merge_loops() {
  sort_and_merge(loops, [](const Loop& loop) {
    return std::tuple(loop.summed, std::abs(loop.stride[D]), std::abs(loop.stride[X]),
                      std::abs(loop.stride[Y]), loop.stride, loop.extent);
  });
}

Order Nest::order_of(Role role) const { return loops_by_stride(loops, role); }

Order Nest::order_of(Role first, Role second) const {
  Order order = order_of(first);
  for (const int l : order_of(second)) {
    if (loops[l].stride[first] == 0) order.push_back(l);
  }
  for (int l = 0; std::cmp_less(l, loops.size()); ++l) {
    if (loops[l].stride[first] == 0 && loops[l].stride[second] == 0) order.push_back(l);
  }
  return order;
}

Order Nest::only(Group group, const Order& order) const {
  Order members;
  for (const int l : order) {
    if (loops[l].group() == group) members.push_back(l);
  }
  return members;
}

double Nest::extent_of(Group group) const {
  double count = 1;
  for (const Loop& loop : loops) count *= loop.group() == group ? real(loop.extent) : 1;
  return count;
}

double Nest::bytes(Role role) const {
  return real(element_bytes(role)) * distinct_elements(loops, role);
}

double Nest::volume() const { return loop_volume(loops); }

bool Nest::is_product() const {
  return rules.inputs == 2 && !is_scaled && !is_empty && kind_of(rules.lane) >= Kind::real &&
         rules.fold == Fold::add && !rules.is_mean;
}

bool Nest::has_whole_strides(Role role) const {
  return std::ranges::all_of(
      loops, [&](const Loop& loop) { return loop.stride[role] % element_bytes(role) == 0; });
}

bool Nest::is_native(Role role) const {
  return rules.ports[role].form == Port::Form::native && has_whole_strides(role);
}

bool Nest::has_c_like_d() const {
  return std::ranges::all_of(loops,
                             [](const Loop& loop) { return loop.stride[C] == loop.stride[D]; });
}

Nest Nest::swapped() const {
  Nest other = *this;
  for (Loop& loop : other.loops) std::swap(loop.stride[X], loop.stride[Y]);
  std::swap(other.rules.ports[X], other.rules.ports[Y]);
  other.is_swapped = !is_swapped;
  return other;
}

Nest copy_nest(DType lane) {
  Nest nest;
  nest.rules = rules_in(lane);
  return nest;
}

Detour detour_of(const Nest& nest, const Order& order, Index parts, RowPadding padding) {
  const DType lane = nest.rules.lane;
  Detour detour{nest, copy_nest(lane), size_of(lane)};
  auto& [first, second, bytes] = detour;
  for (const int l : order) {
    const Loop& loop = nest.loops[l];
    second.loops.push_back({loop.extent, {bytes, 0, 0, loop.stride[D], loop.stride[C]}});
    first.loops[l].stride[D] = first.loops[l].stride[C] = bytes;
    bytes *= loop.extent;
    if (bytes == padding.elements * size_of(lane)) bytes = padding.room * size_of(lane);
  }
  second.loops.push_back({parts, {bytes}, true});
  second.merge_loops();
  second.has_addend = std::exchange(first.has_addend, false);
  second.rules.is_mean = std::exchange(first.rules.is_mean, false);
  second.rules.terms = nest.rules.terms;
  second.rules.fold = nest.rules.fold;
  second.rules.start = nest.rules.start;
  for (const Role role : {D, C}) std::swap(first.rules.ports[role], second.rules.ports[role]);
  return detour;
}

}  // namespace ricci::cuda
