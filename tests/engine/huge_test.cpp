// Tensors of more than 2^31 and 2^32 elements or bytes on a GPU. No test holds more than 6.5 GB.
//
// Every tensor repeats itself along one label, q, so the CPU finds the result from a single period.
// The periods are odd, so an offset that wraps around lands on other values.

#include <algorithm>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "device/registry.hpp"
#include "device/resources.hpp"
#include "mirror.hpp"
#include "verify.hpp"

namespace ricci::test {
namespace {

/// Periods of about a million elements that pass 2^30, 2^31 and 2^32.
constexpr Index past_30 = 1075;
constexpr Index past_31 = 2149;
constexpr Index past_32 = 4297;
constexpr Index rows = 991;
constexpr Index columns = 1009;
static_assert(past_30 * rows * columns > Index{1} << 30U &&
              past_31 * rows * columns > Index{1} << 31U &&
              past_32 * rows * columns > Index{1} << 32U);

struct Huge {
  /// An input has q first, where Q stands for q with a stride of 0.
  std::vector<std::string> inputs;
  std::string output;
  DType dtype = DType::uint8;
  Index periods = past_32;
  Verb verb = Verb::contract;
  Reducer reducer = Reducer::sum;

  std::string pattern() const {
    std::string text;
    for (const std::string& term : inputs) (text += term) += ',';
    text.back() = '>';
    std::string words;
    for (const char letter : text + output) {
      (words += letter == '>' ? "->" : std::string(1, letter == 'Q' ? 'q' : letter)) += ' ';
    }
    return words;
  }

