#include "cuda/dense/gemm_layout.hpp"

#include <algorithm>
#include <cmath>

#include "cuda/dense/box.hpp"
#include "cuda/dense/choice.hpp"

namespace ricci::cuda {
namespace {

using Operation = GemmCall::Operation;

constexpr Index column_alignment = 16;
/// From so many rows, columns and terms on, a copy with aligned columns may pay.
constexpr Index long_side = 64;
/// A sum is split until each multiprocessor has so many tiles of such a side, with parts that keep
/// so many terms.
constexpr double tiles_of_processor = 6;
constexpr double tile_side = 64;
constexpr Index terms_of_part = 256;
/// A float32 sum is cut into calls of so many terms, so that it does not drift.
constexpr Index terms_of_call = 16384;
/// No GPU has room for a larger copy, and its size must not overflow.
constexpr double most_copied = 0x1p46;
/// With more bytes from one column to the next, cuBLAS 12.6 to 13.1 may give wrong results
/// (CUB-9572 in the release notes).
constexpr Index most_leading_bytes = (Index{1} << 31) - 1;

/// The loops of each `Group`, innermost first.
using Grouping = std::array<Order, 4>;

const Order& loops_of(const Grouping& grouping, Group group) {
  return grouping[static_cast<int>(group)];
}

class Arranger {
 public:
  /// If it `aligns`, it copies a tensor whose columns are not aligned.
  Arranger(const Nest& nest, const Grouping& grouping, bool aligns)
      : nest_(nest), grouping_(grouping), extents_(extents_of(nest)), aligns_(aligns) {}

  std::optional<GemmLayout> run() const {
    for (const Group first : {Group::rows, Group::columns}) {
      const double copied =
          real(extent(first)) * real(extent(Group::summed)) * real(extent(Group::batch));
      if (copied > most_copied) return {};
    }
    GemmLayout layout;
    GemmCall& call = layout.call;
    const auto& ports = nest_.rules.ports;
    const bool halves = ports[X].form == Port::Form::half && ports[Y].form == Port::Form::half &&
                        ports[X].dtype == ports[Y].dtype;
    call.lane = nest_.rules.lane;
    call.input = halves ? ports[X].dtype : call.lane;
    call.precision = nest_.precision;
    call.depth = extent(Group::summed);
    call.batch = extent(Group::batch);
    layout.most_depth = drifts(nest_, real(call.depth)) ? terms_of_call : call.depth;

    const Group fast = place_result(layout);
    const Group slow = fast == Group::rows ? Group::columns : Group::rows;
    layout.is_swapped = fast == Group::columns;
    call.rows = extent(fast);
    call.columns = extent(slow);
    call.a = place_operand(layout, layout.is_swapped ? Y : X, fast, Group::summed);
    call.b = place_operand(layout, layout.is_swapped ? X : Y, Group::summed, slow);
    if (std::max(call.a.leading, call.b.leading) * size_of(call.input) > most_leading_bytes ||
        call.d.leading * size_of(call.output) > most_leading_bytes) {
      return {};
    }
    return layout;
  }

 private:
  Index extent(Group group) const { return volume_of(extents_, loops_of(grouping_, group)); }

  /// In elements, if the group's loops continue each other forwards.
  std::optional<Index> stride(Role role, Group group) const {
    const Order& loops = loops_of(grouping_, group);
    const Index first = loops.empty() ? 0 : nest_.loops[loops[0]].stride[role];
    Index expected = first;
    for (const int l : loops) {
      if (nest_.loops[l].stride[role] != expected || expected < 0) return {};
      expected *= extents_[l];
    }
    return first / nest_.element_bytes(role);
  }

  /// The tensor as column-major matrices, if it is such.
  std::optional<GemmCall::Matrix> as_matrix(Role role, Group fast, Group slow) const {
    const auto inner = stride(role, fast);
    const auto outer = stride(role, slow);
    const auto batch = stride(role, Group::batch);
    if (!nest_.has_whole_strides(role) || !inner || !outer || !batch) return {};
    if (extent(fast) > 1 && *inner != 1) return {};
    if (extent(slow) > 1 && *outer < extent(fast)) return {};
    if (aligns_ && (*outer | *batch) * nest_.element_bytes(role) % column_alignment != 0) return {};
    return GemmCall::Matrix{extent(slow) > 1 ? *outer : extent(fast), *batch};
  }

