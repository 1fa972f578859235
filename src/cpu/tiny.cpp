#include "cpu/tiny.hpp"

#include <limits>
#include <utility>
#include <vector>

#include "cpu/machine.hpp"
#include "cpu/sites.hpp"
#include "cpu/transfer.hpp"

namespace ricci::cpu {
namespace {

/// These bound the tables, and the length of a sum that is not blocked.
constexpr double max_outputs = 16384;
constexpr double max_terms = 512;
/// The loops are not blocked, so in larger tensors any term may miss the cache.
constexpr double cached_bytes = 64 << 10;
constexpr double miss_cycles = 20;

template <class T, int Parts>
class TinyStep final : public PreparedStep {
 public:
  explicit TinyStep(const Nest& nest) : nest_(nest) {
    PerLoop extents;
    Order kept;
    Order summed;
    for (const Loop& loop : nest.loops) {
      (loop.summed ? summed : kept).push_back(static_cast<int>(extents.size()));
      extents.push_back(loop.extent);
    }
    const auto sites_of = [&](const Order& loops) {
      return list_sites(loops, extents, Placement::of(nest, X).strides,
                        Placement::of(nest, Y).strides, Placement::of(nest, D).strides);
    };
    outputs_ = sites_of(kept);
    terms_ = sites_of(summed);
  }

  std::size_t scratch_bytes() const override { return 0; }
  std::size_t footprint() const override {
    return sizeof(*this) + ((outputs_.size() + terms_.size()) * sizeof(Site));
  }
  double seconds() const override { return tiny_cycles(nest_) * seconds_per_cycle; }
  std::string describe() const override { return std::string(name_of(Strategy::tiny)); }

  void run(const StepData& step_data, const Context& /*context*/,
           Progress& /*progress*/) const override {
    const NestData data(nest_, step_data);
    const Factors factors = factors_for(nest_, data.alpha, data.beta);
    const std::span<const Site> terms = terms_;
    for (const Site& output : outputs_) {
      finish_element(factors, data.d + output.d,
                     sum(data.x + output.x, data.y + output.y, terms, factors));
    }
  }

 private:
  static auto sum(const std::byte* x, const std::byte* y, std::span<const Site> terms,
                  const Factors& factors) {
    if constexpr (Parts == 1) {
      T total = 0;
      for (const Site& term : terms) total += read<T>(x + term.x) * read<T>(y + term.y);
      return total;
    } else {
      std::array<T, 2> total{};
      for (const Site& term : terms) {
        auto [a, b] = read<std::array<T, 2>>(x + term.x);
        auto [c, d] = read<std::array<T, 2>>(y + term.y);
        if (factors.conjugate_x) b = -b;
        if (factors.conjugate_y) d = -d;
        total[0] += factors.real_x ? c : (a * c) - (b * d);
        total[1] += factors.real_x ? d : (a * d) + (b * c);
      }
      return total;
    }
  }

  Nest nest_;
  std::vector<Site> outputs_;
  std::vector<Site> terms_;
};

}  // namespace

double tiny_cycles(const Nest& nest) {
  const double outputs = nest.elements(D);
  const double terms = nest.volume() / outputs;
  if (!nest.is_native(X) || !nest.is_native(Y) || !nest.is_native(D) || nest.has_addend ||
      outputs > max_outputs || terms > max_terms) {
    return std::numeric_limits<double>::infinity();
  }
  const bool misses = nest.bytes(X) + nest.bytes(Y) + nest.bytes(D) > cached_bytes;
  const double per_term =
      (kind_of(nest.lane) == Kind::complex ? 6 : 2) + (misses ? miss_cycles : 0);
  return 40 + (outputs * (4 + (terms * per_term)));
}

std::unique_ptr<const PreparedStep> prepare_tiny(const Nest& nest) {
  switch (nest.lane) {
    case DType::uint32: return std::make_unique<TinyStep<std::uint32_t, 1>>(nest);
    case DType::uint64: return std::make_unique<TinyStep<std::uint64_t, 1>>(nest);
    case DType::float32: return std::make_unique<TinyStep<float, 1>>(nest);
    case DType::float64: return std::make_unique<TinyStep<double, 1>>(nest);
    case DType::complex64: return std::make_unique<TinyStep<float, 2>>(nest);
    default: return std::make_unique<TinyStep<double, 2>>(nest);
  }
}

}  // namespace ricci::cpu
