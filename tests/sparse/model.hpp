#pragma once

// The oracle: a tensor as a map from indices to small whole numbers, which every dtype holds and
// sums exactly.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <complex>
#include <map>
#include <vector>

#include <ricci/core/error.hpp>
#include <ricci/sparse/algebra.hpp>
#include <ricci/sparse/assembly.hpp>
#include <ricci/sparse/wrap.hpp>

#include "support/elements.hpp"
#include "support/executors.hpp"
#include "support/random.hpp"
#include "support/refusal.hpp"
#include "support/seeds.hpp"

namespace ricci::test {

using Number = std::complex<double>;
using Shape = std::vector<Index>;

inline constexpr Index immense = 1'000'000'000'000;

struct Model {
  Shape extents;
  std::map<Shape, Number> entries;
};

/// Reads the raw arrays, and fails the test unless they are sorted and distinct.
inline Model model_of(const SparseTensor& tensor) {
  Model model{{tensor.extents().begin(), tensor.extents().end()}, {}};
  const sparse::ArrayView values = tensor.values();
  std::vector<sparse::ArrayView> lists;
  Shape outer;
  if (tensor.format() == Format::coo) {
    lists.resize(tensor.rank());
    for (std::size_t axis = 0; axis < lists.size(); ++axis) lists[axis] = tensor.coordinates(axis);
  } else {
    const sparse::ArrayView offsets = tensor.offsets();
    EXPECT_EQ(offsets[0], 0);
    for (Index row = 0; row + 1 < offsets.size; ++row) {
      if (offsets[row] > offsets[row + 1]) ADD_FAILURE() << "the offsets fall at " << row;
      outer.resize(static_cast<std::size_t>(offsets[row + 1]), row);
    }
    if (std::ssize(outer) != values.size) throw std::logic_error("wrong last offset");
    lists = {outer, tensor.indices()};
  }
  Shape previous;
  for (Index entry = 0; entry < values.size; ++entry) {
    Shape element(lists.size());
    for (std::size_t axis = 0; axis < lists.size(); ++axis) element[axis] = lists[axis][entry];
    if (entry > 0 && !(previous < element)) throw std::logic_error("the entries are out of order");
    previous = element;
    if (tensor.format() == Format::csc) std::swap(element[0], element[1]);
    model.entries[element] = read_number(values.data, values.dtype, entry * values.byte_stride);
  }
  return model;
}

inline void expect_holds(const SparseTensor& tensor, const Model& expected) {
  const Model found = model_of(tensor);
  EXPECT_EQ(found.extents, expected.extents);
  EXPECT_EQ(found.entries, expected.entries);
}

inline Model product_of(const Model& a, const Model& b) {
  Model product{{a.extents[0], b.extents[1]}, {}};
  for (const auto& [left, factor] : a.entries) {
    auto entry = b.entries.lower_bound({left[1], 0});
    for (; entry != b.entries.end() && entry->first[0] == left[1]; ++entry) {
      product.entries[{left[0], entry->first[1]}] += factor * entry->second;
    }
  }
  return product;
}

inline Model transpose_of(const Model& a) {
  Model turned{{a.extents[1], a.extents[0]}, {}};
  for (const auto& [element, value] : a.entries) turned.entries[{element[1], element[0]}] = value;
  return turned;
}

struct Triplets {
  std::vector<sparse::ArrayView> coordinates() const { return {lists.begin(), lists.end()}; }

  std::vector<Shape> lists;
  std::vector<Number> values;
  Model sum;
};

/// A dense tensor with any strides, maybe unaligned, whose gaps hold a byte that must stay.
struct Dense {
  static constexpr char filler = 0x7f;

  Index offset(const Shape& element) const {
    Index bytes = origin;
    for (std::size_t i = 0; i < element.size(); ++i) bytes += element[i] * layout.byte_strides[i];
    return bytes;
  }
  Number at(const Shape& element) const {
    return read_number(bytes.data(), layout.dtype, offset(element));
  }
  Operand operand() const { return {bytes.data() + origin, layout}; }
  Output output() { return {bytes.data() + origin, layout}; }

  std::vector<char> bytes;
  Index origin = 0;
  Layout layout;
};

template <class Body>
void for_each_element(const Shape& extents, const Body& body) {
  if (std::ranges::count(extents, 0) > 0) return;
  Shape element(extents.size());
  for (std::size_t axis = 1; axis > 0;) {
    body(element);
    for (axis = element.size(); axis > 0 && ++element[axis - 1] == extents[axis - 1]; --axis) {
      element[axis - 1] = 0;
    }
  }
}

/// Seeded choices of everything that a result must not depend on.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed) {}

