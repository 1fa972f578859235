#include "plan/rival_orders.hpp"

#include <gtest/gtest.h>

#include <limits>

namespace ricci {
namespace {

/// A step takes its volume, and twice that unless its larger input's contiguous label is summed.
class FavoursRowSums final : public Backend {
 public:
  double price(const Step& step) const override {
    double factor = 2;
    for (std::size_t label = 0; label < step.extents.size(); ++label) {
      for (const Access& input : step.inputs) {
        const bool large = std::ranges::count(input.strides, 0) + 3 <= std::ssize(input.strides);
        if (large && input.strides[label] == 8 && step.summed[label]) factor = 1;
      }
    }
    ++prices;
    return factor * volume_of(step);
  }

  std::unique_ptr<const Backend> within(const Surroundings& /*unused*/) const override {
    return {};
  }
  std::unique_ptr<const Backend> for_one_thread() const override { return {}; }
  std::unique_ptr<const PreparedStep> prepare(const Step& /*step*/,
                                              std::size_t /*limit*/) const override {
    return {};
  }
  int threads() const override { return 1; }
  std::size_t memory_bytes() const override { return 0; }
  std::size_t most_scratch() const override { return 0; }
  std::size_t cached_bytes() const override { return 0; }

  mutable int prices = 0;
};

constexpr double any_room = std::numeric_limits<double>::infinity();
enum : int { i, j, k, r };

/// `ijk,jr,kr->ir`, with the first operand's labels in the given order.
struct TwoFactors {
  TwoFactors(std::vector<Index> sizes, std::initializer_list<int> order)
      : extents(std::move(sizes)) {
    problem.extents = extents;
    problem.inputs = {tensor(order), tensor({j, r}), tensor({k, r})};
    problem.output = tensor({i, r});
    network = network_of(problem);
  }

  Strided tensor(std::initializer_list<int> labels) const {
    Strided strided;
    for (const int label : labels) strided.modes.push_back({label, 0});
    make_compact(problem, strided);
    return strided;
  }

  /// The first merge that is chosen, if the search began with j.
  Merge first_merge(double room = any_room) const {
    const Tree found(network, {{0, 1}, {2, 3}});
    const auto [left, right] = fastest_rival(problem, found, room, backend).merges()[0];
    return {std::min(left, right), std::max(left, right)};
  }

  std::vector<Index> extents;
  Problem problem;
  Network network;
  FavoursRowSums backend;
};

TEST(RivalOrders, FollowTheLayoutWhereTheCountsAreClose) {
  EXPECT_EQ(TwoFactors({301, 410, 400, 17}, {i, j, k}).first_merge(), (Merge{0, 2}));
  EXPECT_EQ(TwoFactors({301, 410, 400, 17}, {i, k, j}).first_merge(), (Merge{0, 1}));
}

TEST(RivalOrders, TakeNeitherMuchMoreMemoryNorMoreThanTheRoom) {
  EXPECT_EQ(TwoFactors({301, 600, 400, 17}, {i, j, k}).first_merge(), (Merge{0, 1}));
  EXPECT_EQ(TwoFactors({301, 410, 400, 17}, {i, j, k}).first_merge(301 * 405 * 17), (Merge{0, 1}));
}

TEST(RivalOrders, AreNotPricedForAShortRun) {
  const TwoFactors light({31, 41, 40, 17}, {i, j, k});
  EXPECT_EQ(light.first_merge(), (Merge{0, 1}));
  EXPECT_EQ(light.backend.prices, 0);
}

}  // namespace
}  // namespace ricci
