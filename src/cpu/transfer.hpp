#pragma once

#include <cstdint>
#include <optional>

#include "cpu/block_copy.hpp"
#include "cpu/convert.hpp"
#include "cpu/nest.hpp"

namespace ricci::cpu {

/// Where the elements of a block lie: in a caller's tensor, or in a buffer of ours.
struct Placement {
  /// The tensor's own.
  static Placement of(const Nest& nest, Role role);
  /// A buffer that holds the block without gaps, with its loops in the given order.
  static Placement dense(const PerLoop& block, const Order& order, Index element_bytes);

  bool is_buffer() const { return buffer_bytes > 0; }

  /// In bytes. 0 in a buffer means that the loop is not part of the block.
  PerLoop strides;
  Index element_bytes = 0;
  /// A multiple of a cache line.
  Index buffer_bytes = 0;

  /// In a pack, one loop may start anew after so many indices, a panel further on.
  struct Panels {
    int loop = 0;
    Index width = 0;
    Index stride = 0;
  };
  std::optional<Panels> panels = std::nullopt;
};

/// How a route writes its target, if the layouts allow it. Otherwise it goes through the cache.
enum class Stores : std::uint8_t {
  cached,
  streamed,        ///< Past the cache, through a buffer if that makes the runs long enough.
  from_registers,  ///< Past the cache in a single pass, whose block may be of any size.
};

/// The way of a block from one placement to another: up to three passes, which are a copy into a
/// buffer, a cast from that to a second one, and a copy out. Most need only a single copy.
struct Route {
  /// `block` has 1 for the loops that the tensor lacks. `pivot` is a buffer placement, of any
  /// element size, in which a cast may take place. A target with panels takes no cast.
  Route(const PerLoop& block, const Placement& from, const Placement& to, const Placement& pivot,
        const Conversion& cast, Stores stores, const CopyKernels& kernels);

  /// With all data in level 1.
  double cycles() const;
  /// What the copies move, and then the cache lines that all passes do.
  Index copied_bytes() const;
  double lines() const;
  Index temporary_bytes() const { return first_buffer_bytes + second_buffer_bytes; }

  std::optional<CopyMethod> copy_in;
  Conversion conversion;
  Index cast_count = 0;
  std::optional<CopyMethod> copy_out;
  /// What `copy_out` leaves for a last, narrower panel, and where that starts.
  std::optional<CopyMethod> copy_rest;
  Move rest_start;
  Index first_buffer_bytes = 0;
  Index second_buffer_bytes = 0;
  /// Stands in for the kernel of `copy_out`. Null for a route that does not stream.
  CopyKernel stream_kernel = nullptr;

 private:
  void fill_panels(const PerLoop& block, const Placement& from, const Placement& to,
                   const CopyKernels& kernels);
};

/// A route that is ready to run.
class Transfer {
 public:
  explicit Transfer(const Route& route);

  std::size_t footprint() const {
    return copy_in_.footprint() + copy_out_.footprint() + copy_rest_.footprint();
  }
  /// See `Route::cycles`.
  double cycles() const { return cycles_; }
  /// `temporary` holds `Route::temporary_bytes()`. Its `stream_kernel` runs only if `may_stream`.
  void run(const std::byte* from, std::byte* to, std::byte* temporary, bool may_stream) const {
    Prefetch nothing;
    run(from, to, temporary, may_stream, nothing, 0);
  }
  /// The same, with a share of the prefetches that are left spread over the copies.
  void run(const std::byte* from, std::byte* to, std::byte* temporary, bool may_stream,
           Prefetch& prefetch, double share) const;

 private:
  BlockCopy copy_in_;
  Conversion conversion_;
  Index cast_count_;
  BlockCopy copy_out_;
  BlockCopy copy_rest_;
  Move rest_start_;
  Index first_buffer_bytes_;
  CopyKernel stream_kernel_;
  Index copied_bytes_;
  double cycles_;
};

}  // namespace ricci::cpu
