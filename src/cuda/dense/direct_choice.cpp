// Ways for the direct kernel: whose memory order the threads follow, how many share a sum, and
// which results each one holds.

#include <algorithm>
#include <cmath>

#include "cuda/dense/direct_way.hpp"
#include "cuda/dense/walks.hpp"

namespace ricci::cuda {
namespace {

/// Below this many terms a launch takes longer than any way to compute them.
constexpr double trifle = 4096;
/// Without asking, a block gets this much.
constexpr Index direct_shared_bytes = Index{48} << 10U;

Order reversed(Order order) {
  std::ranges::reverse(order);
  return order;
}

Order kept_in(const Nest& nest, const Order& order) {
  Order kept;
  for (const int l : order) {
    if (!nest.loops[l].summed) kept.push_back(l);
  }
  return kept;
}

/// What is left of each extent beyond a box.
PerLoop beyond(PerLoop extents, const PerLoop& box) {
  for (std::size_t l = 0; l < box.size(); ++l) extents[l] = divide_up(extents[l], box[l]);
  return extents;
}

class DirectSearch {
 public:
  DirectSearch(const Nest& nest, const Setting& setting, bool is_product, Choices& choices)
      : nest_(nest),
        setting_(setting),
        is_product_(is_product),
        choices_(choices),
        extents_(extents_of(nest)),
        ones_(extents_.size(), 1) {
    for (const Role role : {Y, Z}) {
      if (role < nest.rules.inputs && nest.bytes(role) > nest.bytes(largest_)) largest_ = role;
    }
  }

  void run() {
    const bool is_trifle = nest_.volume() < trifle && setting_.tuning == Tuning{};
    offer_cells(Cells::single, nest_);
    if (is_trifle) return;
    offer_cells(Cells::lined, nest_);
    if (!is_product_) return;
    const bool has_rows = nest_.extent_of(Group::rows) > 1;
    const bool has_columns = nest_.extent_of(Group::columns) > 1;
    if (has_columns) offer_cells(Cells::fanned, nest_);
    if (has_rows) offer_cells(Cells::fanned, nest_.swapped());
    if (has_rows && has_columns) offer_cells(Cells::square, nest_);
  }

 private:
  /// `nest` is ours, or the same with X and Y exchanged.
  void offer_cells(Cells cells, const Nest& nest) {
    const bool is_swapped = nest.is_swapped != nest_.is_swapped;
    const Role large = is_swapped ? static_cast<Role>(1 - largest_) : largest_;
    const auto lane = static_cast<int>(nest.lane_bytes());
    DirectWay way{is_product_, cells, shape_of(cells, is_product_, lane), {}, ones_, ones_, {}, {}};
    // They come from the outer loops, so that the inner ones are left to the threads.
    const Order outer = reversed(nest.order_of(D));
    if (cells == Cells::square) {
      grow(way.rows, extents_, nest.only(Group::rows, outer), way.shape.rows, way.shape.rows,
           false);
    }
    const Index columns = way.shape.columns;
    grow(way.columns, extents_, nest.only(Group::columns, outer), columns, columns, false);

    tried_.clear();
    const Role other = nest.rules.inputs > 1 && large == X ? Y : X;
    for (const Role lead : {large, D, other}) {
      if (lead == other && 8 * nest.bytes(other) < nest.bytes(large)) continue;
      for (const Index team : {1, 4, 16, 32, DirectPlan::most_threads}) {
        for (const bool blends : {false, true}) {
          place_threads(nest, way, {lead, lead == D ? large : D, large, team, blends});
          offer_way(nest, way, is_swapped);
        }
        if (real(team) >= nest.extent_of(Group::summed)) break;
      }
    }
  }

  struct Placing {
    Role lead;
    Role second;
    /// The input in whose order a sum is taken, unless it leads.
    Role summing;
    Index team;
    /// Whether the threads beyond one run of the lead follow the second tensor.
    bool blends;
  };

  void place_threads(const Nest& nest, DirectWay& way, const Placing& placing) const {
    constexpr Index room = DirectPlan::most_threads;
    if (way.cells == Cells::lined) way.rows = ones_;
    const PerLoop left = beyond(extents_, product_of(way.rows, way.columns));
    way.order = nest.order_of(placing.lead, placing.lead == D ? placing.summing : D);
    const Order summed = nest.only(Group::summed, way.order);
    const Order kept = kept_in(nest, way.order);
    way.threads = ones_;
    grow(way.threads, left, summed, placing.team, placing.team, false);
    way.team = volume_of(way.threads);
    if (placing.blends) {
      const bool sums_first = !way.order.empty() && nest.loops[way.order[0]].summed;
      grow(way.threads, left, kept, warp_size / (sums_first ? way.team : 1), room, true);
      // What the lead lacks comes first, since those threads share its elements.
      Order others;
      for (const int l : kept) {
        if (nest.loops[l].stride[placing.lead] == 0) others.push_back(l);
      }
      grow(way.threads, left, others, room, room, false);
      grow(way.threads, left, kept_in(nest, nest.order_of(placing.second)), room, room, true);
    }
    grow(way.threads, left, kept, room, room, false);

    const PerLoop rest = beyond(extents_, way.threads);
    if (way.cells == Cells::lined) {
      grow(way.rows, rest, kept, way.shape.rows, way.shape.rows, false);
    }
    way.terms = ones_;
    grow(way.terms, rest, summed, DirectPlan::most_terms, DirectPlan::most_terms, false);
  }

  void offer_way(const Nest& nest, DirectWay way, bool is_swapped) {
    const std::pair key(way.threads, spanned(way.threads, way.order));
    if (std::ranges::count(tried_, key) > 0) return;
    tried_.push_back(key);
    const PerLoop box = way.box();
    if (!boxes_fit(nest, box, decltype(DirectPlan::boxes)::capacity) ||
        shared_bytes_of(nest, way) > direct_shared_bytes) {
      return;
    }
    const Effort whole = effort_of(nest, way, setting_.machine);
    // Some kernels add up each chunk by itself.
    const bool is_blocked =
        way.cells == Cells::single || (is_product_ && way.cells != Cells::square);
    const Splitting sum{whole.blocks, boxes_in(nest, box, true),
                        is_blocked ? 1 : real(volume_of(way.terms)),
                        whole.resident * setting_.machine.multiprocessors};
    for (const Index parts : parts_to_try(nest, setting_, sum)) {
      way.parts = parts;
      const double seconds = whole.in_parts(parts, sum.chunks).seconds(setting_.machine);
      const Choice choice{.seconds = seconds,
                          .parts = parts,
                          .drifts = drifts(nest, sum.additions * sum.chunks / real(parts)),
                          .is_general = !is_product_,
                          .build = {}};
      choices_.push_back(routed(nest_, setting_, choice,
                                [&setting = setting_, way, is_swapped, seconds](const Nest& own) {
                                  return build_direct(is_swapped ? own.swapped() : own, setting,
                                                      way, seconds);
                                }));
    }
  }

  const Nest& nest_;
  const Setting& setting_;
  bool is_product_;
  Choices& choices_;
  PerLoop extents_;
  PerLoop ones_;
  Role largest_ = X;
  std::vector<std::pair<PerLoop, Order>> tried_;
};

}  // namespace

void offer_general(const Nest& nest, const Setting& setting, Choices& choices) {
  DirectSearch(nest, setting, false, choices).run();
}

void offer_direct(const Nest& nest, const Setting& setting, Choices& choices) {
  if (nest.is_native(X) && nest.is_native(Y)) DirectSearch(nest, setting, true, choices).run();
}

}  // namespace ricci::cuda
