#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

#include <ricci/core/error.hpp>

#include "array.hpp"
#include "core/memory.hpp"
#include "runtime/plan_cache.hpp"
#include "support/metered_allocator.hpp"
#include "support/refusal.hpp"

namespace ricci::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// The bytes that the refusal of these options names.
std::size_t bytes_needed(std::string_view pattern, const std::vector<Operand>& inputs,
                         const Options& options) {
  const std::string message = refusal_of([&] { plan_for(pattern, inputs, options); });
  EXPECT_THAT(message, HasSubstr("needs "));
  return std::stoul(message.substr(message.find("needs ") + 6));
}

TEST(Limits, ARefusalNamesBytesThatAreEnough) {
  const std::vector inputs{shape({90, 80}), shape({80, 70}), shape({70, 60}), shape({60, 50})};
  const std::string_view pattern = "ij,jk,kl,lm->im";
  const std::size_t workspace = bytes_needed(pattern, inputs, {.workspace_limit = 100});
  EXPECT_LE(plan_for(pattern, inputs, {.workspace_limit = workspace}).workspace_bytes(), workspace);
  EXPECT_THAT([&] { plan_for(pattern, inputs, {.workspace_limit = workspace - 1}); },
              ThrowsMessage<Error>(HasSubstr("workspace_limit is")));

  EXPECT_EQ(bytes_needed(pattern, inputs, {.memory_limit = 100}), workspace);
  EXPECT_NO_THROW(plan_for(pattern, inputs, {.memory_limit = workspace}));
}

