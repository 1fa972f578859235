// Random calls of every verb, layout and dtype, under limits that are far below their tensors.

#include <algorithm>
#include <cstring>

#include <ricci/core/error.hpp>

#include "runtime/tiling/stored_plan.hpp"
#include "trip.hpp"
#include "word_generator.hpp"

namespace ricci::test {
namespace {

using testing::AssertionResult;

/// Each slot takes 256 bytes, so a case with fewer than some thousands cannot be cut.
constexpr std::size_t least_cut_bytes = 6000;

Case sizable(Random& random, const std::function<Case()>& draw) {
  const bool may_be_tiny = random.chance(0.15);
  while (true) {
    Case call = draw();
    if (may_be_tiny || bytes_in(call) >= least_cut_bytes) return call;
  }
}

Case any_einsum(Random& random, Constraints constraints = {}) {
  if (random.chance(0.3)) constraints.least_operands = 3;
  return sizable(random, [&] { return random_case(random, constraints); });
}

Case any_words(Random& random) {
  using enum Verb;
  const Verb verb = random.pick({rearrange, reduce, reduce, repeat, einops, einops, map});
  return sizable(random, [&] { return random_word_case(random, verb); });
}

/// Raises a random low limit until it is not refused. A refusal must leave the output alone.
AssertionResult under_a_limit(Case& call, Random& random,
                              const std::function<AssertionResult()>& attempt) {
  const Contents before(call.output);
  std::size_t& limit = call.options.memory_limit;
  limit = std::max<std::size_t>(2048, bytes_in(call) / random.pick<std::size_t>({1, 2, 3, 6, 12}));
  for (;; limit *= 2) {
    try {
      return attempt();
    } catch (const Error& error) {
      if (std::strstr(error.what(), "memory_limit") == nullptr) throw;
      if (!before.still_there())
        return testing::AssertionFailure() << "wrote, and then: " << error.what();
    }
  }
}

/// Counts what the cases came to, so that a test can insist that they reach what it is for.
struct Tally {
  AssertionResult check(Case& call, Trip& trip, const Gpus& gpus, Random& random) {
    AssertionResult result = under_a_limit(call, random, [&] { return tiles_right(call, trip); });
    if (trip.tiles() > 1) ++cut;
    if (trip.explanation.find("(temporary") != std::string::npos) ++in_parts;
    if (trip.explanation.find("cuda:0 and cuda:1") != std::string::npos) ++shared;
    for (int i = 0; result && gpus.simulated() != nullptr && i < gpus.count(); ++i) {
      const SimulatedDevice& gpu = *gpus.simulated(i);
      if (gpu.used_bytes() != 0) return testing::AssertionFailure() << "memory was left on the GPU";
      if (trip.place || gpu.peak_bytes() <= call.options.memory_limit) continue;
      return testing::AssertionFailure() << gpu.peak_bytes() << " bytes were taken\n"
                                         << call.describe() << trip.explanation;
    }
    return result;
  }