  /// Of two groups, that which holds the tensor's inner loop: a copy is fastest if it keeps that.
  Group inner_of(Role role, Group first, Group second) const {
    for (const int l : nest_.order_of(role)) {
      if (std::ranges::count(loops_of(grouping_, first), l) > 0) return first;
      if (std::ranges::count(loops_of(grouping_, second), l) > 0) return second;
    }
    return first;
  }

  /// Returns the group along which its columns are contiguous.
  Group place_result(GemmLayout& layout) const {
    GemmCall& call = layout.call;
    const Port& port = nest_.rules.ports[D];
    const Order& batch = loops_of(grouping_, Group::batch);
    const bool splits = !batch.empty() && nest_.loops[batch[0]].summed;
    const bool takes_halves = port.form == Port::Form::half && port.dtype == call.input &&
                              layout.most_depth == call.depth;
    if ((port.form == Port::Form::native || takes_halves) && !nest_.has_addend && !splits) {
      call.output = port.dtype;
      for (const bool by_rows : {true, false}) {
        const Group fast = by_rows ? Group::rows : Group::columns;
        if (const auto matrix = as_matrix(D, fast, by_rows ? Group::columns : Group::rows)) {
          call.d = *matrix;
          return fast;
        }
      }
    }
    const Group fast = inner_of(D, Group::rows, Group::columns);
    Order order = loops_of(grouping_, fast);
    for (const int l : loops_of(grouping_, fast == Group::rows ? Group::columns : Group::rows)) {
      order.push_back(l);
    }
    call.output = call.lane;
    const Index unit = aligns_ ? column_alignment / size_of(call.lane) : 1;
    call.d.leading = round_up(extent(fast), unit);
    call.d.batch_stride = volume_of(extents_, order) / extent(fast) * call.d.leading;
    for (const int l : splits ? Order() : batch) order.push_back(l);
    const Index parts = splits ? call.batch : 1;
    Detour detour = detour_of(nest_, order, parts, {extent(fast), call.d.leading});
    layout.result = {std::move(detour.second), detour.bytes * parts};
    return fast;
  }

  /// `op(operand)` has the rows of one group and the columns of the other.
  GemmCall::Matrix place_operand(GemmLayout& layout, Role role, Group rows, Group columns) const {
    const Port& port = nest_.rules.ports[role];
    const DType dtype = layout.call.input;
    if (port.dtype == dtype && port.via == dtype) {
      if (const auto plain = as_matrix(role, rows, columns); plain && !port.conjugate)
        return *plain;
      if (auto turned = as_matrix(role, columns, rows)) {
        turned->operation = port.conjugate ? Operation::adjoint : Operation::transpose;
        return *turned;
      }
    }
    const Group fast = inner_of(role, rows, columns);
    Nest copy = copy_nest(nest_.rules.lane);
    copy.rules.ports[X] = port;
    copy.rules.ports[D] = copy.rules.ports[C] = plain_port(dtype, nest_.rules.lane);
    const Index element = size_of(dtype);
    Index bytes = element;
    const auto append = [&](Group group) {
      for (const int l : loops_of(grouping_, group)) {
        copy.loops.push_back({extents_[l], {nest_.loops[l].stride[role], 0, 0, bytes, bytes}});
        bytes *= extents_[l];
      }
    };
    append(fast);
    if (bytes > 4 * column_alignment) bytes = round_up(bytes, column_alignment);
    GemmCall::Matrix matrix{bytes / element, 0,
                            fast == rows ? Operation::none : Operation::transpose};
    append(fast == rows ? columns : rows);
    if (stride(role, Group::batch) != 0 || !nest_.has_whole_strides(role)) {
      matrix.batch_stride = bytes / element;
      append(Group::batch);
    }
    copy.merge_loops();
    layout.copies[role] = {std::move(copy), bytes};
    return matrix;
  }

