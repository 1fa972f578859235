#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <new>

#include "support/metered_allocator.hpp"
#include "values.hpp"
#include "world.hpp"

namespace ricci::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

bool is_culprit() { return own_rank() == rank_count() - 1; }

/// The other ranks also name the one that has failed.
auto reports(const std::string& text) {
  const std::string source = "rank " + std::to_string(rank_count() - 1) + ": ";
  return AllOf(HasSubstr(text), testing::StartsWith(is_culprit() ? "" : source));
}

/// A product in which an operand and the result both travel, in several tiles.
class Failures : public testing::Test {
 protected:
  void run(const Options& options = {}) {
    mpi::einsum_into(MPI_COMM_WORLD, pattern, split, output, inputs, options);
  }

  void TearDown() override {
    mpi::einsum_into(MPI_COMM_WORLD, "ij,jk->ik", "j,k->i", stored_d.output(),
                     {stored_a.operand(), stored_b.operand()});
    expect_block(stored_d.operand(), contracted({a, b}, d, 1, 0), rows);
  }

  Dice dice;
  Values a = Values::random(dice, "ij", {14, 30}, DType::float64);
  Values b = Values::random(dice, "jk", {30, 9}, DType::float64);
  Values d = Values::random(dice, "ik", {14, 9}, DType::float64);
  Ranges rows = {mpi::block_range(MPI_COMM_WORLD, 14), {0, 9}};
  Stored stored_a{a, {{0, 14}, mpi::block_range(MPI_COMM_WORLD, 30)}, DType::float64};
  Stored stored_b{b, {{0, 30}, mpi::block_range(MPI_COMM_WORLD, 9)}, DType::float64};
  Stored stored_d{d, rows, DType::float64};
  std::string pattern = "ij,jk->ik";
  mpi::Split split = "j,k->i";
  std::vector<Operand> inputs = {stored_a.operand(), stored_b.operand()};
  Output output = stored_d.output();
};

TEST_F(Failures, OfAnArgumentReachAllRanksAndWriteNothing) {
  const auto call = [&] { run(); };
  if (is_culprit()) inputs[0].data = nullptr;
  EXPECT_THAT(call, ThrowsMessage<Error>(reports("operand 1 has elements, but its data pointer")));
  inputs[0] = stored_a.operand();
  if (is_culprit()) pattern = "ij,jkl->ik";
  EXPECT_THAT(call, ThrowsMessage<Error>(reports("ij,jkl->ik")));
  pattern = "ij,jk->ik";
  EXPECT_THAT([&] { run({.alpha = Number(1, is_culprit() ? 1 : 0)}); },
              ThrowsMessage<DTypeError>(reports("alpha = 1+1i does not fit")));
  expect_block(stored_d.operand(), d, rows);
}

TEST_F(Failures, OfASplitAreNamed) {
  const std::vector<std::pair<mpi::Split, std::string>> cases = {
      {"j,k", "split must name the labels"},
      {"j->i", "split must name the labels"},
      {"j,i->i", "operand 2 cannot be split along 'i'"},
      {"jj,k->i", "operand 1 is split along 'j' twice"},
      {"ij,k->i", "needs a grid of 2 axes, not 0"},
      {{"j,k->i", {5, 1}}, "the grid (5, 1) must have one place for each"}};
  for (const auto& [given, text] : cases) {
    split = given;
    EXPECT_THAT([&] { run(); }, ThrowsMessage<Error>(HasSubstr(text)));
  }
}

TEST_F(Failures, OfShapesGiveThoseOfTheWholeTensors) {
  if (is_culprit()) --inputs[0].layout.extents[1];
  EXPECT_THAT([&] { run(); },
              ThrowsMessage<Error>(HasSubstr("extent 29 in operand 1, shape (14, 29)")));
  inputs[0] = stored_a.operand();
  if (is_culprit()) --inputs[0].layout.extents[0];
  EXPECT_THAT(
      [&] { run(); },
      ThrowsMessage<Error>(HasSubstr(
          rank_count() == 1 ? "13" : "axis 'i' of operand 1 has extent 14 on rank 0, but 13")));
}

