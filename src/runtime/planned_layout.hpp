#pragma once

#include <string>

#include <ricci/core/operand.hpp>

#include "core/layout.hpp"

namespace ricci {

/// Which tensor of a call a message is about.
struct Role {
  enum class Kind : std::uint8_t { input, output, addend };

  Kind kind = Kind::input;
  /// Of an input, counted from 0.
  std::size_t index = 0;

  std::string name() const;
};

[[noreturn]] void refuse_sparse(Role role);

/// Throws `Error` for a sparse operand, where only dense ones are taken.
inline void check_dense(const Operand& operand, Role role) {
  if (operand.sparse != nullptr) refuse_sparse(role);
}

/// Throws `Error` unless a sparse operand's layout has the dtype and the shape of its tensor.
void check_sparse_layout(const Operand& operand, Role role);

/// Throws `Error` unless the layout describes a tensor whose size and offsets fit an `Index`.
ByteRange checked_range(const Layout& layout, Role role);

/// A layout that has been checked, in a form that is small to keep and quick to compare.
class PlannedLayout {
 public:
  /// Throws as `checked_range` does.
  PlannedLayout(const Layout& layout, bool conjugate, Role role);
  /// A sparse operand has an empty range, and may have any size.
  PlannedLayout(const Operand& operand, Role role);

  /// Ignores strides that address nothing: those of an axis of extent 1, and of an empty tensor.
  bool matches(const Layout& layout, bool conjugate = false) const {
    const std::size_t rank = axes_.size();
    if (layout.dtype != dtype_ || conjugate != conjugate_ || layout.extents.size() != rank ||
        layout.byte_strides.size() != rank) {
      return false;
    }
    const Index* extent = layout.extents.data();
    const Index* stride = layout.byte_strides.data();
    for (const Axis& axis : axes_) {
      if (*extent++ != axis.extent) return false;
      if (*stride++ != axis.stride && axis.extent != 1 && !range_.empty()) return false;
    }
    return true;
  }

  bool matches(const Operand& operand) const {
    return matches(operand.layout, operand.conjugate) && sparse_ == (operand.sparse != nullptr);
  }

  Layout layout() const;
  /// A dense one with this layout.
  Operand operand(const void* data = nullptr, const Residence& residence = {}) const {
    return {data, layout(), conjugate_, nullptr, residence};
  }
  bool is_sparse() const { return sparse_; }
  bool conjugate() const { return conjugate_; }
  ByteRange range() const { return range_; }
  std::size_t footprint() const { return sizeof(*this) + (axes_.size() * sizeof(Axis)); }

 private:
  struct Axis {
    Index extent;
    Index stride;
  };

  void copy_axes(const Layout& layout);

  DType dtype_;
  bool conjugate_;
  bool sparse_ = false;
  ByteRange range_;
  SmallVector<Axis, 4> axes_;
};

/// As messages show it: `float64, shape (2, 3), byte strides (24, 8)`.
std::string describe(const Layout& layout, bool conjugate, bool sparse = false);

}  // namespace ricci
