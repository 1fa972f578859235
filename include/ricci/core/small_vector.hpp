#pragma once

#include <cstddef>
#include <initializer_list>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

namespace ricci {
namespace detail {

/// An array whose elements are constructed one by one. In a plain array of aggregates GCC first
/// fills each with zeros, which for a few operands takes longer than a tiny product.
template <class T, std::size_t Size>
union UnfilledArray {
  UnfilledArray() {
    for (T& element : elements) ::new (static_cast<void*>(&element)) T;
  }
  UnfilledArray(const UnfilledArray&) = delete;
  UnfilledArray& operator=(const UnfilledArray&) = delete;
  ~UnfilledArray() {
    for (T& element : elements) element.~T();
  }

  operator T*() { return elements; }
  operator const T*() const { return elements; }

  T elements[Size];
};

/// Elements from this size on are mostly spare room, as a `Layout` is.
inline constexpr std::size_t least_unfilled_bytes = 1024;

}  // namespace detail

/// A vector that holds up to `Inline` elements in place and any number on the heap. It works in
/// constant expressions, unless an element takes a kibibyte or more.
template <class T, std::size_t Inline = 8>
class SmallVector {
 public:
  using value_type = T;

  constexpr SmallVector() {
    // A constant may not hold indeterminate values; at run time the spare room stays untouched.
    if (std::is_constant_evaluated()) {
      for (std::size_t i = 0; i < Inline; ++i) inline_[i] = T{};
    }
  }
  constexpr explicit SmallVector(std::size_t count, const T& value = T{}) : SmallVector() {
    resize(count, value);
  }
  constexpr SmallVector(std::initializer_list<T> values) : SmallVector() {
    assign(values.begin(), values.end());
  }
  constexpr explicit SmallVector(std::span<const T> values) : SmallVector() {
    assign(values.begin(), values.end());
  }
  constexpr SmallVector(const SmallVector& other) : SmallVector() {
    assign(other.begin(), other.end());
  }
  constexpr SmallVector(SmallVector&& other) noexcept : SmallVector() { take(other); }
  constexpr SmallVector& operator=(const SmallVector& other) {
    if (this != &other) assign(other.begin(), other.end());
    return *this;
  }
  constexpr SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) take(other);
    return *this;
  }
  constexpr ~SmallVector() { delete[] heap_; }

  constexpr std::size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr T* data() { return capacity_ > Inline ? heap_ : inline_; }
  constexpr const T* data() const { return capacity_ > Inline ? heap_ : inline_; }
  constexpr T* begin() { return data(); }
  constexpr T* end() { return data() + size_; }
  constexpr const T* begin() const { return data(); }
  constexpr const T* end() const { return data() + size_; }
  constexpr T& operator[](std::size_t i) { return data()[i]; }
  constexpr const T& operator[](std::size_t i) const { return data()[i]; }
  constexpr T& front() { return data()[0]; }
  constexpr const T& front() const { return data()[0]; }
  constexpr T& back() { return data()[size_ - 1]; }
  constexpr const T& back() const { return data()[size_ - 1]; }

  constexpr void clear() { size_ = 0; }
  constexpr void pop_back() { --size_; }
  constexpr void push_back(T value) {
    if (size_ == capacity_) reserve(2 * capacity_);
    data()[size_++] = std::move(value);
  }
  constexpr void resize(std::size_t count, const T& value = T{}) {
    reserve(count);
    for (std::size_t i = size_; i < count; ++i) data()[i] = value;
    size_ = count;
  }
  template <class Iterator>
  constexpr void assign(Iterator first, Iterator last) {
    size_ = 0;
    reserve(static_cast<std::size_t>(last - first));
    T* target = data();
    size_ = static_cast<std::size_t>(last - first);
    for (; first != last; ++first) *target++ = *first;
  }
  constexpr void reserve(std::size_t count) {
    if (count <= capacity_) return;
    T* larger = new T[count];
    for (std::size_t i = 0; i < size_; ++i) larger[i] = std::move(data()[i]);
    delete[] heap_;
    heap_ = larger;
    capacity_ = count;
  }

  friend constexpr bool operator==(const SmallVector& left, const SmallVector& right) {
    if (left.size_ != right.size_) return false;
    for (std::size_t i = 0; i < left.size_; ++i) {
      if (!(left[i] == right[i])) return false;
    }
    return true;
  }

 private:
  constexpr void take(SmallVector& other) {
    delete[] heap_;
    heap_ = std::exchange(other.heap_, nullptr);
    capacity_ = std::exchange(other.capacity_, Inline);
    size_ = std::exchange(other.size_, 0);
    if (capacity_ > Inline) return;
    for (std::size_t i = 0; i < size_; ++i) inline_[i] = std::move(other.inline_[i]);
  }

  T* heap_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = Inline;
  std::conditional_t<(sizeof(T) < detail::least_unfilled_bytes), T[Inline],
                     detail::UnfilledArray<T, Inline>>
      inline_;
};

}  // namespace ricci