  Index below(Index bound) { return random_.between(0, bound - 1); }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return random_.pick(choices);
  }

  DType dtype() {
    using enum DType;
    return among({float32, float64, float64, complex64, complex128, int64});
  }

  Number number(DType type) {
    const auto part = [&] { return static_cast<double>(below(7) - 3); };
    return {part(), kind_of(type) == Kind::complex ? part() : 0};
  }

  Format format(const Shape& extents) {
    const Format chosen = extents.size() == 2
                              ? among({Format::csr, Format::csr, Format::csc, Format::coo})
                              : Format::coo;
    return chosen == Format::coo || extents[chosen == Format::csr ? 0 : 1] > 100'000 ? Format::coo
                                                                                     : chosen;
  }

  /// Small caches make small operands take the threaded paths, in many pieces.
  Options options() {
    Options chosen;
    chosen.context.threads = among({1, 2, 3, 7});
    chosen.context.executor = among<Executor*>({nullptr, &reverse_executor, &first_only_executor});
    chosen.tuning.cache_bytes = among<std::uint32_t>({0, 256, 4096, 65536});
    const std::vector<Isa>& isas = cpu_info().isas;
    chosen.tuning.isa = isas.data()[below(std::ssize(isas))];
    return chosen;
  }

  /// With duplicates, some long rows, and few enough distinct indices that tensors meet.
  Triplets triplets(const Shape& extents, Index count, DType type) {
    Triplets made{std::vector<Shape>(extents.size()), {}, {extents, {}}};
    if (std::ranges::count(extents, 0) > 0) return made;
    const bool skewed = below(2) == 0;
    made.values.resize(static_cast<std::size_t>(count));
    for (Number& value : made.values) {
      Shape element(extents.size());
      for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        const Index extent = extents[axis];
        const Index index =
            extent > 1'000'000 ? extent - 1 - (below(23) * (extent / 23)) : below(extent);
        element[axis] = skewed && below(3) == 0 ? extent / 2 : index;
        made.lists[axis].push_back(element[axis]);
      }
      made.sum.entries[element] += value = number(type);
    }
    return made;
  }

  SparseTensor tensor(const Triplets& from, DType type) {
    const SparseTensor made =
        sparse::from_triplets(from.coordinates(), from.values, from.sum.extents,
                              {.dtype = type, .format = format(from.sum.extents)});
    return below(4) == 0 ? sparse::with_index_dtype(made, DType::int64) : made;
  }

  SparseTensor tensor(const Shape& extents, Index count) {
    const DType type = dtype();
    return tensor(triplets(extents, count, type), type);
  }

  Dense dense(const Shape& extents, DType type) {
    Dense made{{}, 0, {type, AxisValues(extents), AxisValues(extents.size())}};
    const bool plain = below(2) == 0;
    const bool reversed = !plain && below(2) == 0;
    Index size = size_of(type) * (plain ? 1 : 1 + below(2));
    for (std::size_t i = 0; i < extents.size(); ++i) {
      const std::size_t axis = reversed ? i : extents.size() - 1 - i;
      const bool backwards = !plain && below(4) == 0;
      made.layout.byte_strides[axis] = backwards ? -size : size;
      made.origin += backwards ? size * std::max<Index>(extents[axis] - 1, 0) : 0;
      size *= std::max<Index>(extents[axis], 1);
    }
    const Index shift = plain ? size_of(type) * below(16) : below(2);
    made.origin += shift;
    made.bytes.assign(static_cast<std::size_t>(size + shift), Dense::filler);
    for_each_element(extents, [&](const Shape& element) {
      write_number(made.bytes.data(), type, made.offset(element), number(type));
    });
    return made;
  }

  Shape extents(Index rank, bool may_be_immense) {
    Shape chosen(static_cast<std::size_t>(rank));
    for (Index& extent : chosen) {
      extent = may_be_immense && below(4) == 0 ? among<Index>({immense, Index{1} << 31, INT64_MAX})
               : below(25) == 0                ? 0
                                               : 1 + below(rank > 2 ? 6 : among({5, 40}));
    }
    return chosen;
  }

 private:
  Random random_;
};

/// Calls `body(dice)` for each of some seeds, up to the first that fails.
template <class Body>
void for_seeds(int count, const Body& body) {
  try_seeds(count, [&](std::uint64_t seed) {
    Dice dice(seed);
    body(dice);
  });
}

using testing::HasSubstr;

}  // namespace ricci::test
