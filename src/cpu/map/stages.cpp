#include "cpu/map/stages.hpp"

#include <algorithm>
#include <utility>

#include <ricci/core/operators.hpp>

#include "cpu/grid.hpp"

namespace ricci::cpu {
namespace {

Transfer prepare(const Route& route, Index& temporary_bytes) {
  temporary_bytes = std::max(temporary_bytes, route.temporary_bytes());
  return Transfer(route);
}

/// The dtype in which a tensor's unary takes it.
DType argument_dtype(const MapTensor& tensor, DType lane) {
  if (tensor.unary == Unary::identity) return lane;
  if (kind_of(tensor.via) != Kind::complex) return real_dtype(lane);
  return promote(std::array{lane, DType::complex64});
}

}  // namespace

Placement placement_of(const MapTensor& tensor, const PerLoop& block, const Order& order) {
  Placement dense = Placement::dense(block, order, size_of(tensor.dtype));
  const auto agrees = [&](int l) { return block[l] == 1 || tensor.strides[l] == dense.strides[l]; };
  if (std::ranges::all_of(order, agrees)) return dense;
  return {.strides = tensor.strides, .element_bytes = size_of(tensor.dtype)};
}

Factor::Factor(const Scalar& value, DType lane) : is_one(value.is_one()) {
  visit(lane, [&]<class T>(std::type_identity<T>) { write(bytes.data(), value.as<T>()); });
}

Reader::Reader(const MapTensor& tensor, const PerLoop& shape, const Order& order, DType lane,
               const Machine& machine) {
  PerLoop block = restrict_block(shape, order);
  for (const int l : order) {
    if (tensor.strides[l] != 0 && block[l] > 1) break;
    copies_ *= std::exchange(block[l], 1);
  }
  count_ = count_in(block, order);

  const DType argument = argument_dtype(tensor, lane);
  const Conversion cast(tensor.dtype, tensor.via, argument, tensor.conjugate, *machine.copies);
  const Placement from = placement_of(tensor, block, order);
  if (!from.is_buffer() || !cast.is_identity()) {
    const Placement to = Placement::dense(block, order, size_of(argument));
    load_ = prepare(Route(block, from, to, to, cast, Stores::cached, *machine.copies),
                    temporary_bytes_);
  }
  unary_ = map_kernels(machine.isa, argument).unary[tensor.unary];
  const DType value = tensor.unary == Unary::abs ? real_dtype(argument) : argument;
  if (value != lane) to_complex_.emplace(value, value, lane, false, *machine.copies);
  const MapKernels kernels = map_kernels(machine.isa, lane);
  multiply_ = kernels.multiply;
  spread_ = copies_ > 1 ? kernels.spread : nullptr;
}

Source Reader::run(Source from, const Factor& scale, std::byte* to, const Spare& spare) const {
  auto left =
      std::ranges::count(std::array{load_.has_value(), unary_ != nullptr, to_complex_.has_value(),
                                    !scale.is_one, spread_ != nullptr},
                         true);
  const auto pass = [&](auto kernel) {
    std::byte* target = --left == 0 ? to : spare.buffers[left % 2];
    kernel(target);
    from = {target};
  };
  if (load_) pass([&](std::byte* out) { load_->run(from.data, out, spare.temporary, false); });
  if (unary_ != nullptr) pass([&](std::byte* out) { unary_(from, out, count_); });
  if (to_complex_) pass([&](std::byte* out) { to_complex_->run(from.data, out, count_); });
  if (!scale.is_one)
    pass([&](std::byte* out) { multiply_(from, scale.bytes.data(), out, count_); });
  if (spread_ != nullptr) pass([&](std::byte* out) { spread_(from.data, out, count_, copies_); });
  return from;
}

Folder::Folder(const MapNest& nest, const PerLoop& shape, const Machine& machine) {
  // The parts of complex numbers add as real numbers do.
  const Join join = join_of(nest.reducer);
  const DType lane = join == Join::add ? real_dtype(nest.lane) : nest.lane;
  kernel_ = map_kernels(machine.isa, lane).fold[join];

  Fold fold{.inner = count_in(shape, nest.computed) * size_of(nest.lane) / size_of(lane),
            .terms = 1};
  const auto close = [&] {
    // Halving a short row takes whole vectors, where folding it alone would leave most lanes idle.
    while (fold.inner == 1 && fold.terms > 2 && fold.terms % 2 == 0 &&
           fold.terms * size_of(lane) <= 2 * machine.copies->vector_bytes) {
      fold.terms /= 2;
      folds_.push_back({1, 2, fold.outer * fold.terms});
    }
    if (fold.terms > 1) folds_.push_back(fold);
    fold.terms = 1;
  };
  for (std::size_t i = nest.computed.size(); i-- > 0;) {
    const int l = nest.computed[i];
    const bool summed = std::ranges::count(nest.summed, l) > 0;
    if (!summed && shape[l] > 1) close();
    (summed ? fold.terms : fold.outer) *= shape[l];
    fold.inner /= shape[l];
  }
  close();
}

Source Folder::run(Source from, std::byte* to, const Spare& spare) const {
  for (std::size_t i = 0; i < folds_.size(); ++i) {
    std::byte* target = i + 1 == folds_.size() ? to : spare.buffers[i % 2];
    kernel_(from, target, folds_[i]);
    from = {target};
  }
  return from;
}

Writer::Writer(const MapNest& nest, const PerLoop& shape, bool streams, const Machine& machine)
    : count_(count_in(shape, nest.written)),
      addend_(nest.results()[1], shape, nest.written, nest.lane, machine),
      add_(map_kernels(machine.isa, nest.lane).join[Join::add]),
      temporary_bytes_(addend_.temporary_bytes()),
      streams_(streams) {
  const CopyKernels& copies = *machine.copies;
  const PerLoop block = restrict_block(shape, nest.written);
  const Placement from = Placement::dense(block, nest.written, size_of(nest.lane));
  if (!nest.repeated.empty()) {
    const Placement once = Placement::dense(block, nest.kept, size_of(nest.lane));
    const Conversion none(nest.lane, nest.lane, nest.lane, false, copies);
    repeat_ =
        prepare(Route(block, once, from, from, none, Stores::cached, copies), temporary_bytes_);
  }
  const MapTensor& output = nest.results()[0];
  const Conversion cast(nest.lane, output.via, output.dtype, false, copies);
  Placement to = placement_of(output, block, nest.written);
  is_plain_ = to.is_buffer() && cast.is_identity();
  if (streams) to.buffer_bytes = 0;
  store_ = prepare(
      Route(block, from, to, from, cast, streams ? Stores::streamed : Stores::cached, copies),
      temporary_bytes_);
}

void Writer::run(Source result, Source c, const Factor& beta, std::byte* d,
                 std::array<std::byte*, 2> buffers, const Spare& spare) const {
  if (repeat_) {
    repeat_->run(result.data, buffers[0], spare.temporary, false);
    result = {buffers[0]};
  }
  if (c.data != nullptr) {
    std::byte* sum = is_plain_ ? d : buffers[0];
    add_(result, addend_.run(c, beta, buffers[1], spare), sum, count_);
    result = {sum};
  }
  if (result.data != d) store_->run(result.data, d, spare.temporary, c.data == nullptr);
}

}  // namespace ricci::cpu
