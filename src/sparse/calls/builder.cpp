#include <fmt/format.h>

#include <array>
#include <cstring>
#include <ostream>
#include <thread>

#include <ricci/sparse/assembly.hpp>

#include "core/layout.hpp"
#include "sparse/calls/call.hpp"
#include "sparse/calls/listing.hpp"
#include "sparse/tuples.hpp"

namespace ricci::sparse {

/// One thread's triplets, each as its indices and then the words of its value.
struct BuilderLane {
  std::thread::id thread;
  BuilderLane* next = nullptr;
  // Other threads read the members above as they look for their own lanes.
  alignas(Allocator::alignment) Array<Index> words;
  Index size = 0;
  Index capacity = 0;
};

namespace {

/// Triplets that a lane has room for at first: without a hint, and whatever the hint.
constexpr Index least_lane_capacity = 256;
constexpr Index most_hinted_capacity = Index{1} << 22;

/// The lanes that this thread used last, for so many builders that are filled by turns.
struct RecentLane {
  std::uint64_t builder = 0;
  BuilderLane* lane = nullptr;
};
constinit thread_local std::array<RecentLane, 8> recent_lanes = {};
constinit std::atomic<std::uint64_t> builders_made = 0;

}  // namespace

/// The lanes form a list that only grows, so no lock is needed.
class Builder::State {
 public:
  State(DType type, const Indices& shape, Index capacity)
      : dtype(stored_dtype(type)),
        extents(shape),
        rank(std::ssize(shape)),
        stride(rank + (dtype == DType::complex128 ? 2 : 1)),
        first_capacity_(
            std::clamp(capacity / num_threads(), least_lane_capacity, most_hinted_capacity)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    for (BuilderLane* lane = lanes; lane != nullptr;) delete std::exchange(lane, lane->next);
  }

  /// Unwritten room for so many more triplets of this thread.
  Index* append(Index count) {
    RecentLane& recent = recent_lanes[id_ % recent_lanes.size()];
    if (recent.builder != id_) recent = {id_, find_lane()};
    BuilderLane& lane = *recent.lane;
    if (count > lane.capacity - lane.size) grow(lane, count);
    lane.size += count;
    return lane.words.get() + ((lane.size - count) * stride);
  }

  void add(std::span<const Index> element, const Scalar& value) {
    on_behalf_of("Builder", [&] {
      check_element(extents, element);
      if (!value.fits(dtype)) check_fits(value, dtype, "the value");
    });
    Index* words = append(1);
    for (const Index index : element) *words++ = index;
    visit_value(dtype, [&]<class T>(std::type_identity<T>) {
      cpu::write(byte_at(words, 0), value.as<T>());
    });
  }

  void check_holds(DType given) const {
    if (kind_of(given) <= kind_of(dtype)) return;
    throw DTypeError(fmt::format("{} cannot hold values of {}", name_of(dtype), name_of(given)));
  }

  Index size() const {
    Index total = 0;
    for (const BuilderLane* lane = lanes; lane != nullptr; lane = lane->next) total += lane->size;
    return total;
  }

  /// Plain lists of the indices on each axis, and then of the values.
  struct Lists {
    SmallVector<Storage> storage;
    SmallVector<ArrayView> coordinates;
    ArrayView values;
  };

  Lists collect(Job& job) const {
    const Index total = size();
    const DType index_dtype = must_be_wide(extents, 0, job) ? DType::int64 : DType::int32;
    Lists lists;
    for (Index field = 0; field <= rank; ++field) {
      const DType from = field < rank ? DType::int64 : dtype;
      const DType to = field < rank ? index_dtype : dtype;
      lists.storage.push_back(job.allocate(total, size_of(to)));
      auto* target = static_cast<std::byte*>(lists.storage.back().get());
      lists.values = {target, to, total};
      if (field < rank) lists.coordinates.push_back(lists.values);
      for (const BuilderLane* lane = lanes; lane != nullptr; lane = lane->next) {
        if (lane->size == 0) continue;
        copy_matrix({lane->words.get() + field, from, byte_stride(), 0},
                    {target, to, size_of(to), 0}, lane->size, 1, false, job);
        target += lane->size * size_of(to);
      }
    }
    return lists;
  }

