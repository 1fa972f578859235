// One corpus, checked by the compiler and again at run time.

#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <span>
#include <string_view>

#include <gtest/gtest.h>

#include <ricci/notation/check.hpp>

#include "bind_shapes.hpp"

namespace ricci::test {
namespace {

using enum notation::FaultKind;
using enum Verb;

struct Case {
  std::string_view pattern;
  std::initializer_list<std::initializer_list<Index>> inputs;
  std::initializer_list<Index> result;
  notation::FaultKind fault = none;
  Verb verb = Verb::einsum;
  AxisSize given[2] = {};

  constexpr std::span<const AxisSize> sizes() const {
    return {given, std::ranges::find(given, "", &AxisSize::name)};
  }
};

constexpr Index huge = Index{1} << 32;

constexpr Case corpus[] = {
    {"ij,jk->ik", {{2, 3}, {3, 4}}, {2, 4}},
    {"jk,ij", {{3, 4}, {2, 3}}, {2, 4}},
    {"bAa", {{2, 3, 4}}, {3, 4, 2}},
    {"", {{}}, {}},
    {",i,->i", {{}, {5}, {}}, {5}},
    {"αβ, β漢 -> 漢α", {{2, 3}, {3, 4}}, {4, 2}},
    {"ii", {{3, 3}}, {}},
    {"tiijj->ij", {{2, 3, 3, 4, 4}}, {3, 4}},
    {"i->ii", {{3}}, {3, 3}},
    {"i,i", {{2}, {1}}, {}},
    {"i,i,i->i", {{1}, {4}, {1}}, {4}},
    {"ii,i->i", {{1, 1}, {3}}, {3}},
    {"ij,ij->ij", {{1, 3}, {0, 3}}, {0, 3}},
    {"ij,jk", {{3, 0}, {0, 4}}, {3, 4}},
    {"...ij,...j->...i", {{2, 5}, {11, 3, 2, 7, 5}}, {11, 3, 2, 7, 2}},
    {"i...,...i", {{2, 3, 1}, {4, 2}}, {3, 4}},
    {"a...b->b...a", {{2, 3, 4, 5}}, {5, 3, 4, 2}},
    {"...i->i", {{2, 3, 4}}, {4}},
    {"i->...i", {{2}}, {2}},
    {"i,j->", {{huge}, {huge}}, {}},

    {"i\xFF", {{2}}, {}, malformed_utf8},
    {"i1", {{2, 2}}, {}, bad_character},
    {"(ij)", {{2}}, {}, bad_character},
    {"i..", {{2}}, {}, broken_ellipsis},
    {"....", {{2}}, {}, broken_ellipsis},
    {". ..", {{2}}, {}, broken_ellipsis},
    {"i- >i", {{2}}, {}, broken_arrow},
    {"i>i", {{2}}, {}, broken_arrow},
    {"...i...", {{2}}, {}, second_ellipsis},
    {"...->......", {{2}}, {}, second_ellipsis},
    {"i->i->i", {{2}}, {}, second_arrow},
    {"ij->i,j", {{2, 2}}, {}, second_output},
    {"i->j", {{2}}, {}, unknown_label},
    {"i,i", {{2}}, {}, operand_count},
    {"i", {{2}, {2}}, {}, operand_count},
    {"i", {{-2}}, {}, negative_extent},
    {"i", {{2, 2}}, {}, rank},
    {"i j k...", {{2, 2}}, {}, rank},
    {"row k, k col -> row col", {{2, 3}, {3, 4}}, {}, rank_of_words},
    {"row k, k col -> row col", {{2, 3}, {3}}, {}, rank},
    {"ii", {{2, 3}}, {}, diagonal},
    {"ii", {{1, 3}}, {}, diagonal},
    {"i,i", {{2}, {3}}, {}, extent},
    {"i,i", {{0}, {3}}, {}, extent},
    {"...,...", {{2, 3}, {2}}, {}, extent},
    {"i,j", {{huge}, {huge}}, {}, result_size},
    {"i,j,k", {{0}, {huge}, {huge}}, {}, result_size},

    {"b (h p) c_2 -> c_2 (p b) h", {{2, 12, 5}}, {5, 6, 4}, none, rearrange, {{"p", 3}}},
    {"a ... z -> a (... z)", {{2, 3, 4, 5}}, {2, 60}, none, rearrange},
    {"a .. -> (..) () a 1", {{2}}, {1, 1, 2, 1}, none, rearrange},
    {"1(a 1)()->(a)", {{1, 4, 1}}, {4}, none, rearrange},
    {"(höhe p:2) -> p:2 höhe", {{0}}, {2, 0}, none, rearrange, {{"p", 2}}},
    {"max(p) -> p max", {{2, 3}}, {3, 2}, none, rearrange},
    {"(h 2) (w 2) ... -> w 1 h", {{4, 6, 5}}, {3, 1, 2}, none, reduce},
    {"h -> (h 2) {n} 3", {{4}}, {8, 0, 3}, none, repeat, {{"n", 0}}},
    {"b (h max(p:2)) mean(w) -> h b copy:3", {{5, 8, 7}}, {4, 5, 3}, none, einops},
    {"sum(a (b 2)) c min(...) -> c", {{2, 4, 3, 5, 6}}, {3}, none, einops},
    {"row k, k col -> row col", {{2, 3}, {1, 4}}, {2, 4}, none, word_einsum},
    {"batch (head d), head d -> batch head", {{5, 6}, {2, 3}}, {5, 2}, none, contract},
    {"(a b), (b c), c -> a", {{12}, {6}, {2}}, {4}, none, contract},
    {"(h d), h, d -> h", {{12}, {1}, {3}}, {4}, none, contract},
    {"(h d), h -> d", {{12}, {1}}, {12}, none, contract},
    {"z k, k a", {{2, 3}, {3, 4}}, {4, 2}, none, contract},
    {"D(a,b)+=L+(a,k)*R(k,b)", {{2, 3}, {3, 4}}, {2, 4}, none, contract},
    {" s( ) = x_( i, (j k:2) ) * y(i)", {{3, 4}, {3}}, {}, none, contract},
    {"b i j, j -> j b i", {{2, 3, 1}, {4}}, {4, 2, 3}, none, map},

    {"a\t-> a", {{2}}, {}, misplaced, rearrange},
    {"a_ -> a_", {{2}}, {}, bad_name, rearrange},
    {"_ -> _", {{2}}, {}, bad_name, rearrange},
    {"2a -> 2a", {{2}}, {}, bad_name, rearrange},
    {"a... -> a...", {{2}}, {}, bad_name, rearrange},
    {"a: -> a", {{2}}, {}, bad_size, rearrange},
    {"a -> a 9223372036854775808", {{2}}, {}, bad_size, repeat},
    {"a -> a {n", {{2}}, {}, broken_braces, repeat},
    {"a -> a 0", {{2}}, {}, empty_anonymous, repeat},
    {"(a -> a", {{2}}, {}, unbalanced, rearrange},
    {"a -> a)", {{2}}, {}, unbalanced, rearrange},
    {"(a (b)) -> a b", {{2}}, {}, nested_group, rearrange},
    {"(a ...) -> a ...", {{2}}, {}, grouped_ellipsis, rearrange},
    {"(a b) -> a", {{2}}, {}, unnamed_axis, word_einsum},
    {"a 1 -> a", {{2, 1}}, {}, unnamed_axis, word_einsum},
    {"a b", {{2, 3}}, {}, missing_arrow, word_einsum},
    {"a, a -> a", {{2}, {2}}, {}, many_terms, reduce},
    {"a, a, a, a -> a", {{2}}, {}, many_terms, map},
    {"D+(a)=L(a)", {{2}}, {}, broken_assignment, contract},
    {"D(a)=L(a b)", {{2, 3}}, {}, broken_assignment, contract},
    {"D(a)=L(a)*", {{2}}, {}, broken_assignment, contract},
    {"a top(b) -> a", {{2, 3}}, {}, unknown_reducer, einops},
    {"max(sum(a)) ->", {{2}}, {}, misplaced_reducer, einops},
    {"a -> max(a)", {{2}}, {}, misplaced_reducer, einops},
    {"a a -> a", {{2, 2}}, {}, duplicate_label, reduce},
    {"a -> a a", {{2}}, {}, duplicate_label, word_einsum},
    {"a 2 -> a 2", {{2, 2}}, {}, unknown_label, rearrange},
    {"a -> a ...", {{2}}, {}, unknown_label, repeat},
    {"D(a,b)=L(a)", {{2}}, {}, unknown_label, contract},
    {"a ... -> a", {{2}}, {}, dropped_label, rearrange},
    {"a b, b -> a", {{2, 3}, {3}}, {}, dropped_label, map},
    {"a b -> a", {{2, 3}}, {}, missing_reducer, einops},
    {"max(a) -> a", {{2}}, {}, kept_reduced, einops},
    {"a -> a", {{2}}, {}, unused_size, rearrange, {{"b", 2}}},
    {"a -> a n", {{2}}, {}, negative_size, repeat, {{"n", -2}}},
    {"a -> a n:2", {{2}}, {}, two_sizes, repeat, {{"n", 3}}},
    {"a -> a n", {{2}}, {}, missing_size, repeat},
    {"{a} -> a", {{2}}, {}, missing_size, rearrange},
    {"ij,jk->ik", {{2, 3}, {3, 4}}, {}, rank_of_characters, contract},
    {"ij->ji", {{2, 3}}, {}, rank_of_characters, rearrange},
    {"ij->ij", {{2, 3, 4}}, {}, rank, rearrange},
    {"a 1 -> a", {{2, 3}}, {}, sized_extent, rearrange},
    {"a -> a", {{1}}, {}, sized_extent, map, {{"a", 3}}},
    {"(h d), h, d ->", {{12}, {5}, {3}}, {}, sized_extent, contract},
    {"(h p:2) -> h p", {{7}}, {}, indivisible, rearrange},
    {"(h p) -> h p", {{6}}, {}, ambiguous_split, rearrange},
    {"(h p:0) -> h p", {{0}}, {}, split_by_zero, rearrange},
    {"(a b c) -> a b c", {{0}}, {}, group_size, rearrange, {{"a", huge}, {"b", huge}}},
    {"a -> (a n)", {{huge}}, {}, group_size, repeat, {{"n", huge}}},
};

/// What only a type can say.
constexpr Case dynamic_corpus[] = {
    {"ij,jk", {{2, 3}, {3, dyn}}, {2, dyn}},
    {"i,i->i", {{dyn}, {3}}, {3}},
    {"i,i->i", {{3}, {dyn}}, {3}},
    {"i,i->i", {{1}, {dyn}}, {dyn}},
    {"i,i->i", {{dyn}, {1}}, {dyn}},
    {"i,i->i", {{dyn}, {0}}, {0}},
    {"ii->i", {{dyn, 3}}, {3}},
    {"...,...", {{dyn, 1}, {4}}, {dyn, 4}},
    {"i,i,i", {{2}, {dyn}, {3}}, {}, extent},
    {"iii", {{1, dyn, 3}}, {}, diagonal},
    {"b (h p:2) c -> (b h) (p c)", {{dyn, 8, 3}}, {dyn, 6}, none, rearrange},
    {"(h p) -> h p", {{8}}, {dyn, dyn}, none, rearrange, {{"p", dyn}}},
    {"(h:4 p) -> h p", {{8}}, {4, 2}, none, rearrange, {{"p", dyn}}},
    {"a:3 b -> (a b) a2:0", {{dyn, 0}}, {0, 0}, none, repeat},
    {"(h d), h, d -> h d", {{12}, {dyn}, {3}}, {4, 3}, none, contract},
    {"(a:3 b c) -> a b c", {{10}}, {}, indivisible, rearrange, {{"b", dyn}}},
    {"(h p) -> h p", {{dyn}}, {}, ambiguous_split, rearrange},
};

constexpr bool holds(const Case& c, bool from_types) {
  SmallVector<notation::Shape> shapes;
  for (const auto& shape : c.inputs) shapes.push_back(shape);
  const notation::Resolved resolved =
      notation::check(notation::parse(c.pattern, notation::dialect_of(c.verb)),
                      {.inputs = shapes, .sizes = c.sizes(), .from_types = from_types});
  if (resolved.fault) return resolved.fault.kind == c.fault;
  return c.fault == none && std::ranges::equal(resolved.result_shape(), c.result);
}

constexpr bool holds_for_types(const Case& c) { return holds(c, true); }

// A failure shows the index of the first case that does not hold.
static_assert(std::ranges::find_if_not(corpus, holds_for_types) - corpus == std::ssize(corpus));
static_assert(std::ranges::find_if_not(dynamic_corpus, holds_for_types) - dynamic_corpus ==
              std::ssize(dynamic_corpus));

TEST(Corpus, HoldsAtRunTime) {
  for (const Case& c : corpus) {
    SCOPED_TRACE(c.pattern);
    EXPECT_TRUE(holds(c, false));
    const Call call{.pattern = c.pattern,
                    .inputs = {c.inputs.begin(), c.inputs.end()},
                    .verb = c.verb,
                    .sizes = {c.sizes().begin(), c.sizes().end()}};
    if (c.fault == none) {
      EXPECT_TRUE(std::ranges::equal(result_shape(bind_shapes(call)), c.result));
    } else {
      EXPECT_THROW(bind_shapes(call), Error);
    }
  }
}

}  // namespace
}  // namespace ricci::test