  Layout layout(const std::string& term, Index q) const {
    const std::map<char, Index> extents{{'q', q}, {'Q', q}, {'i', rows},          {'j', columns},
                                        {'k', 5}, {'l', 3}, {'n', rows * columns}};
    AxisValues shape;
    for (const char letter : term) shape.push_back(extents.at(letter));
    Layout all = row_major(dtype, shape);
    if (term.starts_with('Q')) all.byte_strides[0] = 0;
    return all;
  }
};

std::size_t bytes_of(const Layout& layout) { return reach_of(layout).high; }

/// The result must be each piece of `period` in turn, `repeats` times over.
testing::AssertionResult repeats_pieces(const std::byte* result, const Array& period,
                                        std::size_t piece_bytes, std::size_t repeats) {
  device::Driver& driver = device::driver_of(target_device());
  const std::size_t pieces = bytes_of(period.layout) / piece_bytes * repeats;
  constexpr std::size_t buffer_bytes = std::size_t{64} << 20U;
  static std::byte* const buffer = driver.allocate_pinned(buffer_bytes);
  if (buffer == nullptr) return testing::AssertionFailure() << "there is no pinned memory";
  for (std::size_t first = 0; first < pieces; first += buffer_bytes / piece_bytes) {
    const std::size_t count = std::min(buffer_bytes / piece_bytes, pieces - first);
    driver.copy(buffer, result + (first * piece_bytes), count * piece_bytes, nullptr);
    driver.synchronize_stream(nullptr);
    for (std::size_t i = 0; i < count; ++i) {
      const std::byte* const wanted = period.data + ((first + i) / repeats * piece_bytes);
      if (std::memcmp(buffer + (i * piece_bytes), wanted, piece_bytes) == 0) continue;
      return testing::AssertionFailure() << "the first wrong piece of " << piece_bytes
                                         << " bytes is at byte " << (first + i) * piece_bytes;
    }
  }
  return testing::AssertionSuccess();
}

void check_huge(const Huge& huge, const std::vector<Tuning>& tunings = {{}}) {
  const std::string pattern = huge.pattern();
  const Formula formula{.pattern = pattern, .verb = huge.verb, .reducer = huge.reducer};
  const std::size_t axis = huge.output.find('q');
  const bool keeps_q = axis != std::string::npos;

  Case period;
  for (const std::string& term : huge.inputs)
    period.inputs.push_back(allocate(huge.layout(term, 1)));
  period.output = allocate_output(huge.layout(huge.output, 1));
  Random random(11);
  fill(period, Numbers::whole, random);
  std::vector<Operand> inputs = period.host_operands();
  const Options on_host{.alpha = keeps_q ? 1 : huge.periods % 256, .dtype = huge.dtype};
  Plan(formula, inputs, &period.output.layout, on_host).run(period.output.output(), inputs);

  device::Driver& driver = device::driver_of(target_device());
  std::vector<device::Memory> blocks;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Layout layout = huge.layout(huge.inputs[i], huge.periods);
    std::byte* const data = blocks.emplace_back(driver, bytes_of(layout), nullptr, pattern).data();
    driver.copy(data, period.inputs[i].data, bytes_of(inputs[i].layout), nullptr);
    repeat_on_device({data, bytes_of(layout)}, bytes_of(inputs[i].layout), nullptr);
    inputs[i] = targeted(Operand{data, layout});
  }
  const Layout layout = huge.layout(huge.output, huge.periods);
  const device::Memory result(driver, bytes_of(layout), nullptr, pattern);
  for (const Tuning& tuning : tunings) {
    driver.fill_with_zeros(result.data(), bytes_of(layout), nullptr);
    const Options options{
        .workspace_limit = std::size_t{1} << 30U, .dtype = huge.dtype, .tuning = tuning};
    const Plan plan(formula, inputs, &layout, targeted(options));
    plan.run(targeted(Output{result.data(), layout}), inputs);
    EXPECT_TRUE(repeats_pieces(result.data(), period.output,
                               keeps_q ? layout.byte_strides[axis] : bytes_of(layout),
                               keeps_q ? huge.periods : 1))
        << '\n'
        << plan.explain();
  }
}

TEST_IF(on_cuda(), Huge, Permutations) {
  check_huge({{"qij"}, "jqi", DType::uint8, past_31});
  check_huge({{"qij"}, "iqj", DType::uint8, past_31});
  check_huge({{"Qij"}, "jqi"});
  check_huge({{"Qij"}, "qji", DType::float32, past_30});
}

TEST_IF(on_cuda(), Huge, Reductions) {
  for (const char* kept : {"qi", "qj", "ij", "j", ""}) check_huge({{"qij"}, kept});
  check_huge({{"qij"}, "qj", DType::float32, past_30});
  check_huge({{"qij"}, "qi", DType::float16, past_31});
  check_huge({{"qij"}, "qj", DType::int8, past_32, Verb::reduce, Reducer::max});
}

TEST_IF(on_cuda(), Huge, ElementWiseWork) {
  check_huge({{"qn", "qn"}, "qn", DType::uint8, past_31, Verb::map});
  check_huge({{"Qij", "ji"}, "qij", DType::uint8, past_32, Verb::map});
  check_huge({{"Qij", "i"}, "qij", DType::float16, past_31});
}

TEST_IF(on_cuda(), Huge, ResultsOfContractions) {
  check_huge({{"Qik", "kj"}, "qij"}, {{.gpu = GpuStrategy::tiled}, {.gpu = GpuStrategy::direct}});
  check_huge({{"qik", "kj"}, "qij", DType::float16, past_31}, kernel_sets());
  check_huge({{"qik", "qjk"}, "jqi", DType::float32, past_30}, kernel_sets());
}

TEST_IF(on_cuda(), Huge, OperandsOfContractions) {
  check_huge({{"qij", "jl"}, "qil"}, kernel_sets());
  check_huge({{"qij", "il"}, "qlj", DType::bfloat16, past_31}, kernel_sets());
  check_huge({{"qij", "qjl"}, "qil", DType::float32, past_30}, kernel_sets());
  check_huge({{"qn", "qn"}, "", DType::uint8, past_31});
  check_huge({{"qij", "qil"}, "jl"});
}

}  // namespace
}  // namespace ricci::test
