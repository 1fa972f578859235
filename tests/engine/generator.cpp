#include "generator.hpp"

#include <algorithm>
#include <complex>
#include <cstddef>
#include <string>
#include <vector>

#include "families.hpp"
#include "spelling.hpp"
#include "support/executors.hpp"

namespace ricci::test {
namespace {

struct DTypes {
  std::vector<DType> inputs;
  DType c = DType::float64;
  DType output = DType::float64;
  std::optional<DType> given = std::nullopt;
};

/// Whether an output may be cast both from the compute dtype and, for beta, to it. Only a given
/// compute dtype lets integers into a bool. Floats into integers could be out of range.
bool castable(DType compute, DType output, bool given) {
  if (is_float(compute)) return kind_of(output) == kind_of(compute);
  if (output == DType::boolean) return given || compute == DType::boolean;
  return kind_of(output) != Kind::complex;
}

DTypes same_dtypes(std::size_t operands, DType dtype) {
  return {std::vector(operands, dtype), dtype, dtype};
}

DTypes random_dtypes(std::size_t operands, bool has_c, Random& random) {
  DTypes dtypes = same_dtypes(operands, random_dtype(random));
  if (random.chance(0.7)) return dtypes;

  auto highest = random.pick({Kind::signed_integer, Kind::real, Kind::real, Kind::complex});
  if (random.chance(0.3)) {
    dtypes.given = random_dtype(random);
    highest = std::max(kind_of(*dtypes.given), Kind::real);
  }
  for (DType& input : dtypes.inputs) input = random_dtype(random, highest);
  dtypes.c = random_dtype(random, highest);
  std::vector<DType> read = dtypes.inputs;
  if (has_c) read.push_back(dtypes.c);
  dtypes.output = dtypes.given.value_or(promote(read));
  if (random.chance(0.6)) {
    const DType other = random_dtype(random);
    read.push_back(other);
    if (castable(dtypes.given.value_or(promote(read)), other, dtypes.given.has_value())) {
      dtypes.output = other;
    }
  }
  return dtypes;
}

Numbers random_numbers(const Case& call, Random& random) {
  if (kind_of(call.compute_dtype()) == Kind::real && random.chance(0.15))
    return Numbers::non_finite;
  // Past some hundreds of terms, the error bound of a float32 sum nears the size of one term.
  const double whole = call.problem.sum_length() > 500 ? 0.8 : 0.4;
  return random.chance(whole) ? Numbers::whole : Numbers::fractions;
}

}  // namespace

DType random_dtype(Random& random, Kind highest) {
  using enum DType;
  while (true) {
    const DType dtype =
        random.chance(0.5)
            ? random.pick({float32, float32, float64, float64, complex64, complex128})
            : static_cast<DType>(random.below(dtype_count));
    if (kind_of(dtype) <= highest) return dtype;
  }
}

Scalar random_factor(DType compute, Numbers numbers, Random& random) {
  if (compute == DType::boolean || random.chance(0.3)) return 1;
  if (!is_float(compute)) return random.chance(0.5) ? Scalar(random.bits()) : Scalar(-3);
  const auto part = [&] {
    const double whole = random.pick({-3, -1, 1, 2});
    return numbers == Numbers::fractions ? whole * (0.5 + random.fraction()) : whole;
  };
  const double real = part();
  if (kind_of(compute) != Kind::complex || random.chance(0.3)) return real;
  return std::complex<double>(random.pick({real, real, real, 0.0, 1.0}), part());
}

void draw_settings(Options& options, Random& random) {
  Tuning& tuning = options.tuning;
  if (random.chance(0.7)) tuning.runner_up = static_cast<std::uint16_t>(random.between(0, 40));
  if (random.chance(0.3)) tuning.sum_parts = random.pick<std::uint16_t>({1, 2, 2, 3, 5, 16});
  if (random.chance(0.7)) tuning.cache_bytes = std::uint32_t{2048} << random.below(6);

  Context& context = options.context;
  context.threads = random.pick({1, 1, 2, 2, 3, 7, 64});
  if (context.threads > 3 || random.chance(0.3)) {
    context.executor = random.pick(
        {&forward_executor, &reverse_executor, &reverse_executor, &first_only_executor});
  }
  if (random.chance(0.1)) options.precision = Precision::float64;
  options.optimize = random.pick(
      {Search::automatic, Search::automatic, Search::none, Search::greedy, Search::optimal});
}

Case random_case(Random& random, const Constraints& constraints) {
  Case call;
  do {
    const Family& family = random_family(random);
    call.origin = "family " + std::string(family.name);
    call.problem = family.draw(random);
  } while (call.problem.inputs.size() < constraints.least_operands);
  spell(call.problem, random);
  const Problem& problem = call.problem;

  const std::size_t operands = problem.inputs.size();
  const bool has_c = random.chance(0.15);
  const DTypes dtypes = constraints.dtype ? same_dtypes(operands, *constraints.dtype)
                                          : random_dtypes(operands, has_c, random);
  call.options.dtype = dtypes.given;

  // Fast paths need every tensor to be regular at once, so the case as a whole is odd or not.
  using enum Oddity;
  const Oddity oddest = std::min(constraints.oddest,
                                 random.pick({row_major, row_major, row_major, permuted, permuted,
                                              permuted, strided, strided, unaligned, overlapping}));
  const auto make = [&](const Term& term, DType dtype, bool written) {
    Oddity oddity = std::min(oddest, written ? unaligned : overlapping);
    if (random.chance(0.25)) oddity = std::min(oddity, permuted);
    const Layout layout = random_layout(dtype, problem.shape_of(term), oddity, random);
    const Placement placement = random_placement(dtype, oddity, random);
    Array array = written ? allocate_output(layout, placement) : allocate(layout, placement);
    array.conjugate = !written && random.chance(kind_of(dtype) == Kind::complex ? 0.3 : 0.03);
    return array;
  };
  for (std::size_t i = 0; i < operands; ++i) {
    call.inputs.push_back(make(problem.inputs[i], dtypes.inputs[i], false));
  }
  if (has_c) call.c = make(problem.output, dtypes.c, false);
  call.output = make(problem.output, dtypes.output, true);
  call.workspace_margin = random.chance(0.5) ? 0 : random.between(1, 63);

  draw_settings(call.options, random);
  const DType compute = call.compute_dtype();
  const Numbers numbers = constraints.numbers.value_or(random_numbers(call, random));
  if (random.chance(0.4)) call.options.alpha = random_factor(compute, numbers, random);
  if (numbers != Numbers::non_finite && random.chance(0.02)) call.options.alpha = 0;
  if (random.chance(has_c ? 0.9 : 0.25))
    call.options.beta = random_factor(compute, numbers, random);
  fill(call, numbers, random);
  return call;
}

Case plain_case(const Problem& problem, DType dtype, Numbers numbers) {
  Case call;
  call.problem = problem;
  for (const Term& input : problem.inputs) {
    call.inputs.push_back(allocate(row_major(dtype, problem.shape_of(input))));
  }
  call.output = allocate_output(row_major(dtype, problem.shape_of(problem.output)));
  Random random(1);
  fill(call, numbers, random);
  return call;
}

}  // namespace ricci::test
