#include "array.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <system_error>
#include <type_traits>

namespace ricci::test {
namespace {

std::size_t page_bytes() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

template <class T>
Value widen(T element) {
  if constexpr (std::is_integral_v<T>) {
    return {static_cast<double>(element),
            static_cast<std::uint64_t>(static_cast<std::int64_t>(element))};
  } else if constexpr (kind_of(dtype_of<T>) == Kind::complex) {
    return value_of({element.real(), element.imag()});
  } else {
    return value_of(static_cast<double>(element));
  }
}

/// Rounds to the precision of a half, ties to even. A cast through float would round twice.
template <class Half>
float round_to(double number) {
  if (!std::isfinite(number) || number == 0) return static_cast<float>(number);
  constexpr bool brain = std::is_same_v<Half, bfloat16>;
  const int last_place = std::max(std::ilogb(number), brain ? -126 : -14) - (brain ? 7 : 10);
  return static_cast<float>(
      std::ldexp(std::nearbyint(std::ldexp(number, -last_place)), last_place));
}

template <class T>
T narrow(const Value& value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value.number != 0.0;
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(value.bits);
  } else if constexpr (kind_of(dtype_of<T>) == Kind::complex) {
    return T(value.number);
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value.number.real());
  } else {
    return round_to<T>(value.number.real());
  }
}

}  // namespace

Value value_of(std::complex<double> number) {
  const bool fits = std::abs(number.real()) < 0x1p63;
  return {number, fits ? static_cast<std::uint64_t>(static_cast<std::int64_t>(number.real())) : 0};
}

Value cast(Value value, DType dtype) {
  return visit(dtype, [&]<class T>(std::type_identity<T>) { return widen(narrow<T>(value)); });
}

Pages::Pages(std::size_t bytes) {
  const std::size_t page = page_bytes();
  const std::size_t size = (bytes + page - 1) / page * page;
  void* mapping = mmap(nullptr, size + (2 * page), PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
#ifdef MADV_NOHUGEPAGE
  // Huge pages would make the whole of a thinly used mapping resident.
  madvise(mapping, size + (2 * page), MADV_NOHUGEPAGE);
#endif
  bytes_ = {static_cast<std::byte*>(mapping) + page, size};
  set_writable(true);
}

Pages::~Pages() { munmap(bytes_.data() - page_bytes(), bytes_.size() + (2 * page_bytes())); }

void Pages::set_writable(bool writable) const {
  if (bytes_.empty()) return;  // qemu-user refuses an empty range.
  if (mprotect(bytes_.data(), bytes_.size(), writable ? PROT_READ | PROT_WRITE : PROT_READ) != 0) {
    throw std::system_error(errno, std::generic_category(), "mprotect");
  }
}

Index count_of(std::span<const Index> extents) {
  Index count = 1;
  for (const Index extent : extents) count *= extent;
  return count;
}

Reach reach_of(const Layout& layout) {
  if (count_of(layout.extents) == 0) return {};
  Reach reach{.low = 0, .high = size_of(layout.dtype)};
  for (std::size_t axis = 0; axis < layout.extents.size(); ++axis) {
    const Index length = (layout.extents[axis] - 1) * layout.byte_strides[axis];
    (length < 0 ? reach.low : reach.high) += length;
  }
  return reach;
}

Layout row_major(DType dtype, const AxisValues& extents) {
  AxisValues strides(extents.size(), 1);
  for (std::size_t axis = extents.size(); axis-- > 1;) {
    strides[axis - 1] = strides[axis] * std::max<Index>(extents[axis], 1);
  }
  return strided(dtype, extents, strides);
}

Layout strided(DType dtype, const AxisValues& extents, const AxisValues& strides) {
  Layout layout{dtype, extents, strides};
  for (Index& stride : layout.byte_strides) stride *= size_of(dtype);
  return layout;
}

Array reserve(const Layout& layout, Placement placement) {
  const auto [low, high] = reach_of(layout);
  auto pages = std::make_shared<Pages>(static_cast<std::size_t>(high - low + placement.margin));
  const std::span<std::byte> bytes = pages->bytes();
  std::byte* data = placement.at_start ? bytes.data() + placement.margin - low
                                       : bytes.data() + bytes.size() - placement.margin - high;
  return {layout, std::move(pages), data};
}

Array allocate(const Layout& layout, Placement placement) {
  Array array = reserve(layout, placement);
  std::ranges::fill(array.pages->bytes(), nan_byte);
  return array;
}

Array allocate_output(const Layout& layout, Placement placement) {
  Array array = reserve(layout, placement);
  std::ranges::fill(array.pages->bytes(), std::byte{0xA5});
  fill_elements(array, nan_byte);
  return array;
}

std::vector<std::byte*> addresses(const Array& array) {
  std::vector<std::byte*> all(static_cast<std::size_t>(count_of(array.layout.extents)), array.data);
  if (all.empty()) return all;
  std::size_t done = 1;
  for (std::size_t axis = array.layout.extents.size(); axis-- > 0;) {
    const std::size_t end = done * static_cast<std::size_t>(array.layout.extents[axis]);
    const Index stride = array.layout.byte_strides[axis];
    for (std::size_t i = done; i < end; ++i) all[i] = all[i - done] + stride;
    done = end;
  }
  return all;
}

std::vector<Value> read(const Array& array) {
  const std::vector<std::byte*> sources = addresses(array);
  std::vector<Value> values(sources.size());
  visit(array.layout.dtype, [&]<class T>(std::type_identity<T>) {
    for (std::size_t i = 0; i < sources.size(); ++i) {
      // A bool is read as a byte, so that one which is neither 0 nor 1 shows.
      std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T> element{};
      std::memcpy(static_cast<void*>(&element), sources[i], sizeof element);
      values[i] = widen(element);
    }
  });
  return values;
}

std::vector<std::byte> read_bytes(const Array& array) {
  std::vector<std::byte> bytes;
  for (std::byte* source : addresses(array)) {
    bytes.insert(bytes.end(), source, source + size_of(array.layout.dtype));
  }
  return bytes;
}

void write(const Array& array, std::span<const Value> values) {
  const std::vector<std::byte*> targets = addresses(array);
  if (values.size() != targets.size()) throw std::invalid_argument("not one value per element");
  visit(array.layout.dtype, [&]<class T>(std::type_identity<T>) {
    for (std::size_t i = 0; i < targets.size(); ++i) {
      const T element = narrow<T>(values[i]);
      std::memcpy(targets[i], &element, sizeof element);
    }
  });
}

void fill_elements(const Array& array, std::byte byte) {
  const Index size = size_of(array.layout.dtype);
  for (std::byte* target : addresses(array)) std::fill_n(target, size, byte);
}

std::string surroundings_of(Array array) {
  const std::span<std::byte> pages = array.pages->bytes();
  std::string copy(reinterpret_cast<const char*>(pages.data()), pages.size());
  array.data = reinterpret_cast<std::byte*>(copy.data()) + (array.data - pages.data());
  fill_elements(array, nan_byte);
  return copy;
}

Contents::Contents(const Array& array)
    : pages_(array.pages),
      bytes_(reinterpret_cast<const char*>(pages_->bytes().data()), pages_->bytes().size()) {}

bool Contents::still_there() const {
  return std::memcmp(pages_->bytes().data(), bytes_.data(), bytes_.size()) == 0;
}

void Contents::restore() const {
  std::memcpy(pages_->bytes().data(), bytes_.data(), bytes_.size());
}

}  // namespace ricci::test
