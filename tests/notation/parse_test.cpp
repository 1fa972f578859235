#include <string>
#include <string_view>

#include <gtest/gtest.h>

#include <ricci/notation/parse.hpp>

namespace ricci::notation {
namespace {

Pattern parse_einsum(std::string_view text) { return parse(text, dialect_of(Verb::einsum)); }

/// The pattern with its output spelled out and no spaces.
std::string canonical(std::string_view text) {
  const Pattern pattern = parse_einsum(text);
  if (pattern.fault) return "fault";
  std::string spelled;
  const auto spell = [&](const Term& term) {
    for (std::size_t axis = term.axes.begin; axis < term.axes.end; ++axis) {
      const Mention& mention = pattern.first_mention(axis);
      spelled += mention.ellipsis ? "..." : pattern.text_at(pattern.labels[mention.label].place);
    }
  };
  for (const Term& term : pattern.inputs) {
    spell(term);
    spelled += &term == &pattern.inputs.back() ? "->" : ",";
  }
  spell(pattern.output);
  return spelled;
}

TEST(Parse, IgnoresSpaces) { EXPECT_EQ(canonical("  i j , ... k  ->  k ... "), "ij,...k->k..."); }

TEST(Parse, KeepsEmptyTerms) {
  EXPECT_EQ(canonical(""), "->");
  EXPECT_EQ(canonical(",i,"), ",i,->i");
  EXPECT_EQ(canonical(" , -> "), ",->");
}

TEST(Parse, ImpliesTheLabelsThatAppearOnceByCodePoint) {
  EXPECT_EQ(canonical("ij,jk"), "ij,jk->ik");
  EXPECT_EQ(canonical("baBA"), "baBA->ABab");
  EXPECT_EQ(canonical("iij,k,k,k"), "iij,k,k,k->j");
  EXPECT_EQ(canonical("𝑥漢βzéα"), "𝑥漢βzéα->zéαβ漢𝑥");
}

TEST(Parse, PutsAnImpliedEllipsisFirst) {
  EXPECT_EQ(canonical("ba,c...,..."), "ba,c...,...->...abc");
}

TEST(Parse, NumbersLabelsByFirstMention) {
  const Pattern pattern = parse_einsum("zα, αb->b");
  ASSERT_EQ(pattern.labels.size(), 3U);
  const std::size_t expected[] = {0, 1, 1, 2, 2};
  for (std::size_t axis = 0; axis < 5; ++axis) {
    EXPECT_EQ(pattern.first_mention(axis).label, expected[axis]);
  }
  EXPECT_EQ(pattern.text_at(pattern.inputs[1].place), "αb");
  EXPECT_EQ(pattern.first_mention(2).place.begin, 5U);
}

TEST(Parse, TakesOnlyLettersAsAsciiLabels) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  for (int code = 0; code < 128; ++code) {
    const char c = static_cast<char>(code);
    const bool allowed = letters.find(c) != std::string_view::npos || c == ' ' || c == ',';
    EXPECT_EQ(!parse_einsum(std::string(1, c)).fault, allowed) << code;
  }
}

// The edges of the table of well-formed byte sequences in RFC 3629, section 4.
TEST(Parse, AcceptsWellFormedUtf8) {
  for (const std::string_view text :
       {"\xC2\x80", "\xDF\xBF", "\xE0\xA0\x80", "\xED\x9F\xBF", "\xEE\x80\x80", "\xEF\xBF\xBF",
        "\xF0\x90\x80\x80", "\xF4\x8F\xBF\xBF"}) {
    const Pattern pattern = parse_einsum(text);
    EXPECT_FALSE(pattern.fault) << testing::PrintToString(text);
    EXPECT_EQ(pattern.labels.size(), 1U);
  }
}

TEST(Parse, RefusesMalformedUtf8) {
  for (const std::string_view text :
       {"\x80", "\xC0\xA0", "\xC1\xBF", "\xC2", "\xC2i", "\xE0\x9F\xBF", "\xE6\xBC", "\xED\xA0\x80",
        "\xED\xBF\xBF", "\xF0\x8F\xBF\xBF", "\xF4\x90\x80\x80", "\xF5\x80\x80\x80", "\xFF"}) {
    EXPECT_EQ(parse_einsum(text).fault.kind, FaultKind::malformed_utf8)
        << testing::PrintToString(text);
  }
}

TEST(Parse, NeverReadsPastTheText) {
  EXPECT_EQ(parse_einsum(std::string_view("α", 1)).fault.kind, FaultKind::malformed_utf8);
  EXPECT_EQ(parse_einsum(std::string_view("...", 2)).fault.kind, FaultKind::broken_ellipsis);
  EXPECT_EQ(parse_einsum(std::string_view("->", 1)).fault.kind, FaultKind::broken_arrow);
}

}  // namespace
}  // namespace ricci::notation
