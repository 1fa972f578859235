#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "plan/planner.hpp"
#include "runtime/signature.hpp"

namespace ricci::tiling {
struct Memo;
}  // namespace ricci::tiling

namespace ricci::detail {

/// The immutable part of a `Plan`, which its copies and the cache share.
struct SharedPlan {
  Signature signature;
  /// The compute dtype.
  DType dtype;
  /// That of the first pass, which applies the scales.
  DType scale_dtype;
  Layout result;
  /// The same layout.
  PlannedLayout output;
  /// Of a new result, or 0 if the output is given.
  std::size_t result_bytes;
  /// The constants and the largest workspace.
  std::size_t own_bytes;
  /// Whether C has the output's dtype and strides, so that it may be the output itself.
  bool addend_like_output;
  std::unique_ptr<const Layout> view;
  bool repeats;
  /// Indexed by label.
  std::vector<std::string> names;
  /// The positions of the constants and, if there are any, of the other operands. Both ascend.
  std::vector<int> constants;
  std::vector<int> variables;
  Planned planned;
  /// How it was last tiled. The tiler guards it.
  mutable std::shared_ptr<const tiling::Memo> tilings = nullptr;

  /// These two count the operands of a run.
  std::size_t input_count() const { return signature.inputs.size() - constants.size(); }
  const PlannedLayout& input(std::size_t i) const {
    return signature.inputs[constants.empty() ? i : variables[i]];
  }
  std::size_t peak_bytes() const {
    return planned.program.workspace_bytes() + planned.constant_bytes() + result_bytes;
  }
  /// Pooled blocks count against the memory limit, so those go back that it has no room for beside
  /// the bytes in use.
  void trim_pool(std::size_t used) const {
    const std::size_t limit = signature.settings.memory_limit;
    if (limit == unlimited || !signature.settings.device.is_cpu()) return;
    release_pooled_memory(limit - std::min(limit, used));
  }
  std::string_view verb() const { return name_of(signature.operators.verb); }
  /// What makes another plan take the same path and cuts, with no search.
  Optimize choices() const;

  /// All the memory that this object takes.
  std::size_t footprint() const;
};

/// Throws `Error` for a device that cannot be used. `threads` is for the CPU.
std::unique_ptr<const Backend> backend_of(Device device, const Tuning& tuning, int threads);

// The first steps of `make_shared_plan`, for sparse calls and those that only ever run in tiles.

void check_verb(Verb verb);
/// All that can be checked before the pattern is read. Its refusals do not name the verb.
Signature checked_signature(const Request& request);
Binding bind_request(const Request& request);
AxisValues result_extents(const Binding& binding);
/// That of the output, or else of a new result.
Layout result_layout(const Request& request, const Binding& binding, DType dtype);

/// Checks a request, parses its pattern and plans it. Throws `Error` if it is refused.
std::shared_ptr<const SharedPlan> make_shared_plan(const Request& request);

}  // namespace ricci::detail