TEST(Limits, ANewResultDoesNotCount) {
  const std::vector inputs{Array({300, 20}), Array({20, 30}), Array({30, 200})};
  const Plan plan = plan_for("ij,jk,kl->il", operands(inputs), {.memory_limit = 20'000});
  EXPECT_LE(plan.workspace_bytes(), 20'000U);
  EXPECT_EQ(plan.peak_bytes(), plan.workspace_bytes() + (std::size_t{300} * 200 * 8));
  Array result({300, 200});
  Array unlimited_result({300, 200});
  plan.run(result, operands(inputs));
  plan_for("ij,jk,kl->il", operands(inputs)).run(unlimited_result, operands(inputs));
  EXPECT_EQ(result.values, unlimited_result.values);
}

TEST(Limits, ThePlansOwnTablesCount) {
  // A batch passes through matrices of many shapes, so that no two steps share their tables.
  std::string pattern = "batch x0";
  std::vector inputs{shape({100'003, 20})};
  for (int i = 0; i < 40; ++i) {
    pattern += fmt::format(", x{} x{}", i, i + 1);
    inputs.push_back(shape({20 + i, 21 + i}));
  }
  pattern += " -> batch x40";
  for (const std::size_t limit : {8 * mebibyte, 16 * mebibyte}) {
    for (const std::vector<Cut>& cuts : {std::vector<Cut>{}, {{0, 0, 50'000}}}) {
      clear_plan_cache();
      Options options{.optimize = Search::none, .memory_limit = limit, .context = {.threads = 2}};
      options.optimize.cuts = cuts;
      const Plan plan({pattern, Verb::contract}, inputs, nullptr, options);
      EXPECT_LE(plan.workspace_bytes() + detail::plan_cache().size().bytes, limit);
      EXPECT_GT(plan.workspace_bytes(), limit / 16);
    }
  }
}

TEST(Limits, SlicesThatNobodyAskedForLeaveAQuarterOfTheMemory) {
  // With such caches, only the memory cuts.
  const Options options{.optimize = Search::none, .tuning = {.cache_bytes = 1U << 31U}};
  for (const Index extent : {1 << 20, 1'500'000, 1 << 21}) {
    const Plan plan = plan_for("i,j,i,j->", std::vector(4, shape({extent})), options);
    EXPECT_LE(plan.workspace_bytes(), physical_memory() / 4 * 3);
  }
}

TEST(Limits, EveryLimitFromTheNamedBytesUpIsEnough) {
  using enum DType;
  const std::vector<std::pair<std::string_view, std::vector<Operand>>> calls{
      {"ij->", {shape({2, 32550}, float16)}},
      {"i,j->j", {shape({93877}, float16), shape({11}, float16)}},
      {"i,->", {shape({262144}, float16), shape({}, float16)}},
      {"ij,jk->ik", {shape({70, 9000}, int8), shape({9000, 3}, float64)}}};
  for (const auto& [pattern, inputs] : calls) {
    Options options{.workspace_limit = 0, .context = {.threads = 16}};
    const std::size_t least = bytes_needed(pattern, inputs, options);
    for (const std::size_t more : {0, 1, 64, 200, 1000, 5000}) {
      options.workspace_limit = least + more;
      EXPECT_LE(plan_for(pattern, inputs, options).workspace_bytes(), least + more) << pattern;
    }
  }
}

TEST(Limits, ThePartsOfALongSumKeepToTheLimit) {
  const std::vector inputs(2, shape({Index{1} << 32}, DType::float32));
  for (const std::size_t limit : {300, 1000, 10'000}) {
    EXPECT_LE(plan_for("i,i", inputs, {.workspace_limit = limit}).workspace_bytes(), limit);
  }
  const std::vector endless(2, shape({Index{1} << 56}, DType::float32));
  EXPECT_LE(plan_for("i,i", endless).workspace_bytes(), 64 * mebibyte);
}

TEST(Limits, AThreadCountOutOfRangeIsRefused) {
  for (const int threads : {-1, 1025, 1'000'000}) {
    EXPECT_THAT([&] { plan_for("i->", {shape({5})}, {.context = {.threads = threads}}); },
                ThrowsMessage<Error>(HasSubstr("einsum: the thread count must be 1 to 1024")));
  }
}

TEST(Limits, APrecisionOutOfRangeIsRefused) {
  const auto precision = static_cast<Precision>(names_of<Precision>.size());
  EXPECT_THAT([&] { plan_for("i->", {shape({5})}, {.precision = precision}); },
              ThrowsMessage<Error>(HasSubstr("einsum: the option precision is no valid")));
}

TEST(Limits, AnIntermediateThatDoesNotFitIsSlicedAtNoCost) {
  // (AB)C passes through 48 MB.
  const std::vector inputs{shape({6000, 2000}), shape({2000, 1000}), shape({1000, 2000})};
  const Plan fast = plan_for("ij,jk,kl->il", inputs);
  const Plan frugal =
      plan_for("ij,jk,kl->il", inputs, {.workspace_limit = 30'000'000, .context = {.threads = 1}});
  EXPECT_EQ(fast.slices(), 1);
  EXPECT_EQ(frugal.slices(), 2);
  EXPECT_EQ(frugal.flops(), fast.flops());
  EXPECT_LE(frugal.workspace_bytes(), 30'000'000U);
}

TEST(Limits, AnIntermediateBeyondTheMachineIsSlicedUnlessThatTakesForEver) {
  const std::vector large(4, shape({Index{1} << 21}));
  EXPECT_GT(plan_for("i,j,i,j->", large, {.optimize = Search::none}).slices(), 1);

  const std::vector huge(4, shape({Index{1} << 30}));
  EXPECT_THAT([&] { plan_for("i,j,i,j->", huge, {.optimize = Search::none}); },
              ThrowsMessage<Error>(AllOf(HasSubstr("needs 2^63.0 bytes for its intermediates"),
                                         HasSubstr("Set memory_limit"))));
  EXPECT_NO_THROW(plan_for("i,j,i,j->", huge));
  const Options limited{.optimize = Search::none, .memory_limit = 64 * mebibyte};
  EXPECT_LE(plan_for("i,j,i,j->", huge, limited).peak_bytes(), 64 * mebibyte);

  const std::vector endless(4, shape({Index{1} << 55}));
  EXPECT_THAT([&] { plan_for("i,j,i,j->", endless, limited); },
              ThrowsMessage<Error>(HasSubstr("even in the most slices it needs 2^")));
}

TEST(Limits, AResultBeyondTheMachineIsPlannedButNotMade) {
  const Plan plan = plan_for("i,j->ij", {shape({1 << 22}), shape({1 << 22})});
  EXPECT_THAT([&] { plan.check_new_result(); },
              ThrowsMessage<Error>(HasSubstr("and 140737488355328 for the result), but only")));
}

/// Leaves the process so many more bytes of address space while it lives.
class AddressSpaceLimit {
 public:
  explicit AddressSpaceLimit(std::size_t bytes) {
    release_pooled_memory();
    std::size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    getrlimit(RLIMIT_AS, &old_);
    const rlimit limit{(pages * static_cast<std::size_t>(getpagesize())) + bytes, old_.rlim_max};
    EXPECT_EQ(setrlimit(RLIMIT_AS, &limit), 0);
  }
  AddressSpaceLimit(const AddressSpaceLimit&) = delete;
  AddressSpaceLimit& operator=(const AddressSpaceLimit&) = delete;
  ~AddressSpaceLimit() { setrlimit(RLIMIT_AS, &old_); }

 private:
  rlimit old_{};
};

TEST(Limits, ACachedPlanFollowsTheFreeMemory) {
  // It passes through 256 MiB, which these caches would hold.
  const Array a({8192});
  const Array b({4096});
  const Options options{.optimize = Path{{0, 1}, {0, 2}, {0, 1}},
                        .tuning = {.cache_bytes = 1U << 26U}};
  const Plan roomy = plan_for("i,j,i,j->", {a, b, a, b}, options);
  EXPECT_EQ(roomy.slices(), 1);
  {
    const AddressSpaceLimit limit(128 * mebibyte);
    EXPECT_LE(plan_for("i,j,i,j->", {a, b, a, b}, options).workspace_bytes(), 128 * mebibyte);
    Array result({});
    EXPECT_THAT([&] { roomy.run(result, {a, b, a, b}); },
                ThrowsMessage<Error>(HasSubstr("bytes of memory are free")));
  }
  EXPECT_EQ(plan_for("i,j,i,j->", {a, b, a, b}, options).slices(), 1);
}

TEST(Limits, PooledMemoryCountsAgainstTheMemoryLimit) {
  default_allocator().deallocate(default_allocator().allocate(8 * mebibyte), 8 * mebibyte);
  const Array a({3});
  Array result({3});
  plan_for("i->i", {a}).run(result, {a});
  EXPECT_GE(pooled_bytes(), 8 * mebibyte);
  plan_for("i->i", {a}, {.memory_limit = mebibyte}).run(result, {a});
  EXPECT_LE(pooled_bytes(), mebibyte);
}

TEST(Limits, WorkspaceComesFromTheContextsAllocator) {
  MeteredAllocator allocator;
  const Array a({40, 40});
  Array result({40, 40});
  const Plan plan = plan_for("ij,jk,kl->il", {a, a, a}, {.context = {.allocator = &allocator}});
  plan.run(result, {a, a, a});
  EXPECT_EQ(allocator.calls, 1);
  EXPECT_EQ(allocator.peak, plan.workspace_bytes());
  EXPECT_EQ(allocator.held, 0U);
}

TEST(PreReduction, OfAHugeOperandStaysUnder64MiB) {
  const Plan plan = plan_for("ijs,jk->ik", {shape({8000, 4000, 50}), shape({4000, 3000})});
  EXPECT_LE(plan.workspace_bytes(), 64 * mebibyte);
  EXPECT_EQ(plan.flops(), 8000.0 * 4000 * (50 + (2 * 3000)));
}

TEST(PreReduction, InPiecesGivesTheSameResult) {
  // The slowest label of the reduced operand is kept in one case, and summed in the other.
  const Array b({23, 9, 5});
  const Array c({17, 9});
  for (const std::string_view left : {"ijs", "jis"}) {
    const std::vector inputs{left == "ijs" ? Array({17, 23, 12}) : Array({23, 17, 12}), b};
    const std::vector expected = loop_nest({left, "jkt", "ik"}, inputs, c, 2, 3);
    const std::string pattern = std::string(left) + ",jkt->ik";
    int in_pieces = 0;
    for (std::size_t limit = 256; limit < 20'000; limit += limit / 2) {
      const Plan plan = plan_for(pattern, operands(inputs),
                                 {.alpha = 2,
                                  .beta = 3,
                                  .c = c,
                                  .workspace_limit = limit,
                                  .tuning = {.strategy = Strategy::tiny}});
      EXPECT_LE(plan.workspace_bytes(), limit);
      if (plan.explain().find("pieces") != std::string::npos) ++in_pieces;
      std::vector<std::byte> workspace(plan.workspace_bytes());
      Array result({17, 9});
      plan.run(result, operands(inputs), workspace);
      EXPECT_EQ(result.values, expected) << plan.explain();
    }
    EXPECT_GE(in_pieces, 2);
  }
}

TEST(PreReduction, NeverCutsASumThatWouldPassThroughHalves) {
  const auto in_pieces = [](DType dtype) {
    const Plan plan =
        plan_for("js,jk->k", {shape({20'000'000, 50}, dtype), shape({20'000'000, 50}, dtype)});
    return plan.explain().find("pieces") != std::string::npos;
  };
  EXPECT_TRUE(in_pieces(DType::float32));
  EXPECT_FALSE(in_pieces(DType::float16));
}

}  // namespace
}  // namespace ricci::test
