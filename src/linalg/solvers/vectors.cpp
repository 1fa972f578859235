#include "linalg/solvers/vectors.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <ricci/runtime/plan.hpp>

#include "core/layout.hpp"
#include "linalg/solvers/gpu_passes.hpp"
#include "linalg/solvers/naming.hpp"
#include "linalg/solvers/numbers.hpp"
#include "sparse/calls/call.hpp"

namespace ricci::linalg::solvers {
namespace {

void copy_elements(Device device, const Output& to, const Operand& from, const Context& context) {
  Hold hold(device, {&from, 1}, {&to, 1}, context);
  const Output& held = hold.outputs()[0];
  plan_for_output("...->...", hold.inputs(), held, {.device = device, .context = context})
      .run(held, hold.inputs());
  hold.finish();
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

template <class AnyJob>
void Vectors::take(Role role, const Operand& source, Index size, DType dtype, AnyJob& job) {
  check(role, source, size);
  const AxisValues& shape = source.layout.extents;
  const DType wide = is_complex(dtype) ? DType::complex128 : DType::float64;
  view_ = {nullptr, {wide, shape, {size_of(wide)}}, {sparse::device_of(job)}};
  storage_ = job.allocate(bytes(), 1);
  view_.data = storage_.get();
  if (shape.size() == 2) view_.layout.byte_strides.push_back(size * size_of(wide));
  copy_elements(view_.residence.device, view_, source, job.context());
}

Vectors::Vectors(Role role, const Operand& source, Index size, DType dtype, sparse::GpuJob& job) {
  take(role, source, size, dtype, job);
  GpuPasses<double> parts(bytes() / Index{sizeof(double)}, job);
  if (is_finite(parts.largest(column<double>(0)))) return;
  // The host names the element.
  const Vectors refused(role, operand(), size, dtype, job.host());
}

Vectors::Vectors(Role role, const Operand& source, Index size, DType dtype, sparse::Job& job) {
  take(role, source, size, dtype, job);
  const Index parts = is_complex(dtype) ? 2 : 1;
  const double* begin = column<double>(0);
  const double* end = begin + (count() * size * parts);
  const double* found = std::find_if(begin, end, [](double x) { return !is_finite(x); });
  if (found == end) return;
  const Index position = (found - begin) / parts;
  AxisValues element = {position % size, position / size};
  element.resize(source.layout.extents.size());
  throw Fault(Status::not_finite, fmt::format("{} is not finite: element {} has {}", role.noun,
                                              format_tuple(element), *found));
}

Vectors Vectors::zeros_like(const Vectors& other, sparse::Job& job) {
  Vectors zeros = other;
  zeros.storage_ = job.allocate(other.bytes(), 1);
  zeros.view_.data = zeros.storage_.get();
  std::fill_n(static_cast<std::byte*>(zeros.view_.data), other.bytes(), std::byte{0});
  return zeros;
}

Vectors Vectors::zeros_like(const Vectors& other, sparse::GpuJob& job) {
  Vectors zeros = other;
  zeros.storage_ = job.zeros(other.bytes(), 1);
  zeros.view_.data = zeros.storage_.get();
  return zeros;
}

void Vectors::copy_into(const Output& output, const Context& context) const {
  copy_elements(view_.residence.device, output, operand(), context);
}

AnyTensor Vectors::to_tensor(DType dtype, Device device, const Context& context) const {
  const AnyTensor result(uninitialized, dtype, view_.layout.extents, context.allocator, device);
  copy_into(sparse::as_result(result), context);
  return result;
}

}  // namespace ricci::linalg::solvers
