// Random programs of tasks, plain calls, placements and guards, against the same program run in
// order by plain loops. The elements are 64-bit integers, which wrap and so stay exact.

#include <random>

#include "fixtures.hpp"
#include "support/seeds.hpp"

namespace ricci::test {
namespace {

constexpr Index order = 12;
constexpr std::size_t square_bytes = order * order * sizeof(std::uint64_t);
constexpr int handle_count = 7;
/// These come after the handles, and are the caller's own memory.
constexpr int borrowed_count = 2;

using Square = std::vector<std::uint64_t>;

/// What has been done, and what came of it.
struct Deed {
  enum class Kind : std::uint8_t { product, assignment, placement, look };

  Kind kind;
  int target;
  /// For a product, `target[rows] = left[rows] * right + beta * target[rows]`.
  int left = 0;
  int right = 0;
  Index rows = order;
  std::uint64_t beta = 0;
  /// What was assigned or seen.
  Square values = {};
  Task task = {};
  bool refused = false;
};

class RandomProgram {
 public:
  /// With `failures`, the program makes the simulated GPUs fail now and then.
  RandomProgram(std::uint64_t seed, int gpus, std::function<void(unsigned)> failures = {})
      : random_(seed), gpus_(gpus), failures_(std::move(failures)) {
    for (int i = 0; i < handle_count + borrowed_count; ++i) start_.push_back(fresh_square());
    memory_ = start_;
    for (int i = 0; i < handle_count; ++i) {
      handles_.push_back(i == 0 ? AnyTensor::wrap(memory_[0].data(), DType::uint64, layout_.extents)
                                : AnyTensor(Operand{start_[i].data(), layout_}));
    }
  }

  void run(int length) {
    for (int i = 0; i < length; ++i) {
      const int choice = pick(20);
      if (choice < 12) {
        multiply(choice > 1 || failures_);
      } else if (choice < 14) {
        assign();
      } else if (choice < 17) {
        place();
      } else if (choice < 19) {
        look(pick(handle_count));
      } else if (failures_) {
        failures_(random_());
      }
    }
    for (int i = 0; i < handle_count; ++i) look(i);
    refusal_of([] { wait_all(); });
    replay();
  }

 private:
  int pick(int count) { return static_cast<int>(random_() % count); }
  Device any_device() { return pick(4) == 0 ? host : Device::cuda(pick(gpus_)); }

  Square fresh_square() {
    Square square(order * order);
    for (std::uint64_t& value : square) value = random_();
    return square;
  }

  Output tensor(int i, Index rows = order) {
    Output whole = i < handle_count ? handles_[i].with(static_cast<Copies>(pick(3)))
                                    : Output{memory_[i].data(), layout_};
    whole.layout.extents[0] = rows;
    return whole;
  }
  Operand operand(int i, Index rows = order) {
    const Output same = tensor(i, rows);
    return {same.data, same.layout, false, nullptr, same.residence};
  }

  void multiply(bool as_task) {
    // Only tasks are ordered on borrowed memory, and an error there lasts only until a wait.
    const int readable = handle_count + (as_task ? borrowed_count : 0);
    Deed deed{.kind = Deed::Kind::product,
              .target = pick(failures_ ? handle_count : readable),
              .left = pick(readable),
              .right = pick(readable),
              .rows = pick(4) == 0 ? 5 : order,
              .beta = static_cast<std::uint64_t>(pick(2) * 3)};
    const Output output = tensor(deed.target, deed.rows);
    const std::array inputs = {operand(deed.left, deed.rows), operand(deed.right)};
    const Plan plan =
        plan_for_output("ij,jk->ik", inputs, output, {.beta = deed.beta, .device = any_device()});
    if (as_task) {
      deed.task = submit(plan, output, inputs);
    } else {
      plan.run(output, inputs);
    }
    deeds_.push_back(std::move(deed));
  }

  void assign() {
    Deed deed{
        .kind = Deed::Kind::assignment, .target = pick(handle_count), .values = fresh_square()};
    if (failures_ || pick(2) == 0) {
      const Output output = tensor(deed.target);
      const Device device = any_device();
      deed.task = submit({.device = device, .writes = {output}},
                         [=, values = deed.values](const Context& context) {
                           einsum_into({.device = device, .context = context}, "ij->ij", output,
                                       Operand{values.data(), output.layout});
                         });
    } else {
      std::ranges::copy(deed.values, handles_[deed.target].write<std::uint64_t>().begin());
    }
    deeds_.push_back(std::move(deed));
  }

