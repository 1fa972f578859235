#include "io/casts.hpp"

#include <cmath>
#include <cstring>

#include <ricci/runtime/plan.hpp>

namespace ricci::io {

AnyTensor converted(const Operand& source, DType dtype, const Context& context) {
  AnyTensor result(uninitialized, dtype, source.layout.extents, context.allocator);
  const Output output = result.with(Copies::temporary);
  const Options options = {.dtype = dtype, .context = context};
  Plan("...->...", {&source, 1}, &output.layout, options).run(output, {source});
  return result;
}

std::optional<AnyTensor> narrowed(const Operand& wide, DType noted, const Context& context) {
  const DType dtype = wide.layout.dtype;
  if (noted == dtype || text_dtype(noted) != dtype) return std::nullopt;
  AnyTensor narrow = converted(wide, noted, context);
  const AnyTensor back = converted(narrow, dtype, context);
  const Index bytes = contiguous_bytes(dtype, wide.layout.extents);
  const auto* given = static_cast<const std::byte*>(wide.data);
  const auto* kept = static_cast<const std::byte*>(Operand(back).data);
  for (Index at = 0; at < bytes; at += 8) {
    if (std::memcmp(given + at, kept + at, 8) == 0) continue;
    // Narrowing may change the bits of a NaN.
    if (kind_of(dtype) < Kind::real || !std::isnan(*reinterpret_cast<const double*>(given + at)))
      return std::nullopt;
  }
  return narrow;
}

}  // namespace ricci::io
