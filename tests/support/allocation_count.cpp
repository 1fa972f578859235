#include "allocation_count.hpp"

#include <atomic>
#include <cstdlib>
#include <new>

namespace {

std::atomic<std::size_t> count = 0;
std::atomic<std::size_t> total_bytes = 0;

void* try_take(std::size_t bytes, std::align_val_t alignment = {}) noexcept {
  count.fetch_add(1, std::memory_order_relaxed);
  total_bytes.fetch_add(bytes, std::memory_order_relaxed);
  const auto boundary = static_cast<std::size_t>(alignment);
  if (boundary <= alignof(std::max_align_t)) return std::malloc(bytes);
  void* block = nullptr;
  return posix_memalign(&block, boundary, bytes) == 0 ? block : nullptr;
}

void* take(std::size_t bytes, std::align_val_t alignment = {}) {
  void* block = try_take(bytes, alignment);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

}  // namespace

std::size_t ricci::test::allocation_count() { return count.load(std::memory_order_relaxed); }
std::size_t ricci::test::allocated_bytes() { return total_bytes.load(std::memory_order_relaxed); }

// Every form is replaced, because a sanitizer's own forms do not forward to the plain ones. It
// still sees each block, through malloc.
using std::align_val_t;
using std::nothrow_t;
using std::size_t;

void* operator new(size_t n) { return take(n); }
void* operator new[](size_t n) { return take(n); }
void* operator new(size_t n, align_val_t a) { return take(n, a); }
void* operator new[](size_t n, align_val_t a) { return take(n, a); }
void* operator new(size_t n, const nothrow_t&) noexcept { return try_take(n); }
void* operator new[](size_t n, const nothrow_t&) noexcept { return try_take(n); }
void* operator new(size_t n, align_val_t a, const nothrow_t&) noexcept { return try_take(n, a); }
void* operator new[](size_t n, align_val_t a, const nothrow_t&) noexcept { return try_take(n, a); }

void operator delete(void* p) noexcept { std::free(p); }
void operator delete[](void* p) noexcept { std::free(p); }
void operator delete(void* p, size_t) noexcept { std::free(p); }
void operator delete[](void* p, size_t) noexcept { std::free(p); }
void operator delete(void* p, align_val_t) noexcept { std::free(p); }
void operator delete[](void* p, align_val_t) noexcept { std::free(p); }
void operator delete(void* p, size_t, align_val_t) noexcept { std::free(p); }
void operator delete[](void* p, size_t, align_val_t) noexcept { std::free(p); }
void operator delete(void* p, const nothrow_t&) noexcept { std::free(p); }
void operator delete[](void* p, const nothrow_t&) noexcept { std::free(p); }
void operator delete(void* p, align_val_t, const nothrow_t&) noexcept { std::free(p); }
void operator delete[](void* p, align_val_t, const nothrow_t&) noexcept { std::free(p); }