  void place() {
    const int target = pick(handle_count);
    const Task task =
        submit_placement(handles_[target], any_device(), static_cast<Copies>(pick(2)));
    deeds_.push_back({.kind = Deed::Kind::placement, .target = target, .task = task});
  }

  void look(int target) {
    Deed deed{Deed::Kind::look, target};
    deed.refused = refusal_of([&] {
                     const auto elements = handles_[target].read<std::uint64_t>();
                     deed.values.assign(elements.begin(), elements.end());
                   }) != not_refused;
    deeds_.push_back(std::move(deed));
  }

  static void apply(const Deed& deed, std::vector<Square>& state) {
    const Square left = state[deed.left];
    const Square right = state[deed.right];
    for (Index at = 0; at < deed.rows * order; ++at) {
      std::uint64_t& sum = state[deed.target][at];
      sum *= deed.beta;
      for (Index j = 0; j < order; ++j) {
        sum += left[(at / order * order) + j] * right[(j * order) + (at % order)];
      }
    }
  }

  /// Whatever needs a spoilt tensor must fail, and nothing else may, unless the device was made to.
  void replay() {
    std::vector<Square> state = start_;
    std::vector<bool> spoilt(state.size());
    for (std::size_t i = 0; i < deeds_.size(); ++i) {
      const Deed& deed = deeds_[i];
      const bool failed = deed.refused || (!deed.task.is_null() && deed.task.error());
      bool doomed = spoilt[deed.target] && deed.kind != Deed::Kind::assignment;
      if (deed.kind == Deed::Kind::product) {
        doomed = spoilt[deed.left] || spoilt[deed.right] ||
                 (doomed && (deed.beta != 0 || deed.rows < order));
      }
      ASSERT_TRUE(failed || !doomed) << "deed " << i;
      if (failed && !doomed) {
        const std::string why = deed.refused ? "" : refusal_of([&] { deed.task.wait(); });
        ASSERT_TRUE(failures_ && (deed.refused || why.find("device failed") != std::string::npos))
            << "deed " << i << ": " << why;
      }
      if (deed.kind == Deed::Kind::look && !failed) {
        ASSERT_TRUE(deed.values == state[deed.target]) << "deed " << i;
      }
      if (deed.kind == Deed::Kind::product) apply(deed, state);
      if (deed.kind == Deed::Kind::assignment) state[deed.target] = deed.values;
      if (deed.kind <= Deed::Kind::assignment) spoilt[deed.target] = failed;
    }
    for (int i = handle_count; i < std::ssize(state); ++i) EXPECT_TRUE(memory_[i] == state[i]);
  }

  std::mt19937 random_;
  const int gpus_;
  const std::function<void(unsigned)> failures_;
  const Layout layout_ = contiguous_layout(DType::uint64, AxisValues{order, order});
  std::vector<Square> start_;
  std::vector<Square> memory_;
  std::vector<AnyTensor> handles_;
  std::vector<Deed> deeds_;
};

void slow_down(SimulatedDevice& device) {
  for (const Act act : {Act::allocation, Act::copy_in, Act::copy_out, Act::step}) {
    device.delay(act, std::chrono::microseconds(60));
  }
}

TEST_F(AnyGpu, RandomProgramsGiveWhatTheyWouldInOrder) {
  try_seeds(3, [](std::uint64_t seed) { RandomProgram(seed, 1).run(150); });
}

TEST_F(Simulated, RandomProgramsSurviveTwoCrampedGpus) {
  simulate(9 * square_bytes / 2, 2);
  slow_down(simulated(0));
  try_seeds(4, [](std::uint64_t seed) { RandomProgram(seed, 2).run(150); });
}

TEST_F(Simulated, RandomProgramsFailOnlyWhereTheyMust) {
  simulate(6 * square_bytes, 2);
  slow_down(simulated(1));
  const auto inject = [&](unsigned dice) {
    constexpr std::array acts = {Act::allocation, Act::copy_in, Act::copy_out, Act::step};
    simulated(static_cast<int>(dice % 2)).fail(acts[dice / 2 % 4], static_cast<int>(dice / 8 % 6));
  };
  try_seeds(4, [&](std::uint64_t seed) { RandomProgram(seed, 2, inject).run(150); });
  EXPECT_GT(statistics(gpu).tasks_failed, 0);
  EXPECT_GT(statistics(gpu).tasks_completed, 0);
}

}  // namespace
}  // namespace ricci::test
