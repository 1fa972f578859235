#pragma once

#include <cstddef>
#include <span>

#include <ricci/core/context.hpp>
#include <ricci/core/dtype.hpp>
#include <ricci/core/operand.hpp>

namespace ricci {

/// Asks a constructor to leave the elements unwritten.
struct Uninitialized {
  explicit Uninitialized() = default;
};
inline constexpr Uninitialized uninitialized;

namespace detail {

/// A heap block with value semantics. It is null when it is empty or has been moved from.
class Buffer {
 public:
  /// Unwritten room for a contiguous tensor. A null `allocator` means the default one, which copies
  /// always use. Throws `Error` if the size overflows, and `std::bad_alloc`.
  Buffer(DType dtype, std::span<const Index> extents, Allocator* allocator);
  Buffer(const Buffer& other);
  Buffer(Buffer&& other) noexcept;
  /// Keeps its block if the sizes are equal.
  Buffer& operator=(const Buffer& other);
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer();

  void* data() const { return data_; }
  void fill_with_zeros();

 private:
  Buffer(std::size_t bytes, Allocator* allocator);

  void* data_;
  std::size_t bytes_;
  Allocator* allocator_;
};

}  // namespace detail
}  // namespace ricci
