#include "pool.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <memory>
#include <new>
#include <tuple>

#include <ricci/core/context.hpp>

namespace ricci::python {
namespace {

// NumPy does not tell `realloc` the old size, so each block records its own in a leading cache
// line.
constexpr std::size_t header_bytes = Allocator::alignment;

std::size_t* header_of(void* data) {
  return reinterpret_cast<std::size_t*>(static_cast<std::byte*>(data) - header_bytes);
}

void* allocate(void* /*state*/, std::size_t bytes) noexcept {
  if (bytes > std::numeric_limits<std::size_t>::max() - header_bytes) return nullptr;
  try {
    void* block = default_allocator().allocate(header_bytes + bytes);
    new (block) std::size_t(bytes);
    return static_cast<std::byte*>(block) + header_bytes;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void release(void* data) noexcept {
  if (data == nullptr) return;
  default_allocator().deallocate(header_of(data), header_bytes + *header_of(data));
}

void* allocate_zeroed(void* state, std::size_t count, std::size_t size) noexcept {
  if (size != 0 && count > std::numeric_limits<std::size_t>::max() / size) return nullptr;
  void* data = allocate(state, count * size);
  return data == nullptr ? nullptr : std::memset(data, 0, count * size);
}

void* reallocate(void* state, void* old, std::size_t bytes) noexcept {
  void* data = allocate(state, bytes);
  if (data != nullptr && old != nullptr) {
    std::memcpy(data, old, std::min(bytes, *header_of(old)));
    release(old);
  }
  return data;
}

/// Ricci's allocator as a NumPy memory handler, so that a result owns its data like any array.
PyObject* pool_handler() {
  static PyDataMem_Handler handler = {
      .name = "ricci",
      .version = 1,
      .allocator = {.ctx = nullptr,
                    .malloc = allocate,
                    .calloc = allocate_zeroed,
                    .realloc = reallocate,
                    .free = [](void*, void* data, std::size_t) { release(data); }}};
  static PyObject* const capsule =
      checked(PyCapsule_New(&handler, "mem_handler", nullptr)).release().ptr();
  return capsule;
}

}  // namespace

PoolScope::PoolScope() : previous_(checked(PyDataMem_SetHandler(pool_handler()))) {}

PoolScope::~PoolScope() { Py_XDECREF(PyDataMem_SetHandler(previous_.ptr())); }

nb::capsule pooled_block(std::size_t bytes) {
  std::unique_ptr<void, decltype(&release)> block(allocate(nullptr, bytes), release);
  if (!block) throw std::bad_alloc();
  nb::capsule owner(block.get(), release);
  std::ignore = block.release();
  return owner;
}

}  // namespace ricci::python
