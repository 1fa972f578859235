#pragma once

// What happens to a block of one shape, as a few passes between buffers. Each stage returns where
// its result lies: in the buffer `to`, or where it lay before if there was nothing to do.

#include <optional>

#include "cpu/kernels/map_kernels.hpp"
#include "cpu/machine.hpp"
#include "cpu/map/map_nest.hpp"
#include "cpu/transfer.hpp"

namespace ricci::cpu {

/// A tensor's own placement, or that of a buffer if the block lies in it as it would in one.
Placement placement_of(const MapTensor& tensor, const PerLoop& block, const Order& order);

/// A factor in the dtype of the lanes.
struct Factor {
  Factor() = default;
  Factor(const Scalar& value, DType lane);

  std::array<std::byte, 16> bytes{};
  /// It is then skipped: a complex product would turn an infinity into NaN.
  bool is_one = true;
};

/// Memory that a stage may use while it runs.
struct Spare {
  std::array<std::byte*, 2> buffers;
  /// For a `Transfer`.
  std::byte* temporary;
};

/// Brings a block of a tensor into the lanes' dtype and a given order, as `scale * unary(x)`.
class Reader {
 public:
  Reader(const MapTensor& tensor, const PerLoop& shape, const Order& order, DType lane,
         const Machine& machine);

  Index temporary_bytes() const { return temporary_bytes_; }
  std::size_t footprint() const { return sizeof(*this) + (load_ ? load_->footprint() : 0); }
  Source run(Source from, const Factor& scale, std::byte* to, const Spare& spare) const;

 private:
  /// Along the innermost loops that the tensor lacks, elements are copied only at the end.
  Index count_;
  Index copies_ = 1;
  std::optional<Transfer> load_;
  Index temporary_bytes_ = 0;
  UnaryKernel unary_;
  /// For a unary that gives real numbers where the lanes are complex.
  std::optional<Conversion> to_complex_;
  ScaleKernel multiply_;
  SpreadKernel spread_;
};

/// Reduces a block along its summed loops, the outermost first, so that vectors have long rows.
class Folder {
 public:
  Folder(const MapNest& nest, const PerLoop& shape, const Machine& machine);

  bool is_idle() const { return folds_.empty(); }
  /// `from` is not in the first spare buffer.
  Source run(Source from, std::byte* to, const Spare& spare) const;

 private:
  FoldKernel kernel_;
  SmallVector<Fold, 4> folds_;
};

/// Takes a block of results to the output, as `D = result + beta * C`.
class Writer {
 public:
  Writer(const MapNest& nest, const PerLoop& shape, bool streams, const Machine& machine);

  Index temporary_bytes() const { return temporary_bytes_; }
  std::size_t footprint() const {
    return store_->footprint() + addend_.footprint() + (repeat_ ? repeat_->footprint() : 0);
  }
  /// Whether the result may be computed right in D, if beta is 0.
  bool is_in_place() const { return is_plain_ && !repeat_ && !streams_; }
  /// `c` is null if beta is 0. It uses both `buffers`, besides the spare ones.
  void run(Source result, Source c, const Factor& beta, std::byte* d,
           std::array<std::byte*, 2> buffers, const Spare& spare) const;

 private:
  Index count_;
  Reader addend_;
  JoinKernel add_;
  std::optional<Transfer> repeat_;
  std::optional<Transfer> store_;
  Index temporary_bytes_ = 0;
  /// D holds the block as a buffer would.
  bool is_plain_;
  bool streams_;
};

}  // namespace ricci::cpu
