#include "cuda/dense/share.hpp"

namespace ricci::cuda {
namespace {

/// The instructions of one request take as long as so many of its lines.
constexpr double request_in_lines = 2.5;
/// The search tries the largest few divisors of each extent, and ends after so many shares.
constexpr int divisors_tried = 3;
constexpr int shares_tried = 24;

class ShareSearch {
 public:
  ShareSearch(const Nest& nest, Role role, const PerLoop& box, Index most_steps)
      : nest_(nest),
        role_(role),
        box_(box),
        own_order_(nest.order_of(role)),
        most_steps_(most_steps),
        threads_(box.size(), 1),
        order_(spanned(box, nest.order_of(role, D))) {}

  std::optional<Share> run(Index most_threads) && {
    descend(0, most_threads, 1);
    return std::move(best_);
  }

 private:
  void descend(std::size_t depth, Index room, Index steps) {
    if (depth == order_.size()) return weigh(steps);
    const int l = order_[depth];
    int tried = 0;
    for (Index left = divide_up(box_[l], room); left <= box_[l]; ++left) {
      if (steps * left > most_steps_ || tried == divisors_tried || trials_ == shares_tried) break;
      if (box_[l] % left != 0) continue;
      ++tried;
      threads_[l] = box_[l] / left;
      descend(depth + 1, room / threads_[l], steps * left);
    }
  }

  void weigh(Index steps) {
    ++trials_;
    if (std::cmp_greater(spanned(threads_, order_).size(), Walk<2, 8>::capacity)) return;
    const Index threads = volume_of(threads_);
    const PerLoop warp = first_warp(threads_, order_);
    Footprint request = footprint_of(nest_, role_, own_order_, warp);
    // A warp ends wherever it does, not at the end of a row.
    const Index warps = divide_up(threads, warp_size);
    const double part = real(threads) / real(warps * volume_of(warp));
    request.sector_bytes *= part;
    request.lines = std::max(1.0, request.lines * part);
    // Of equal shares, that with more threads has the shorter wait.
    const double cost = real(steps) * (real(warps) + 0.5) *
                        (request_in_lines + request.lines + (request.sector_bytes / 128));
    if (best_ && cost >= best_cost_) return;
    best_ = Share{threads_, order_, steps, warps, request};
    best_cost_ = cost;
  }

  const Nest& nest_;
  Role role_;
  const PerLoop& box_;
  Order own_order_;
  Index most_steps_;
  PerLoop threads_;
  Order order_;
  int trials_ = 0;
  std::optional<Share> best_;
  double best_cost_ = 0;
};

}  // namespace

WarpAccess Share::access(Index element_bytes, double weight) const {
  const Index count = volume_of(threads);
  return WarpAccess{element_bytes, weight}.along(
      threads, order, [&](Index lane) { return std::min(lane, count - 1); });
}

std::optional<Share> find_share(const Nest& nest, Role role, const PerLoop& box, Index most_threads,
                                Index most_steps) {
  return ShareSearch(nest, role, box, most_steps).run(most_threads);
}

}  // namespace ricci::cuda