  Index byte_stride() const { return stride * Index{sizeof(Index)}; }

  const DType dtype;
  const Indices extents;
  const Index rank;
  /// Words in a triplet.
  const Index stride;
  std::atomic<BuilderLane*> lanes = nullptr;

 private:
  BuilderLane* find_lane() {
    for (BuilderLane* lane = lanes; lane != nullptr; lane = lane->next) {
      if (lane->thread == std::this_thread::get_id()) return lane;
    }
    auto* lane = new BuilderLane{.thread = std::this_thread::get_id(), .next = lanes, .words = {}};
    while (!lanes.compare_exchange_weak(lane->next, lane)) {
    }
    return lane;
  }

  void grow(BuilderLane& lane, Index count) const {
    Job job;
    job.check_room(static_cast<double>(count) * static_cast<double>(byte_stride()));
    const Index capacity = std::max({first_capacity_, 2 * lane.capacity, lane.size + count});
    Array<Index> words = job.allocate<Index>(capacity * stride);
    std::copy_n(lane.words.get(), lane.size * stride, words.get());
    lane.words = std::move(words);
    lane.capacity = capacity;
  }

  const std::uint64_t id_ = ++builders_made;
  const Index first_capacity_;
};

Builder::Builder(DType dtype, const Indices& extents, Index capacity) {
  on_behalf_of("Builder", [&] {
    ArrayView none;
    none.dtype = dtype;
    check_list(none, "values");
    check_extents(extents);
    if (capacity < 0) throw Error(fmt::format("the capacity is negative: {}", capacity));
  });
  state_ = std::make_unique<State>(dtype, extents, capacity);
}

Builder::Builder(Builder&& other) noexcept = default;
Builder& Builder::operator=(Builder&& other) noexcept = default;
Builder::~Builder() = default;

Builder::State& Builder::state() const {
  if (state_ == nullptr) throw Error("Builder: it has been moved from");
  return *state_;
}

void Builder::add(Index row, Index column, Scalar value) {
  state().add(std::array{row, column}, value);
}

void Builder::add(const Indices& element, Scalar value) { state().add(element, value); }

void Builder::add(const ArrayView& rows, const ArrayView& columns, const ArrayView& values) {
  add(std::array{rows, columns}, values);
}

void Builder::add(std::span<const ArrayView> coordinates, const ArrayView& values) {
  State& held = state();
  if (HeldLists lists(Device::cpu(), coordinates, values, {}); lists.is_held()) {
    add(lists.coordinates(), lists.values());
    return lists.finish();
  }
  on_behalf_of("Builder", [&] {
    Job job(Context{.threads = 1});
    check_value_list(values, held.dtype);
    if (values.size > 0) held.check_holds(values.dtype);
    checked_tuples(coordinates, values.size, held.extents, job);
    if (values.size == 0) return;
    Index* field = held.append(values.size);
    const auto put = [&](const ArrayView& list, DType dtype) {
      Cast(list.dtype, dtype, false, job)
          .run(list.data, list.byte_stride, field++, held.byte_stride(), list.size);
    };
    for (const ArrayView& list : coordinates) put(list, DType::int64);
    put(values, held.dtype);
  });
}

void Builder::add_block(const ArrayView& rows, const ArrayView& columns,
                        const DenseOperand& block) {
  State& held = state();
  if (!rows.residence.is_plain() || !columns.residence.is_plain() || !block.residence.is_plain()) {
    on_behalf_of("Builder", [&] { check_dense(block); });
    const std::array<Operand, 3> given = {operand_of(rows), operand_of(columns), block};
    Hold hold(Device::cpu(), given);
    add_block(hold.inputs()[0], hold.inputs()[1], hold.inputs()[2]);
    return hold.finish();
  }
  on_behalf_of("Builder", [&] {
    check_index_list(rows, "rows");
    check_index_list(columns, "columns");
    check_dense(block);
    const Layout& layout = block.layout;
    if (!std::ranges::equal(layout.extents, std::array{rows.size, columns.size})) {
      throw Error(fmt::format("there are {} rows and {} columns, but the block has shape {}",
                              rows.size, columns.size, format_tuple(layout.extents)));
    }
    if (rows.size == 0 || columns.size == 0) return;
    held.check_holds(layout.dtype);
    const Job job(Context{.threads = 1});
    const Index count = contiguous_bytes(DType::uint8, layout.extents);
    ArrayView line(nullptr, layout.dtype, columns.size);
    line.byte_stride = layout.byte_strides[1];
    SmallVector<Index, max_rank> indices;
    for (Index j = 0; j < columns.size; ++j) {
      indices.push_back(columns[j]);
      check_element(held.extents, std::array{rows[0], indices.back()});
    }
    for (Index i = 0; i < rows.size; ++i) {
      check_element(held.extents, std::array{rows[i], indices[0]});
      line.data = byte_at(block.data, i * layout.byte_strides[0]);
      check_value_list(line, held.dtype);
    }
    const Cast cast(layout.dtype, held.dtype, block.conjugate, job);
    Index* words = held.append(count);
    for (Index i = 0; i < rows.size; ++i) {
      cast.run(byte_at(block.data, i * layout.byte_strides[0]), line.byte_stride, words + 2,
               held.byte_stride(), columns.size);
      const Index row = rows[i];
      for (const Index column : indices) {
        words[0] = row;
        words[1] = column;
        words += held.stride;
      }
    }
  });
}

SparseTensor Builder::build(const Options& options) const {
  const State& held = state();
  return made_on_host("Builder", options, Placement(options).device(), [&](Job& job) {
    const State::Lists lists = held.collect(job);
    const SparseTensor sum =
        assemble(lists.coordinates, lists.values, held.extents, options.format, job);
    return convert(sum, compute_dtype(options, {held.dtype}), job);
  });
}

Assembly Builder::assembly(const Options& options) const {
  const State& held = state();
  const State::Lists lists = on_behalf_of("Builder", [&] {
    Job job(options);
    for (const BuilderLane* lane = held.lanes; lane != nullptr; lane = lane->next) {
      if (lane->size > 0 && lane->size < held.size()) {
        throw Error("several threads have added triplets, so they have no order for new values");
      }
    }
    return held.collect(job);
  });
  return {lists.coordinates, held.extents, options};
}

void Builder::clear() {
  for (BuilderLane* lane = state().lanes; lane != nullptr; lane = lane->next) lane->size = 0;
}

Index Builder::size() const { return state().size(); }
DType Builder::dtype() const { return state().dtype; }
std::span<const Index> Builder::extents() const { return state().extents; }

std::string to_string(const Builder& builder) {
  const Builder::State& held = builder.state();
  const auto read = [&](Index triplet, AxisValues& element) -> const void* {
    const BuilderLane* lane = held.lanes;
    for (; triplet >= lane->size; lane = lane->next) triplet -= lane->size;
    const Index* words = lane->words.get() + (triplet * held.stride);
    element.assign(words, words + held.rank);
    return words + held.rank;
  };
  const Index count = held.size();
  return fmt::format("shape {}, {}, {} triplet{}{}", format_tuple(held.extents),
                     name_of(held.dtype), count, count == 1 ? "" : "s",
                     list_entries(count, held.dtype, read));
}

std::ostream& operator<<(std::ostream& stream, const Builder& builder) {
  return stream << to_string(builder);
}

}  // namespace ricci::sparse
