#include <cstddef>
#include <vector>

#include <ricci/core/error.hpp>

#include "verify.hpp"

namespace ricci::test {
namespace {

TEST(Overlap, OutputWithAnInputOrCActsAsIfTheyWereCopied) {
  const std::vector<Tuning> tunings = forced_tunings();
  for_each_seed(500, [&](Random& random) {
    const auto dtype = static_cast<DType>(random.below(dtype_count));
    Case call = random_case(random, {.dtype = dtype, .oddest = Oddity::permuted});
    force(call.options.tuning, tunings[random.below(tunings.size())]);
    Array& other =
        call.c && random.chance(0.7) ? *call.c : call.inputs[random.below(call.inputs.size())];
    share_memory(call.output, other, random);
    fill(call, Numbers::whole, random);
    return computes(call);
  });
}

TEST(Overlap, TransposeInPlace) {
  Case call = plain_case(problem_of({"ij"}, "ji", {{'i', 67}, {'j', 67}}), DType::float32);
  call.output = call.inputs[0];
  EXPECT_TRUE(computes_every_way(call));
}

TEST(Overlap, SquareAMatrixOntoItself) {
  Case call =
      plain_case(problem_of({"ij", "jk"}, "ik", {{'i', 45}, {'j', 45}, {'k', 45}}), DType::float64);
  call.output = call.inputs[1] = call.inputs[0];
  call.options.beta = 2;
  EXPECT_TRUE(computes_every_way(call));
}

TEST(Overlap, CIsTheOutputItselfOrItsTranspose) {
  Case call = plain_case(problem_of({"ij", "jk"}, "ik", {{'i', 37}, {'j', 5}, {'k', 37}}),
                         DType::complex64);
  call.options.beta = -1;
  call.c = call.output;
  call.c->conjugate = true;
  Random random(8);
  fill(call, Numbers::whole, random);
  EXPECT_TRUE(computes_every_way(call));
  call.c->layout = strided(DType::complex64, {37, 37}, {1, 37});
  EXPECT_TRUE(computes_every_way(call));
}

TEST(Overlap, ReversedViewOfTheOutput) {
  Case call = plain_case(problem_of({"i", "i"}, "i", {{'i', 1001}}), DType::int32);
  call.output = call.inputs[0];
  call.output.data += 1000 * size_of(DType::int32);
  call.output.layout = strided(DType::int32, {1001}, {-1});
  EXPECT_TRUE(computes_every_way(call));
}

TEST(Overlap, PlanRefusesItUnlessMadeWithMayAlias) {
  Case call = plain_case(problem_of({"ij"}, "ji", {{'i', 9}, {'j', 9}}), DType::float64);
  const Plan strict = call.plan();
  call.options.may_alias = true;
  const Plan lenient(call.problem.pattern(), call.operands(), nullptr, call.call_options());

  call.output = call.inputs[0];
  const Oracle oracle(call);
  const std::vector<std::byte> before = read_bytes(call.output);
  EXPECT_THROW(call.run(strict), Error);
  EXPECT_EQ(read_bytes(call.output), before);
  call.run(lenient);
  EXPECT_TRUE(oracle.accepts(call.output));
}

}  // namespace
}  // namespace ricci::test
