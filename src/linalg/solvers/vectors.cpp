#include "linalg/solvers/vectors.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <ricci/runtime/plan.hpp>

#include "core/layout.hpp"
#include "linalg/solvers/naming.hpp"
#include "linalg/solvers/numbers.hpp"

namespace ricci::linalg::solvers {
namespace {

void copy_elements(const Output& to, const Operand& from, const Context& context) {
  plan_for_output("...->...", {&from, 1}, to, {.context = context}).run(to, {from});
}

}  // namespace

void Vectors::check(Role role, const Operand& source, Index size) {
  const AxisValues& shape = source.layout.extents;
  if (source.sparse != nullptr) {
    throw Error(fmt::format("{}: {} must be dense, but is sparse", role.call, role.noun));
  }
  if (shape.empty() || shape.size() > 2 || shape[0] != size) {
    throw Error(fmt::format(
        "{0}: {1} has shape {2}, but a matrix of shape ({3}, {3}) needs one of ({3}) or ({3}, k)",
        role.call, role.noun, format_tuple(shape), size));
  }
}

Vectors::Vectors(Role role, const Operand& source, Index size, DType dtype,
                 const Context& context) {
  check(role, source, size);
  const AxisValues& shape = source.layout.extents;
  const DType wide = is_complex(dtype) ? DType::complex128 : DType::float64;
  const std::array<Index, 2> stored = {shape.size() == 2 ? shape[1] : 1, size};
  storage_ = AnyTensor(uninitialized, wide, stored, context.allocator);
  view_ = {Output(storage_).data, {wide, shape, {size_of(wide)}}};
  if (shape.size() == 2) view_.layout.byte_strides.push_back(size * size_of(wide));
  copy_elements(view_, source, context);

  const Index parts = is_complex(wide) ? 2 : 1;
  const auto* begin = static_cast<const double*>(view_.data);
  const double* end = begin + (storage_.size() * parts);
  const double* found = std::find_if(begin, end, [](double x) { return !is_finite(x); });
  if (found == end) return;
  const Index position = (found - begin) / parts;
  AxisValues element = {position % size, position / size};
  element.resize(shape.size());
  throw Fault(Status::not_finite, fmt::format("{} is not finite: element {} has {}", role.noun,
                                              format_tuple(element), *found));
}

Vectors Vectors::zeros_like(const Vectors& other) {
  Vectors zeros;
  zeros.storage_ = AnyTensor(other.dtype(), other.storage_.extents());
  zeros.view_ = {Output(zeros.storage_).data, other.view_.layout};
  return zeros;
}

void Vectors::copy_into(const Output& output, const Context& context) const {
  copy_elements(output, {view_.data, view_.layout}, context);
}

AnyTensor Vectors::to_tensor(DType dtype, const Context& context) const {
  AnyTensor result(uninitialized, dtype, view_.layout.extents, context.allocator);
  copy_into(result, context);
  return result;
}

}  // namespace ricci::linalg::solvers
