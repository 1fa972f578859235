#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include <ricci/core/error.hpp>
#include <ricci/core/refusal.hpp>
#include <ricci/runtime/assemble.hpp>

#include "device/transfer.hpp"
#include "runtime/pieces.hpp"
#include "runtime/run_checks.hpp"

namespace ricci {
namespace {

using detail::PieceList;
using detail::slice_along;

Layout padded_layout(const Operand& input, const Padding& padding, const Layout* output,
                     const Options& options) {
  const DType dtype = detail::check_layouts({&input, 1}, output, options);
  if (!options.alpha.is_one() || !options.beta.is_zero() || options.c) {
    throw Error("it takes no alpha, beta or C");
  }
  if (padding.mode > PadMode::wrap) throw Error("the mode is no valid mode");
  if (padding.mode == PadMode::constant) detail::check_fits("the value", padding.value, dtype);
  if (options.opaque && !padding.value.is_zero()) {
    throw DTypeError("opaque elements can only be padded with zeros");
  }
  AxisValues extents = input.layout.extents;
  const std::size_t rank = detail::rank_of(input.layout, options);
  if (padding.margins.size() != rank) {
    throw Error(fmt::format("shape {} needs {} margins, but {} were given",
                            format_tuple({extents.data(), rank}), rank, padding.margins.size()));
  }
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const Index before = padding.margins[axis].before;
    const Index after = padding.margins[axis].after;
    const auto refuse = [&](std::string_view fault) {
      throw Error(fmt::format("axis {} of extent {} cannot take the margins ({}, {}): {}", axis,
                              input.layout.extents[axis], before, after, fault));
    };
    if (before < 0 || after < 0) refuse("a margin may not be negative");
    if (extents[axis] == 0 && (before > 0 || after > 0) && padding.mode != PadMode::constant) {
      refuse("an empty axis can only be padded with a constant");
    }
    if (__builtin_add_overflow(extents[axis], before, &extents[axis]) ||
        __builtin_add_overflow(extents[axis], after, &extents[axis])) {
      refuse("the sum overflows 64 bits");
    }
  }
  return contiguous_layout(dtype, extents);
}

/// Continues the `extent` elements from `start` to the far end of an axis, from the output itself.
/// Those have been written along the whole of every later axis.
void continue_axis(PieceList& pieces, const Output& slab, std::size_t axis, Index start,
                   Index extent, PadMode mode, const Options& options) {
  const Index end = slab.layout.extents[axis];
  Index filled = start + extent;
  const auto append = [&](Index count, Index first, Index step) {
    const Output to = slice_along(slab, axis, {filled, filled + count});
    Operand from{
        static_cast<const std::byte*>(slab.data) + (first * slab.layout.byte_strides[axis]),
        to.layout};
    from.layout.byte_strides[axis] *= step;
    pieces.add(to, from, options);
    filled += count;
  };
  if (filled == end) return;
  if (mode == PadMode::edge || extent == 1) return append(end - filled, filled - 1, 0);

  Index period = extent;
  if (mode != PadMode::wrap) {
    const Index skipped = mode == PadMode::reflect ? 1 : 0;
    period = 2 * (extent - skipped);
    append(std::min(extent - skipped, end - filled), filled - 1 - skipped, -1);
  }
  // Whole periods are copied, so their number doubles with each piece.
  while (filled < end) {
    const Index shift = (filled - start) / period * period;
    append(std::min(shift, end - filled), filled - shift, 1);
  }
}

/// The constant in the compute dtype, in the memory of a device.
class FillValue {
 public:
  FillValue(const Padding& padding, Device where, const Options& options) {
    visit(*options.dtype, [&]<class T>(std::type_identity<T>) {
      const T number = padding.value.as<T>();
      std::memcpy(bytes_.data(), &number, sizeof number);
    });
    if (where.is_cpu() || padding.mode != PadMode::constant) return;
    void* const stream = options.context.stream;
    block_.emplace(where, bytes_.size(), options.context, "pad");
    // Zeros need no transfer, which would wait for the stream.
    if (bytes_ == Bytes()) {
      device::driver_of(where).fill_with_zeros(block_->data(), bytes_.size(), stream);
    } else {
      device::transfer({block_->data(), where, stream}, {bytes_.data()}, bytes_.size());
    }
  }

  const std::byte* data() const { return block_ ? block_->data() : bytes_.data(); }

 private:
  using Bytes = std::array<std::byte, size_of(DType::complex128)>;

  Bytes bytes_ = {};
  std::optional<device::Scratch> block_;
};

/// Both tensors are on the output's device, and the options have the compute dtype.
void write_padded(const Output& output, const Operand& input, const Padding& padding,
                  const Options& options) {
  Options copying = options;
  const FillValue value(padding, output.residence.device, options);
  SmallVector<Slice> inside;
  for (std::size_t axis = 0; axis < padding.margins.size(); ++axis) {
    const Index before = padding.margins[axis].before;
    inside.push_back({before, before + input.layout.extents[axis]});
  }
  PieceList pieces("pad", output, options);
  pieces.add(slice(output, inside), pieces.set_aside(input), copying);

  if (padding.mode != PadMode::constant) copying.dtype = output.layout.dtype;
  for (std::size_t axis = inside.size(); axis-- > 0;) {
    const Output slab = slice(output, {inside.data(), axis});
    const Index extent = input.layout.extents[axis];
    const auto [before, after] = padding.margins[axis];
    // Seen backwards, the near margin is a far one.
    for (const auto& [side, start] :
         {std::pair(slab, before), {slice_along(slab, axis, {.step = -1}), after}}) {
      if (padding.mode != PadMode::constant) {
        continue_axis(pieces, side, axis, start, extent, padding.mode, copying);
        continue;
      }
      const Output margin = slice_along(side, axis, {.start = start + extent});
      const AxisValues& extents = margin.layout.extents;
      pieces.add(margin, {value.data(), {*copying.dtype, extents, AxisValues(extents.size(), 0)}},
                 copying);
    }
  }
  pieces.run();
}

}  // namespace

Layout pad_layout(const Operand& input, const Padding& padding, const Options& options) {
  return on_behalf_of("pad", [&] { return padded_layout(input, padding, nullptr, options); });
}

void pad(const Output& output, const Operand& input, const Padding& padding,
         const Options& options) {
  Options copying = options;
  on_behalf_of("pad", [&] {
    const Layout result = padded_layout(input, padding, &output.layout, options);
    detail::check_output(output, result.extents, {&input, 1}, options);
    copying.dtype = result.dtype;
  });
  if (std::ranges::count(output.layout.extents, 0) > 0) return;

  detail::on_one_device(output, {&input, 1}, copying,
                        [&](const Output& to, std::span<const Operand> from, const Options& there) {
                          write_padded(to, from[0], padding, there);
                        });
}

}  // namespace ricci
