#pragma once

// What the verbs need besides a `Plan`, with types erased, for any front end to call. A refused
// call throws `Error`.

#include <span>
#include <string_view>
#include <vector>

#include <ricci/core/formula.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/core/options.hpp>

namespace ricci {

/// For each packed tensor, the extents of the axes that `*` stands for.
using PackedShapes = std::vector<std::vector<Index>>;

namespace erased {

/// Whether a pattern has an axis of this name. One that does not parse has none.
bool has_axis(std::string_view pattern, Verb verb, std::string_view name);

/// Turns the signs of an assignment such as `D(a,b)+=L+(a,k)*R(k,b)` into the conjugation of its
/// factors and into beta. The same pattern is then planned with the destination as the output.
void apply_assignment(std::string_view pattern, std::span<Operand> factors, Options& options);

/// The extent of each named axis, in the pattern's order. The names borrow `pattern`.
std::vector<AxisSize> parse_shape(std::string_view pattern, std::span<const Index> shape);

struct Packing {
  /// Row-major, in the compute dtype.
  Layout layout;
  PackedShapes shapes;
};

/// What `pack` makes of these inputs, whose elements are not read.
Packing pack_layout(std::string_view pattern, std::span<const Operand> inputs,
                    const Options& options = {});

/// Packs into `output`, which has the extents of `pack_layout` and may overlap the inputs.
PackedShapes pack_into(const Options& options, std::string_view pattern, const Output& output,
                       std::span<const Operand> inputs);

/// A view of a tensor, as the distance in bytes between the elements at index zero, and a layout.
struct Part {
  Index byte_offset = 0;
  Layout layout;
};

/// The views that `unpack` cuts from a tensor. One extent among all the `shapes` may be -1.
/// Of the options, only `opaque` counts.
std::vector<Part> unpack(std::string_view pattern, const Layout& packed, const PackedShapes& shapes,
                         const Options& options = {});

}  // namespace erased
}  // namespace ricci
