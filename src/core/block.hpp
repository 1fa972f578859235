#pragma once

#include <cstddef>

#include <ricci/core/context.hpp>

namespace ricci {

/// A block that is borrowed from a context's allocator for one scope.
class Block {
 public:
  Block(const Context& context, std::size_t bytes)
      : allocator_(context.allocator != nullptr ? *context.allocator : default_allocator()),
        bytes_(bytes),
        data_(allocator_.allocate(bytes)) {}
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() { allocator_.deallocate(data_, bytes_); }

  std::byte* data() const { return static_cast<std::byte*>(data_); }

 private:
  Allocator& allocator_;
  std::size_t bytes_;
  void* data_;
};

}  // namespace ricci