  const Nest& nest_;
  const Grouping& grouping_;
  PerLoop extents_;
  bool aligns_;
};

Order without(const Order& order, int loop) {
  Order rest;
  for (const int l : order) {
    if (l != loop) rest.push_back(l);
  }
  return rest;
}

void arrange(const Nest& nest, const Grouping& grouping, std::vector<GemmLayout>& layouts) {
  for (const bool aligns : {false, true}) {
    std::optional<GemmLayout> layout = Arranger(nest, grouping, aligns).run();
    if (!layout) return;
    const GemmCall& call = layouts.emplace_back(std::move(*layout)).call;
    if (has_aligned_columns(call) || std::min({call.rows, call.columns, call.depth}) < long_side)
      return;
  }
}

/// Makes a batch of the outer part of the outermost summed loop, if that has a fitting divisor.
void arrange_in_parts(Nest nest, Grouping grouping, const Machine& machine,
                      std::vector<GemmLayout>& layouts) {
  const Order& summed = loops_of(grouping, Group::summed);
  if (summed.empty()) return;
  const double tiles = std::ceil(nest.extent_of(Group::rows) / tile_side) *
                       std::ceil(nest.extent_of(Group::columns) / tile_side);
  Loop& inner = nest.loops[summed.back()];
  const auto most = static_cast<Index>(
      std::min({tiles_of_processor * machine.multiprocessors / tiles,
                nest.extent_of(Group::summed) / terms_of_part, real(inner.extent) / 2}));
  Index parts = most;
  while (parts > 1 && inner.extent % parts != 0) --parts;
  if (parts < 2) return;
  inner.extent /= parts;
  Loop outer{parts, inner.stride, true};
  for (Index& stride : outer.stride) stride *= inner.extent;
  grouping[static_cast<int>(Group::batch)] = {static_cast<int>(nest.loops.size())};
  nest.loops.push_back(outer);
  arrange(nest, grouping, layouts);
}

}  // namespace

bool has_aligned_columns(const GemmCall& call) {
  const auto steps = [&](const GemmCall::Matrix& matrix, DType dtype) {
    return (matrix.leading | (call.batch > 1 ? matrix.batch_stride : 0)) * size_of(dtype);
  };
  return (steps(call.a, call.input) | steps(call.b, call.input) | steps(call.d, call.output)) %
             column_alignment ==
         0;
}

std::vector<GemmLayout> gemm_layouts(const Nest& nest, const Machine& machine) {
  const std::array<Order, 3> orders = {nest.order_of(X, D), nest.order_of(Y, D),
                                       nest.order_of(D, X)};
  std::vector<Grouping> groupings;
  const auto add = [&](const Grouping& grouping) {
    if (std::ranges::count(groupings, grouping) == 0) groupings.push_back(grouping);
  };
  for (int number = 0; number < 2 * 2 * 2 * 3; ++number) {
    const Grouping grouping = {nest.only(Group::rows, orders[number % 2 == 0 ? 0 : 2]),
                               nest.only(Group::columns, orders[1 + (number / 2 % 2)]),
                               nest.only(Group::batch, orders[number / 8]),
                               nest.only(Group::summed, orders[number / 4 % 2])};
    add(grouping);
    if (!loops_of(grouping, Group::batch).empty()) continue;
    for (const Group group : {Group::rows, Group::columns, Group::summed}) {
      const Order& loops = loops_of(grouping, group);
      if (loops.size() < 2) continue;
      Grouping batched = grouping;
      batched[static_cast<int>(group)] = without(loops, loops.back());
      batched[static_cast<int>(Group::batch)] = {loops.back()};
      add(batched);
    }
  }
  std::vector<GemmLayout> layouts;
  if (nest.volume() > 0x1p62) return layouts;
  for (const Grouping& grouping : groupings) {
    arrange(nest, grouping, layouts);
    if (loops_of(grouping, Group::batch).empty())
      arrange_in_parts(nest, grouping, machine, layouts);
  }
  return layouts;
}

}  // namespace ricci::cuda
