#include "io/npy_header.hpp"

#include <random>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "npy_bytes.hpp"
#include "support/refusal.hpp"

namespace ricci::test {
namespace {

using testing::ElementsAre;

std::string dictionary(std::string_view descr, std::string_view shape) {
  return fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}\n", descr, shape);
}

NpyHeader parse(std::string_view text, char version = 1) {
  return io::parse_npy_header(npy_bytes(text, std::string(1024, '\0'), version));
}

TEST(NpyHeader, ReadsEachVersion) {
  const std::string text = dictionary("'<f4'", "(2, 3)");
  for (const int version : {1, 2, 3}) {
    const NpyHeader header = parse(text, static_cast<char>(version));
    EXPECT_EQ(header.version, version);
    EXPECT_EQ(header.data_offset, (version == 1 ? 10 : 12) + std::ssize(text));
    EXPECT_THAT(header.layout.byte_strides, ElementsAre(12, 4));
  }
}

TEST(NpyHeader, TakesTheSpellingsOfOtherWriters) {
  for (const char* text : {
           "{'descr': '<i2', 'fortran_order': True, 'shape': (2L, 3L, 5L), }          \n",
           "{u'descr': u'<i2', u'fortran_order': True, u'shape': (2, 3, 5)}\n",
           R"({"shape":(2,3,5,),"fortran_order":True,"descr":"<i2"})",
           " { 'fortran_order' : True ,\n\t'descr' : '<h' , 'shape' : ( 2 , 3 , 5 ) }\r\n",
           "{'descr': '=i2', 'fortran_order': True, 'shape': (2, 3, 5)}\n",
           "{'descr': 'int16', 'fortran_order': True, 'shape': (2, 3, 5)}\n",
       }) {
    SCOPED_TRACE(text);
    const NpyHeader header = parse(text);
    EXPECT_EQ(header.layout.dtype, DType::int16);
    EXPECT_THAT(header.layout.extents, ElementsAre(2, 3, 5));
    EXPECT_THAT(header.layout.byte_strides, ElementsAre(2, 4, 12));
  }
}

TEST(NpyHeader, SingleBytesHaveNoOrder) {
  EXPECT_FALSE(parse(dictionary("'>i1'", "()")).byte_swapped);
  EXPECT_FALSE(parse(dictionary("'<b1'", "()")).byte_swapped);
  EXPECT_NE(parse(dictionary("'<i2'", "()")).byte_swapped,
            parse(dictionary("'>i2'", "()")).byte_swapped);
}

TEST(NpyHeader, RefusesWithTheReason) {
  const std::pair<std::string, std::string> cases[] = {
      {dictionary("'|O'", "(2,)"), "pickled"},
      {dictionary("'<U8'", "(2,)"), "strings"},
      {dictionary("'|S8'", "(2,)"), "strings"},
      {dictionary("'<M8[ns]'", "(2,)"), "dates"},
      {dictionary("'<f16'", "(2,)"), "long doubles"},
      {dictionary("'<V2'", "(2,)"), "untyped bytes"},
      {dictionary("''", "(2,)"), "unknown type"},
      {dictionary("'\x1b[2J'", "(2,)"), R"("\x1b[2J")"},
      {dictionary("[('x', '<f8')]", "(2,)"), "structured"},
      {dictionary("'<f8'", "(-2,)"), "negative"},
      {dictionary("'<f8'", "(2.5,)"), "expected ')' at \".5"},
      {dictionary("'<f8'", "(,)"), "expected an extent"},
      {dictionary("'<f8'", "(9223372036854775808,)"), "overflows"},
      {dictionary("'<f8'", "(4294967296, 4294967296)"), "overflows"},
      {dictionary("'<f8'", "(2305843009213693952,)"), "overflows"},
      {dictionary("'<f8'", "(129,)"), "takes 1032 bytes, but 1024 are there"},
      {dictionary("'<f8'", "()") + "x", "expected only padding"},
      {"{'descr': '<f8', 'fortran_order': 0, 'shape': ()}", "True or False"},
      {"{'descr': '<f8', 'fortran_order': False}", "no 'shape'"},
      {"{'descr': '<f8', 'shape': ()}", "no 'fortran_order'"},
      {"{'strides': (8,)}", "at \"'strides'"},
      {"{'descr': '<f8", "expected a string"},
      {"{}", "no 'descr'"},
      {"", "expected '{' at its end"},
  };
  for (const auto& bad : cases) EXPECT_THAT([&] { parse(bad.first); }, refuses(bad.second));
  EXPECT_THAT([] { parse(dictionary("'<f8'", "()"), 4); }, refuses("version 4.0"));
}

NpyHeader parse_any(std::string_view descr, std::string_view shape = "(2,)") {
  return io::parse_npy_header(npy_bytes(dictionary(descr, shape), std::string(1024, '\0')),
                              NpyElements::fixed_size);
}

TEST(NpyHeader, OpaqueElementsLieAlongOneMoreAxis) {
  const NpyHeader header = parse_any("'>U3'", "(2, 5)");
  EXPECT_THAT(header.shape(), ElementsAre(2, 5));
  EXPECT_THAT(header.layout.extents, ElementsAre(2, 5, 3));
  EXPECT_THAT(header.layout.byte_strides, ElementsAre(60, 12, 4));
  EXPECT_FALSE(header.byte_swapped);
  ASSERT_TRUE(header.opaque);
  EXPECT_EQ(header.opaque->descr, "'>U3'");
}

TEST(NpyHeader, RefusesElementsOfNoSureSize) {
  std::string deep;
  for (int level = 0; level < 1000; ++level) deep += "[('x', ";
  const std::pair<std::string, std::string> cases[] = {
      {"[('x', [('y', '|O')])]", "pickled"},
      {"'|S'", "unknown type"},
      {"'|S-1'", "unknown type"},
      {"'<U99999999999'", "unknown type"},
      {"'<M8[weeks]'", "unknown type"},
      {"'<U129'", "takes 1032 bytes, but 1024 are there"},
      {"[('x', '<f8', (-1,))]", "negative"},
      {"[('x', '<f8', (2305843009213693952,))]", "overflows"},
      {"[('x')]", "expected ','"},
      {deep, "nest over 32 deep"},
  };
  for (const auto& bad : cases) EXPECT_THAT([&] { parse_any(bad.first); }, refuses(bad.second));
}

TEST(NpyHeader, LimitsTheRankAndTheLength) {
  const auto with_rank = [](std::size_t rank) {
    return dictionary("'<f8'", fmt::format("({})", fmt::join(std::vector(rank, 1), ", ")));
  };
  EXPECT_EQ(parse(with_rank(64)).layout.extents.size(), 64U);
  EXPECT_THAT([&] { parse(with_rank(65)); }, refuses("more than 64 axes"));

  std::string text = dictionary("'<f8'", "(7,)");
  text.resize(io::max_npy_header_bytes, ' ');
  EXPECT_THAT(parse(text, 2).layout.extents, ElementsAre(7));
  EXPECT_THAT([&] { parse(text + ' ', 2); }, refuses("the limit is 1048576"));
}

TEST(NpyHeader, EveryPrefixIsTruncated) {
  const std::string file = npy_bytes(dictionary("'<i2'", "(3,)"), "abcdef", 2);
  for (std::size_t size = 1; size < file.size(); ++size) {
    EXPECT_THAT([&] { io::parse_npy_header(file.substr(0, size)); }, refuses("truncated")) << size;
  }
}

TEST(NpyHeader, ADamagedFileIsRefusedOrStaysInBounds) {
  const std::string whole = npy_bytes(dictionary("'<c8'", "(2, 11)"), std::string(176, 'x'));
  const std::string_view likely = "0123456789(){}[],:'\" -L";
  std::mt19937 random(1);
  int accepted = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    // Without a string's spare byte, so that AddressSanitizer sees any read past the end.
    std::vector<char> file(whole.begin(), whole.end());
    for (int damage = 0; damage <= trial % 3; ++damage) {
      file[random() % 75] =
          trial % 2 == 0 ? static_cast<char>(random()) : likely[random() % likely.size()];
    }
    try {
      const NpyHeader header = io::parse_npy_header({file.data(), file.size()});
      Index bytes = size_of(header.layout.dtype);
      for (const Index extent : header.layout.extents) bytes *= extent;
      EXPECT_LE(header.data_offset + bytes, std::ssize(file));
      ++accepted;
    } catch (const Error& error) {
      EXPECT_STRNE(error.what(), "");
    }
  }
  EXPECT_GT(accepted, 0);
}

TEST(NpyHeader, WrittenHeadersAreAlignedAtEveryRank) {
  for (std::size_t rank = 1; rank <= max_rank; ++rank) {
    const AxisValues extents(rank, 0);
    const std::string file = io::format_npy_header(DType::complex128, extents);
    EXPECT_EQ(file.size() % 64, 0U);
    EXPECT_EQ(file.back(), '\n');
    const NpyHeader header = io::parse_npy_header(file);
    EXPECT_EQ(header.layout.extents, extents);
    EXPECT_EQ(header.data_offset, std::ssize(file));
  }
}

}  // namespace
}  // namespace ricci::test
