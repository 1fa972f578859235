#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "bind_shapes.hpp"
#include "support/labels.hpp"

namespace ricci::test {
namespace {

/// All that follows the sentence.
std::string excerpt_of(const Call& call) {
  const std::string message = message_of(call);
  return message.substr(message.find('\n') + 1);
}

std::string sentence_of(const Call& call) {
  const std::string message = message_of(call);
  return message.substr(0, message.find('\n'));
}

TEST(Message, NamesTheAxisTheOperandsAndBothExtents) {
  EXPECT_EQ(
      message_of({"ij,jk->ik", {{2, 3}, {4, 5}}}),
      "einsum: axis 'j' has extent 3 in operand 1, shape (2, 3), but 4 in operand 2, shape (4, 5)\n"
      "  ij,jk->ik\n"
      "   ^ ^");
}

TEST(Message, BlamesTheOperandThatWasNotBroadcast) {
  EXPECT_EQ(message_of({"i,,i,i", {{1}, {}, {2}, {3}}}),
            "einsum: axis 'i' has extent 2 in operand 3, shape (2), but 3 in operand 4, shape (3)\n"
            "  i,,i,i\n"
            "     ^ ^");
}

TEST(Message, NumbersTheAxesOfAnEllipsis) {
  EXPECT_EQ(message_of({"i...,...", {{5, 2, 3}, {4}}}),
            "einsum: '...' has extent 3 on axis 2 of operand 1, shape (5, 2, 3), but 4 on axis 0 "
            "of operand 2, shape (4)\n"
            "  i...,...\n"
            "   ^^^ ^^^");
}

TEST(Message, ExplainsADiagonal) {
  EXPECT_EQ(message_of({"iji", {{2, 3, 4}}}),
            "einsum: the diagonal 'i' has extent 2 on axis 0 but 4 on axis 2 of operand 1, shape "
            "(2, 3, 4)\n"
            "  iji\n"
            "  ^ ^");
}

TEST(Message, UnderlinesATermOfTheWrongRank) {
  EXPECT_EQ(message_of({"i, jk ->i", {{2}, {2, 3, 4}}}),
            "einsum: operand 2, shape (2, 3, 4), has rank 3, but its term names 2 axes\n"
            "  i, jk ->i\n"
            "     ^^");
  EXPECT_EQ(sentence_of({"i...", {{}}}),
            "einsum: operand 1, shape (), has rank 0, but its term names at least 1 axis");
  EXPECT_EQ(excerpt_of({"i,", {{2}, {2}}}), "  i,\n    ^");
}

TEST(Message, SaysWhenWordsWouldFit) {
  EXPECT_EQ(
      message_of({"row k, k ... col", {{2, 3}, {3, 4}}}),
      "einsum: operand 1, shape (2, 3), has rank 2, but its term names 4 axes\n"
      "  row k, k ... col\n"
      "  ^^^^^\n"
      "The ranks would fit if each word were one label, but einsum reads each character as one. "
      "Use contract, which reads words.");
}

std::string word_message(Verb verb, std::string_view pattern, std::vector<AxisValues> inputs,
                         std::vector<AxisSize> sizes = {}) {
  return message_of(
      {.pattern = pattern, .inputs = std::move(inputs), .verb = verb, .sizes = std::move(sizes)});
}

TEST(Message, SaysWhenCharactersWouldFit) {
  EXPECT_EQ(word_message(Verb::contract, "ij,j->i", {{2, 3}, {3}}),
            "contract: operand 1, shape (2, 3), has rank 2, but its term names 1 axis\n"
            "  ij,j->i\n"
            "  ^^\n"
            "The ranks would fit if each character were one label, but this pattern is read as "
            "words. Put spaces between the labels, or use einsum with the pattern first.");
}

TEST(Message, NamesTheSizesOfAGroup) {
  using testing::StartsWith;
  EXPECT_EQ(word_message(Verb::rearrange, "b (h p) -> b h p", {{5, 7}}, {{"p", 2}}),
            "rearrange: axis '(h p)' has extent 7 in operand 1, shape (5, 7), which is not "
            "divisible by 2 (p = 2)\n"
            "  b (h p) -> b h p\n"
            "    ^^^^^");
  EXPECT_THAT(word_message(Verb::einops, "sum(...) (h:3 p:2) -> h p", {{5, 7}}),
              StartsWith("einops: axis '(h:3 p:2)' has extent 7 in operand 1, shape (5, 7), but "
                         "its size is 6 (h = 3, p = 2)\n"));
  EXPECT_THAT(word_message(Verb::reduce, "(h p) -> h", {{6}}),
              StartsWith("reduce: axis '(h p)' has extent 6 in operand 1, shape (6), but only one "
                         "of its sizes can be inferred, and these are missing: 'h', 'p'\n"));
  EXPECT_EQ(word_message(Verb::repeat, "h -> h", {{6}}, {{"n", 2}}),
            "repeat: the size 2 is given for 'n', but the pattern has no such axis\n  h -> h");
}

TEST(Message, CountsTheDestinationOfAnAssignment) {
  EXPECT_EQ(
      word_message(Verb::contract, "D(a)=L(a,k)*R(k)", {{2, 3}, {4}}),
      "contract: axis 'k' has extent 3 in operand 2, shape (2, 3), but 4 in operand 3, shape (4)\n"
      "  D(a)=L(a,k)*R(k)\n"
      "           ^    ^");
}

TEST(Message, CountsOperands) {
  EXPECT_EQ(message_of({"i,jk", {{2}}}),
            "einsum: the pattern has 2 input terms, but the call has 1 operand\n  i,jk\n    ^^");
  EXPECT_EQ(message_of({"i", {{2}, {2}}}),
            "einsum: the pattern has 1 input term, but the call has 2 operands\n  i");
  EXPECT_EQ(message_of({""}), "einsum: the pattern has 1 input term, but the call has 0 operands");
}

TEST(Message, ComparesTheOutputAndCWithTheResult) {
  EXPECT_EQ(message_of({"ij->ji", {{2, 3}}, AxisValues{3, 1}}),
            "einsum: axis 'i' has extent 2 in the result, shape (3, 2), but 1 in the output, shape "
            "(3, 1)\n"
            "  ij->ji\n"
            "       ^");
  EXPECT_EQ(sentence_of({"i", {{1}}, std::nullopt, AxisValues{3}}),
            "einsum: axis 'i' has extent 1 in the result, shape (1), but 3 in C, shape (3)");
  EXPECT_EQ(sentence_of({"ij", {{2, 3}}, AxisValues{6}}),
            "einsum: the result, shape (2, 3), has rank 2, but the output, shape (6), has rank 1");
}

TEST(Message, RefusesImpossibleShapes) {
  EXPECT_EQ(sentence_of({"ij", {{2, dyn}}}),
            "einsum: axis 1 of operand 1, shape (2, -1), has the negative extent -1");
  EXPECT_EQ(sentence_of({"i->ii", {{4294967296}}}),
            "einsum: the result, shape (4294967296, 4294967296), is too large: its size overflows "
            "64 bits");
}

TEST(Message, PointsAtEachMistakeInTheText) {
  EXPECT_EQ(message_of({"i_j"}),
            "einsum: '_' is no label: a label is an ASCII letter or a character beyond ASCII\n  "
            "i_j\n   ^");
  EXPECT_EQ(message_of({"i.."}), "einsum: '.' is not part of an ellipsis, '...'\n  i..\n   ^");
  EXPECT_EQ(message_of({"i-i"}), "einsum: '-' is not part of an arrow, '->'\n  i-i\n   ^");
  EXPECT_EQ(message_of({",...i..."}),
            "einsum: the term of operand 2 has a second '...'\n  ,...i...\n       ^^^");
  EXPECT_EQ(message_of({"i->->"}), "einsum: the pattern has a second '->'\n  i->->\n     ^^");
  EXPECT_EQ(message_of({"i->i,"}),
            "einsum: a comma follows '->', but there is only one result\n  i->i,\n      ^");
  EXPECT_EQ(message_of({"i->ik"}),
            "einsum: axis 'k' of the result is in no operand\n  i->ik\n      ^");
}

TEST(Message, PlacesCaretsByColumn) {
  EXPECT_EQ(excerpt_of({"αβ,βγ", {{2, 3}, {4, 5}}}), "  αβ,βγ\n   ^ ^");
  EXPECT_EQ(excerpt_of({"漢字,字", {{2, 3}, {4}}}), "  漢字,字\n    ^^ ^^");
}

TEST(Message, EscapesWhatATerminalWouldNotShow) {
  EXPECT_EQ(excerpt_of({"i\x1b[0m\n"}), "  i\\x1b[0m\\n\n   ^^^^");
  EXPECT_EQ(excerpt_of({std::string_view("i\0j", 3)}), "  i\\x00j\n   ^^^^");
  EXPECT_EQ(message_of({"α\xCE"}), "einsum: the pattern is not valid UTF-8\n  α\\xce\n   ^^^^");
  EXPECT_EQ(message_of({"e->\u0301"}),
            "einsum: axis '\\u0301' of the result is in no operand\n  e->\\u0301\n     ^^^^^^");
  EXPECT_EQ(excerpt_of({"\u009b\u2028->j"}), "  \\x9b\\u2028->j\n              ^");
}

TEST(Message, ShowsOnlyTheSurroundingsInALongPattern) {
  const std::string spaces(100, ' ');
  const std::string near(18, ' ');
  EXPECT_EQ(excerpt_of({"i" + spaces + "," + spaces + "i" + spaces, {{2}, {3}}}),
            "  i" + near + "[..]" + near + "i" + near + "[..]\n  ^" + near + "    " + near + "^");

  const std::string pattern = chain_pattern(5000);
  Call call{pattern, std::vector<AxisValues>(5000, {2, 2})};
  call.inputs[3000][0] = 3;
  EXPECT_THAT(sentence_of(call), testing::HasSubstr("but 3 in operand 3001, shape (3, 2)"));
  EXPECT_LT(message_of(call).size(), 300U);
}

}  // namespace
}  // namespace ricci::test