TEST_F(Failures, OfEachAllocationInTurnReachAllRanks) {
  // Its casts and transpositions take workspace in the middle of the run.
  const Index own = mpi::block_range(MPI_COMM_WORLD, 256).size();
  const std::vector<float> x(own * 256, 1);
  const Operand block{x.data(), {DType::float32, {own, 256}, {4, own * 4}}};
  int failures = 0;
  for (bool has_failed = true; has_failed; failures += has_failed ? 1 : 0) {
    MeteredAllocator miser;
    if (is_culprit()) miser.failing_call = failures + 1;
    has_failed = false;
    try {
      const AnyTensor result = mpi::einsum(
          MPI_COMM_WORLD, "ij,kj->ik", "i,k->k", {block, block},
          {.memory_limit = 1'000'000, .dtype = DType::float64, .context = {.allocator = &miser}});
      EXPECT_EQ(result.read<double>().data()[7], 256);
    } catch (const std::bad_alloc& error) {
      EXPECT_THAT(error.what(), reports(is_culprit() ? "bad_alloc" : "out of memory"));
      has_failed = true;
    }
    EXPECT_EQ(miser.blocks, 0);
    EXPECT_EQ(sum_over_ranks(has_failed ? 1 : 0) % rank_count(), 0);
  }
  EXPECT_GT(failures, rank_count() == 1 ? 1 : 2);
}

struct Quitter final : Monitor {
  bool keep_going(double /*done*/) noexcept override { return !is_culprit(); }
};

TEST_F(Failures, InALongRunStopTheOtherRanksAtOnce) {
  // Either call would take days.
  constexpr Index extent = 400'000;
  const std::vector<float> x(2 * extent, 1);
  const Operand matrix{x.data(), {DType::float32, {extent, extent}, {4, 4}}};
  Quitter quitter;
  const Context context{.monitor = &quitter};
  Options options{.memory_limit = 1 << 24};
  options.optimize.cuts = {{0, 0, 256}, {0, 1, 256}, {1, 1, 256}};
  const std::vector<Operand> three(3, matrix);
  const Plan plan("ij,jk,ki->", three, nullptr, options);
  float sum = 0;
  const Output scalar{&sum, {DType::float32, {}, {}}};
  EXPECT_THAT([&] { mpi::run(MPI_COMM_WORLD, plan, scalar, three, {.context = context}); },
              ThrowsMessage<Interrupted>(reports("interrupted")));

  const Operand deep{x.data(), {DType::float32, {extent, extent, 64, 64}, {4, 4, 4, 4}}};
  EXPECT_THAT(
      [&] {
        mpi::einsum(MPI_COMM_WORLD, "abcd,abce->de", "a,a->d", {deep, deep}, {.context = context});
      },
      ThrowsMessage<Interrupted>(reports("interrupted")));
}

TEST_F(Failures, OfMpiAreReported) {
  wire.dup_code = MPI_ERR_INTERN;
  EXPECT_THAT([&] { run(); }, ThrowsMessage<Error>(HasSubstr("MPI_Comm_dup failed: ")));
  wire.dup_code = MPI_SUCCESS;
  EXPECT_THAT([] { mpi::block_range(MPI_COMM_NULL, 3); },
              ThrowsMessage<Error>(HasSubstr("MPI_COMM_NULL")));
}

TEST_F(Failures, DoNotComeOfTheCallersOwnMessages) {
  int received = -1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  run({.memory_limit = 2000});
  expect_block(stored_d.operand(), contracted({a, b}, d, 1, 0), rows);
  const int next = (own_rank() + 1) % rank_count();
  MPI_Send(&next, 1, MPI_INT, next, 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(received, own_rank());
}

}  // namespace
}  // namespace ricci::test
