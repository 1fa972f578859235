#pragma once

#include <optional>

#include "cuda/dense/banks.hpp"
#include "cuda/dense/walks.hpp"

namespace ricci::cuda {

/// How the threads of a block share a tensor's box, as a `Spread` describes it.
struct Share {
  /// Each divides the box's extent.
  PerLoop threads;
  /// The loops that the box spans, in the tensor's order.
  Order order;
  Index steps = 1;
  Index warps = 1;
  /// What one warp touches in one step.
  Footprint request;

  double requests() const { return real(steps * warps); }
  /// How the first warp meets shared memory in one step.
  WarpAccess access(Index element_bytes, double weight) const;
};

/// The share with the fewest and widest requests, if there is any. `box` is 1 along the loops that
/// are not to be moved.
std::optional<Share> find_share(const Nest& nest, Role role, const PerLoop& box, Index most_threads,
                                Index most_steps);

/// `slots` are the strides in shared memory, in bytes.
template <int Steps>
void write_spread(Spread<Steps>& spread, const Nest& nest, Role role, const PerLoop& box,
                  const Share& share, const PerLoop& slots, const Guards& guards) {
  const Strides<2> strides = {strides_of(nest, role), slots};
  write_walk(spread.threads, share.threads, share.order, strides, guards.units());
  PerLoop counts = box;
  for (std::size_t l = 0; l < box.size(); ++l) counts[l] /= share.threads[l];
  Site<2> sites[Steps];
  write_sites<2>(sites, counts, share.order, share.threads, strides, guards.units(), unused_step);
  spread.step_count = static_cast<int>(share.steps);
  for (int i = 0; i < Steps; ++i) {
    const auto& [offset, guard] = sites[i];
    spread.steps[i] = {offset[0], static_cast<std::uint32_t>(offset[1]), guard};
  }
}

}  // namespace ricci::cuda
