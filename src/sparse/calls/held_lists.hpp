#pragma once

#include <optional>
#include <span>
#include <vector>

#include <ricci/runtime/hold.hpp>
#include <ricci/sparse/sparse_tensor.hpp>

namespace ricci::sparse {

/// A `Hold` on lists. Those that are on the host for the host cost nothing.
class HeldLists {
 public:
  HeldLists(Device device, std::span<const ArrayView> lists, const Context& context);
  /// The values come last.
  HeldLists(Device device, std::span<const ArrayView> coordinates, const ArrayView& values,
            const Context& context);

  std::span<const ArrayView> lists() const { return lists_; }
  std::span<const ArrayView> coordinates() const { return lists().first(lists_.size() - 1); }
  const ArrayView& values() const { return lists_.back(); }
  /// Whether the host could not have used them as they were.
  bool is_held() const { return hold_.has_value(); }

  /// Says that the work is done, or is in the stream.
  void finish() {
    if (hold_) hold_->finish();
  }
  SparseTensor finish(SparseTensor result) {
    finish();
    return result;
  }

 private:
  void hold(Device device, const Context& context);

  SmallVector<ArrayView, 4> lists_;
  std::vector<Operand> operands_;
  std::optional<Hold> hold_;
};

}  // namespace ricci::sparse