  int cut = 0;
  int in_parts = 0;
  int shared = 0;
};

void add_delays(const Gpus& gpus, Random& random) {
  if (gpus.simulated() == nullptr || !random.chance(0.3)) return;
  const Act act = random.pick({Act::copy_in, Act::copy_out, Act::step});
  gpus.simulated(static_cast<int>(random.below(gpus.count())))
      ->delay(act, std::chrono::microseconds(60));
}

std::function<Device(const Array&)> anywhere(const Gpus& gpus, Random& random) {
  return [&](const Array&) {
    return random.chance(0.5) ? Device::cpu()
                              : Device::cuda(static_cast<int>(random.below(gpus.count())));
  };
}

void check_on_host(int count, int devices, Tally& tally, const std::function<Case(Random&)>& draw) {
  const int tried = for_each_seed(count, [&](Random& random) {
    const Gpus gpus(devices);
    add_delays(gpus, random);
    Case call = draw(random);
    for (int i = 1; i < gpus.count(); ++i) call.options.extra_devices.push_back(Device::cuda(i));
    Trip trip;
    return tally.check(call, trip, gpus, random);
  });
  EXPECT_GE(tally.cut, tried / 3);
}

TEST(Tiling, ContractionsOfHostTensors) {
  Tally tally;
  check_on_host(100, 1, tally, [](Random& random) { return any_einsum(random); });
}

TEST(Tiling, WordVerbsOfHostTensors) {
  Tally tally;
  check_on_host(100, 1, tally, any_words);
}

TEST_IF(on_cpu(), Tiling, SeveralGpusShareTheWork) {
  Tally tally;
  check_on_host(50, 3, tally, [](Random& random) {
    return random.chance(0.7) ? any_einsum(random) : any_words(random);
  });
  EXPECT_GE(tally.shared, tally.cut / 2);
}

TEST(Tiling, WithoutALimitTheCallIsOneTile) {
  for_each_seed(150, [](Random& random) {
    const Gpus gpus;
    const Case call = random.chance(0.6) ? random_case(random) : any_words(random);
    Trip trip{.place = anywhere(gpus, random)};
    AssertionResult result = tiles_right(call, trip);
    if (trip.explanation.find("cuts (pieces x length)") >= trip.explanation.find("each tile"))
      return result;
    return testing::AssertionFailure() << trip.explanation;
  });
}

TEST(Tiling, TensorsOnAnyDevices) {
  Tally tally;
  const int tried = for_each_seed(100, [&](Random& random) {
    const Gpus gpus(2);
    add_delays(gpus, random);
    Case call = random.chance(0.7) ? any_einsum(random) : any_words(random);
    if (random.chance(0.3)) call.options.device = Device::cpu();
    Trip trip{.place = anywhere(gpus, random)};
    return tally.check(call, trip, gpus, random);
  });
  EXPECT_GE(tally.cut, tried / 4);
}

TEST(Tiling, TheOutputMayOverlapAnInputOrC) {
  Tally tally;
  const int tried = for_each_seed(40, [&](Random& random) {
    const Gpus gpus;
    Case call = any_einsum(random, {.dtype = random_dtype(random), .oddest = Oddity::permuted});
    Array& other =
        call.c && random.chance(0.7) ? *call.c : call.inputs[random.below(call.inputs.size())];
    share_memory(call.output, other, random);
    fill(call, Numbers::whole, random);
    Trip trip{.place = anywhere(gpus, random)};
    return tally.check(call, trip, gpus, random);
  });
  EXPECT_GE(tally.in_parts, tried / 3);
}

TEST(Tiling, PlansWithConstants) {
  Tally tally;
  const int tried = for_each_seed(40, [&](Random& random) {
    const Gpus gpus(2);
    Case call = any_einsum(random);
    for (int i = 0; i < std::ssize(call.inputs); ++i) {
      if (random.chance(0.4)) call.options.constants.push_back(i);
    }
    if (gpus.count() > 1 && random.chance(0.3)) call.options.extra_devices = {Device::cuda(1)};
    Trip trip;
    return tally.check(call, trip, gpus, random);
  });
  EXPECT_GE(tally.cut, tried / 4);
}

TEST(Tiling, RangesOfSlicesAddUp) {
  int ranges = 0;
  const int tried = for_each_seed(30, [&](Random& random) {
    const Gpus gpus;
    Case call;
    do {
      call = any_einsum(random, {.dtype = random.pick({DType::float64, DType::int32}),
                                 .numbers = Numbers::whole});
    } while (call.c);
    call.options.optimize.min_slices = random.between(2, 20);
    const Contents before(call.output);
    Trip trip;
    return under_a_limit(call, random, [&] {
      const Index slices = shared_plan_of(call)->planned.program.loop().pieces.count();
      const Index first = random.between(1, slices);
      const Index second = random.between(first, slices);
      trip.slices = {{first, second}, {0, first}, {second, slices}};
      std::erase_if(trip.slices, [](Range range) { return range.begin == range.end; });
      try {
        AssertionResult result = tiles_right(call, trip);
        if (trip.slices.size() > 1) ++ranges;
        return result;
      } catch (const Error&) {
        before.restore();  // The limit may have been enough for an earlier range.
        throw;
      }
    });
  });
  EXPECT_GE(ranges, tried / 2);
}

/// An array's own memory, or new memory, behind the interface of a file.
class MemoryStore final : public tiling::Store {
 public:
  explicit MemoryStore(Array array) : array_(std::move(array)) {}

  void read(Index offset, std::span<std::byte> bytes) const override {
    std::memcpy(bytes.data(), array_.data + offset, bytes.size());
  }
  void write(Index offset, std::span<const std::byte> bytes) const override {
    std::memcpy(array_.data + offset, bytes.data(), bytes.size());
  }
  bool is_cached(Index /*offset*/) const noexcept override { return false; }
  void expect(Index offset, Index bytes) const noexcept override {
    const Reach reach = reach_of(array_.layout);
    EXPECT_TRUE(offset >= reach.low && offset + bytes <= reach.high);
  }

 private:
  Array array_;
};

void run_from_stores(const Case& call, Random& random, std::string& explanation) {
  Options options = call.options;
  if (call.c) options.c = call.c->operand();
  const std::vector<Operand> inputs = call.host_operands();
  const std::string pattern = call.problem.pattern();
  tiling::StoredPlan plan(formula_of(call, pattern), inputs, &call.output.layout, options);

  std::vector<Array> arrays = {call.output, call.c.value_or(call.output), call.output};
  arrays.insert(arrays.end(), call.inputs.begin(), call.inputs.end());
  const std::vector<MemoryStore> stores(arrays.begin(), arrays.end());
  std::vector<bool> in_store;
  tiling::Values values;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    in_store.push_back(random.chance(0.8));
    values.sites.push_back(in_store[i] ? tiling::Site{{.in_store = true}, nullptr, &stores[i]}
                                       : tiling::Site{{}, arrays[i].data});
  }
  values.make_store = [](std::size_t bytes) {
    return std::make_unique<MemoryStore>(
        allocate(row_major(DType::uint8, {static_cast<Index>(bytes)})));
  };
  plan.fit(in_store, options.memory_limit, options.context);
  explanation = plan.explain();
  if (in_store[0]) fill_elements(call.output, std::byte{0});
  plan.run(values, options.context);
}

TEST(Tiling, TensorsInStores) {
  int cut = 0;
  const int tried = for_each_seed(100, [&](Random& random) {
    const Gpus gpus;
    Case call = random.chance(0.6) ? any_einsum(random) : any_words(random);
    if (!call.c) call.options.beta = 0;
    if (random.chance(0.3)) call.options.device = Device::cuda();
    std::string explanation;
    AssertionResult result = under_a_limit(call, random, [&] {
      return is_right_after(call, [&] { run_from_stores(call, random, explanation); });
    });
    if (explanation.find("tiles: 1 ") == std::string::npos) ++cut;
    return result << explanation;
  });
  EXPECT_GE(cut, tried / 3);
}

}  // namespace
}  // namespace ricci::test
