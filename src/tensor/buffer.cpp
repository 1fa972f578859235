#include <ricci/tensor/buffer.hpp>

#include <cstring>
#include <utility>

namespace ricci::detail {

Buffer::Buffer(std::size_t bytes, Allocator* allocator)
    : data_(nullptr),
      bytes_(bytes),
      allocator_(allocator != nullptr ? allocator : &default_allocator()) {
  if (bytes > 0) data_ = allocator_->allocate(bytes);
}

Buffer::Buffer(DType dtype, std::span<const Index> extents, Allocator* allocator)
    : Buffer(static_cast<std::size_t>(contiguous_bytes(dtype, extents)), allocator) {}

Buffer::Buffer(const Buffer& other) : Buffer(other.bytes_, nullptr) {
  if (bytes_ > 0) std::memcpy(data_, other.data_, bytes_);
}

Buffer::Buffer(Buffer&& other) noexcept
    : data_(std::exchange(other.data_, nullptr)),
      bytes_(std::exchange(other.bytes_, 0)),
      allocator_(other.allocator_) {}

Buffer& Buffer::operator=(const Buffer& other) {
  if (this == &other) return *this;
  if (bytes_ != other.bytes_) *this = Buffer(other.bytes_, nullptr);
  if (bytes_ > 0) std::memcpy(data_, other.data_, bytes_);
  return *this;
}

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  Buffer taken(std::move(other));
  std::swap(data_, taken.data_);
  std::swap(bytes_, taken.bytes_);
  std::swap(allocator_, taken.allocator_);
  return *this;
}

Buffer::~Buffer() {
  if (data_ != nullptr) allocator_->deallocate(data_, bytes_);
}

void Buffer::fill_with_zeros() {
  if (bytes_ > 0) std::memset(data_, 0, bytes_);
}

}  // namespace ricci::detail
