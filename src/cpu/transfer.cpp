#include "cpu/transfer.hpp"

#include "cpu/rates.hpp"
#include "cpu/rounding.hpp"

namespace ricci::cpu {
namespace {

/// The same buffer layout for elements of another size.
Placement resized(const Placement& buffer, Index element_bytes) {
  Placement other = buffer;
  for (Index& stride : other.strides) stride = stride / buffer.element_bytes * element_bytes;
  other.element_bytes = element_bytes;
  other.buffer_bytes =
      round_up(buffer.buffer_bytes / buffer.element_bytes * element_bytes, line_bytes);
  return other;
}

CopyLoops loops_between(const PerLoop& block, const Placement& from, const Placement& to) {
  CopyLoops loops;
  for (std::size_t l = 0; l < block.size(); ++l) {
    if (block[l] > 1) loops.push_back({block[l], from.strides[l], to.strides[l]});
  }
  return loops;
}

CopyMethod copy_between(const PerLoop& block, const Placement& from, const Placement& to,
                        const CopyKernels& kernels) {
  return {loops_between(block, from, to), from.element_bytes, to.is_buffer(), kernels};
}

}  // namespace

Placement Placement::of(const Nest& nest, Role role) {
  Placement placement{.strides = {}, .element_bytes = size_of(nest.dtype[role])};
  for (const Loop& loop : nest.loops) placement.strides.push_back(loop.stride[role]);
  return placement;
}

Placement Placement::dense(const PerLoop& block, const Order& order, Index element_bytes) {
  Placement placement{.strides = PerLoop(block.size()), .element_bytes = element_bytes};
  Index bytes = element_bytes;
  for (const int l : order) {
    placement.strides[l] = bytes;
    bytes *= block[l];
  }
  placement.buffer_bytes = round_up(bytes, line_bytes);
  return placement;
}

Route::Route(const PerLoop& block, const Placement& from, const Placement& to,
             const Placement& pivot, const Conversion& cast, Stores stores,
             const CopyKernels& kernels)
    : conversion(cast) {
  if (to.panels) {
    fill_panels(block, from, to, kernels);
    return;
  }
  if (cast.is_identity() && stores == Stores::from_registers) {
    copy_out = CopyMethod::streamed(loops_between(block, from, to), from.element_bytes, kernels);
    if (copy_out) stream_kernel = copy_out->kernel;
    if (stream_kernel != nullptr) return;
  }
  const bool streams = stores == Stores::streamed;
  if (cast.is_identity()) {
    copy_out = copy_between(block, from, to, kernels);
    // Out of a caller's tensor, a transposition does better through a buffer, in longer runs.
    if (streams && (from.is_buffer() || copy_out->kernel != kernels.transpose))
      stream_kernel = copy_out->stream_kernel(kernels);
    if (!streams || stream_kernel != nullptr) return;
  }
  const Placement before = resized(pivot, from.element_bytes);
  const Placement after = resized(pivot, to.element_bytes);
  if (!to.is_buffer()) {
    CopyMethod last = copy_between(block, after, to, kernels);
    if (streams) stream_kernel = last.stream_kernel(kernels);
    if (cast.is_identity() && stream_kernel == nullptr) return;
    copy_out = std::move(last);
    if (!cast.is_identity()) second_buffer_bytes = after.buffer_bytes;
  }
  if (!from.is_buffer() || from.strides != before.strides) {
    copy_in = copy_between(block, from, before, kernels);
    first_buffer_bytes = before.buffer_bytes;
  }
  if (cast.is_identity()) return;
  cast_count = 1;
  for (std::size_t l = 0; l < block.size(); ++l) {
    cast_count += (block[l] - 1) * pivot.strides[l] / pivot.element_bytes;
  }
}

void Route::fill_panels(const PerLoop& block, const Placement& from, const Placement& to,
                        const CopyKernels& kernels) {
  const auto [l, width, stride] = *to.panels;
  PerLoop panel = block;
  panel[l] = std::min(width, block[l]);
  const CopyLoop across{block[l] / panel[l], width * from.strides[l], stride};
  CopyLoops loops = loops_between(panel, from, to);
  loops.push_back(across);
  copy_out.emplace(loops, from.element_bytes, true, kernels);
  panel[l] = block[l] % panel[l];
  if (panel[l] == 0) return;
  copy_rest = copy_between(panel, from, to, kernels);
  rest_start = {.from = across.extent * across.from, .to = across.extent * across.to};
}

double Route::cycles() const {
  return (copy_in ? copy_in->cycles : 0) + (rate::cast * real(cast_count)) +
         (copy_out ? copy_out->cycles : 0) + (copy_rest ? copy_rest->cycles : 0);
}

Index Route::copied_bytes() const {
  return (copy_in ? copy_in->bytes : 0) + (copy_out ? copy_out->bytes : 0) +
         (copy_rest ? copy_rest->bytes : 0);
}

double Route::lines() const {
  return real(copied_bytes() + (cast_count * conversion.to_bytes())) / line_bytes;
}

Transfer::Transfer(const Route& route)
    : copy_in_(route.copy_in ? BlockCopy(*route.copy_in) : BlockCopy()),
      conversion_(route.conversion),
      cast_count_(route.cast_count),
      copy_out_(route.copy_out ? BlockCopy(*route.copy_out) : BlockCopy()),
      copy_rest_(route.copy_rest ? BlockCopy(*route.copy_rest) : BlockCopy()),
      rest_start_(route.rest_start),
      first_buffer_bytes_(route.first_buffer_bytes),
      stream_kernel_(route.stream_kernel),
      copied_bytes_(route.copied_bytes()),
      cycles_(route.cycles()) {}

void Transfer::run(const std::byte* from, std::byte* to, std::byte* temporary, bool may_stream,
                   Prefetch& prefetch, double share) const {
  prefetch.pace(copied_bytes_, share);
  if (copy_in_) {
    copy_in_.run(from, temporary, prefetch);
    from = temporary;
  }
  if (cast_count_ > 0) {
    std::byte* target = copy_out_ ? temporary + first_buffer_bytes_ : to;
    conversion_.run(from, target, cast_count_);
    from = target;
  }
  if (copy_out_) copy_out_.run(from, to, prefetch, may_stream ? stream_kernel_ : nullptr);
  if (copy_rest_) copy_rest_.run(from + rest_start_.from, to + rest_start_.to, prefetch);
}

}  // namespace ricci::cpu
