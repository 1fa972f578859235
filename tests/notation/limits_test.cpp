#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <ricci/notation/labelling.hpp>

#include "bind_shapes.hpp"
#include "notation/talsh_pattern.hpp"

namespace ricci::test {
namespace {

std::string repeated(std::string_view text, std::size_t count) {
  std::string all;
  for (std::size_t i = 0; i < count; ++i) all += text;
  return all;
}

std::string numbered(std::size_t number) { return "n" + std::to_string(number); }

std::string talsh_refusal(const std::string& text) {
  return refusal_of([&] { notation::read_talsh_pattern(text); });
}

TEST(PatternLimits, BoundTheLength) {
  std::string pattern(notation::max_pattern_bytes, ' ');
  EXPECT_EQ(message_of({pattern, {{}}}), not_refused);
  pattern += ' ';
  EXPECT_EQ(message_of({pattern, {{}}}),
            "einsum: the pattern has 8388609 bytes, but the limit is 8388608");
}

TEST(PatternLimits, BoundTheTerms) {
  const auto sentence = [](const std::string& pattern) {
    return message_of({.pattern = pattern, .verb = Verb::contract});
  };
  const std::size_t signs = notation::max_operands - 1;
  EXPECT_THAT(sentence(repeated(",", signs)), testing::HasSubstr("has 200000 input terms, but"));
  EXPECT_THAT(sentence(repeated(",", signs + 1)), testing::HasSubstr("more than 200000 input"));
  EXPECT_THAT(sentence("D()=L()" + repeated("*R()", signs + 1)),
              testing::HasSubstr("more than 200000 input"));
}

TEST(PatternLimits, BoundThePatternsOfTalsh) {
  std::string labels = "a";
  for (std::size_t i = 1; i < max_rank; ++i) labels += "," + numbered(i);
  EXPECT_EQ(talsh_refusal("D(" + labels + ")=L(" + labels + ")"), not_refused);
  EXPECT_THAT(talsh_refusal("D(b," + labels + ")=L(b," + labels + ")"),
              testing::StartsWith("a rank is at most 64"));
  EXPECT_EQ(talsh_refusal(std::string(100'000, 'D')),
            "the pattern has 100000 bytes, but the limit is 65536");
}

TEST(TalshPattern, IsQuotedWithoutWhatATerminalWouldNotShow) {
  EXPECT_THAT(talsh_refusal("D(\x1b[2J\xff"), testing::EndsWith(R"(: D(\x1b[2J\xff)"));
}

TEST(Binding, FindsEachOfManySizes) {
  std::vector<std::string> names;
  std::string pattern = "a -> (a";
  for (std::size_t i = 0; i < 1000; ++i) pattern += " " + names.emplace_back(numbered(i));
  pattern += ")";
  Call call{.pattern = pattern, .inputs = {{2}}, .verb = Verb::repeat};
  for (std::size_t i = 0; i < names.size(); ++i)
    call.sizes.push_back({names[i], i % 97 == 0 ? 3 : 1});
  const Binding binding = bind_shapes(call);
  for (std::size_t i = 0; i < names.size(); ++i) {
    EXPECT_EQ(binding.extents[i + 1], call.sizes[i].extent);
  }
  for (const char* absent : {"", "n", "n1000", "z"}) {
    call.sizes.back().name = absent;
    EXPECT_THAT(message_of(call), testing::HasSubstr("no such axis"));
  }
}

/// `(n0 n1 h), (n1 n2 h), ...`, where only the last label and `h` have an axis of their own.
TEST(Binding, SplitsAChainOfGroupsFromItsFarEnd) {
  constexpr std::size_t count = 300;
  const auto extent = [](std::size_t i) { return static_cast<Index>(2 + (i % 5)); };
  std::string pattern;
  std::vector<AxisValues> inputs;
  for (std::size_t i = 0; i < count; ++i) {
    pattern += "(" + numbered(i) + " " + numbered(i + 1) + " h), ";
    inputs.push_back({extent(i) * extent(i + 1) * 7});
  }
  pattern += numbered(count) + " h -> n0 n1 n2 n3";
  inputs.push_back({extent(count), 7});
  EXPECT_THAT(
      result_shape(bind_shapes({.pattern = pattern, .inputs = inputs, .verb = Verb::contract})),
      testing::ElementsAre(2, 3, 4, 5));

  // An extent that is not known yet leaves open all that depends on it.
  inputs[1] = {dyn};
  const std::vector<std::span<const Index>> shapes(inputs.begin(), inputs.end());
  const notation::Labelling found =
      notation::labelling(pattern, notation::dialect_of(Verb::contract), shapes, {});
  EXPECT_THAT(std::span(found.extents).first(5), testing::ElementsAre(dyn, dyn, 7, 4, 5));

  inputs[1] = {3 * 4 * 7 + 1};
  EXPECT_THAT(message_of({.pattern = pattern, .inputs = inputs, .verb = Verb::contract}),
              testing::HasSubstr("has extent 85 in operand 2, shape (85), which is not divisible"));
}

}  // namespace
}  // namespace ricci::test
