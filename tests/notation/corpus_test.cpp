// One corpus, checked by the compiler and again at run time.

#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <string_view>

#include <gtest/gtest.h>

#include <ricci/verbs/static_call.hpp>

#include "bind_shapes.hpp"

namespace ricci::test {
namespace {

using enum notation::FaultKind;

struct Case {
  std::string_view pattern;
  std::initializer_list<std::initializer_list<Index>> inputs;
  std::initializer_list<Index> result;
  notation::FaultKind fault = none;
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
};

constexpr bool holds(const Case& c) {
  const auto shape = [&c](std::size_t i) { return notation::Shape(c.inputs.begin()[i]); };
  detail::StaticCall call;
  switch (c.inputs.size()) {
    case 1: call = detail::check_call(c.pattern, {}, {shape(0)}); break;
    case 2: call = detail::check_call(c.pattern, {}, {shape(0), shape(1)}); break;
    default: call = detail::check_call(c.pattern, {}, {shape(0), shape(1), shape(2)});
  }
  return call.fault.kind == c.fault &&
         std::ranges::equal(notation::Shape(call.extents, call.rank), c.result);
}

// A failure shows the index of the first case that does not hold.
static_assert(std::ranges::find_if_not(corpus, holds) - corpus == std::ssize(corpus));
static_assert(std::ranges::find_if_not(dynamic_corpus, holds) - dynamic_corpus ==
              std::ssize(dynamic_corpus));

TEST(Corpus, HoldsAtRunTime) {
  for (const Case& c : corpus) {
    SCOPED_TRACE(c.pattern);
    EXPECT_TRUE(holds(c));
    const Call call{c.pattern, {c.inputs.begin(), c.inputs.end()}};
    if (c.fault == none) {
      EXPECT_TRUE(std::ranges::equal(result_shape(bind_shapes(call)), c.result));
    } else {
      EXPECT_THROW(bind_shapes(call), Error);
    }
  }
}

}  // namespace
}  // namespace ricci::test
