#include <array>
#include <bit>
#include <complex>
#include <random>
#include <vector>

#include "text_files.hpp"

namespace ricci::test {
namespace {

using Elements = std::vector<std::complex<double>>;

Elements elements_of(const MixedTensor& tensor) {
  const SparseTensor stored =
      tensor.is_sparse() ? tensor.sparse() : sparse::from_dense(tensor.dense());
  const AnyTensor dense = sparse::to_dense(sparse::with_dtype(stored, DType::complex128));
  const auto elements = dense.read<std::complex<double>>();
  return {elements.begin(), elements.end()};
}

TEST_F(TextFiles, ReadEveryObjectFieldAndSymmetry) {
  const std::complex<double> i(0, 1);
  const struct {
    std::string_view banner, rest;
    Shape shape;
    Elements elements;
  } cases[] = {
      {"matrix coordinate real general",
       "2 3 3\n2 3 1.5\n1 2 -2\n2 3 1\n",
       {2, 3},
       {0, -2, 0, 0, 0, 2.5}},
      {"matrix coordinate integer symmetric",
       "2 2 2\n1 1 4\n2 1 2147483648\n",
       {2, 2},
       {4, 0x1p31, 0x1p31, 0}},
      {"matrix coordinate real symmetric",
       "3 3 2\n1 2 4\n3 1 5\n",
       {3, 3},
       {0, 4, 5, 4, 0, 0, 5, 0, 0}},
      {"matrix coordinate real skew-symmetric", "2 2 1\n2 1 7\n", {2, 2}, {0, -7, 7, 0}},
      {"matrix coordinate complex hermitian",
       "2 2 2\n2 1 1 2\n2 2 3 0\n",
       {2, 2},
       {0, 1. - 2. * i, 1. + 2. * i, 3}},
      {"matrix coordinate complex symmetric", "2 2 1\n2 1 0 2\n", {2, 2}, {0, 2. * i, 2. * i, 0}},
      {"matrix coordinate pattern symmetric", "2 2 2\n1 1\n2 1\n", {2, 2}, {1, 1, 1, 0}},
      {"matrix coordinate real general", "1 2 0", {1, 2}, {0, 0}},
      {"matrix array integer general", "2 3\n1\n2\n3\n4\n5\n6\n", {2, 3}, {1, 3, 5, 2, 4, 6}},
      {"matrix array real symmetric",
       "3 3\n1\n2\n3\n4\n5\n6\n",
       {3, 3},
       {1, 2, 3, 2, 4, 5, 3, 5, 6}},
      {"matrix array real skew-symmetric",
       "3 3\n1\n2\n3\n",
       {3, 3},
       {0, -1, -2, 1, 0, -3, 2, 3, 0}},
      {"matrix array complex hermitian",
       "2 2\n1 0\n2 3\n4 0\n",
       {2, 2},
       {1, 2. - 3. * i, 2. + 3. * i, 4}},
      {"vector array double general", "2\n8\n9\n", {2}, {8, 9}},
      {"vector coordinate complex general", "3 2\n3 1 1\n3 1 0\n", {3}, {0, 0, 2. + i}},
  };
  for (const auto& [banner, rest, shape, elements] : cases) {
    SCOPED_TRACE(banner);
    const MixedTensor tensor = mtx(banner, rest);
    EXPECT_EQ(tensor.is_sparse(), banner.find("coordinate") != std::string_view::npos);
    EXPECT_EQ(tensor.dtype() == DType::int64, banner.find("integer") != std::string_view::npos);
    EXPECT_EQ(shape_of(tensor), shape);
    EXPECT_EQ(elements_of(tensor), elements);
    EXPECT_EQ(read_matrix_market_header(folder / "a.mtx").extents, shape);
  }
  const MixedTensor tensor = tns("# of rank 3\n2 1 3 6.5\n1 1 1 -1\n2 1 3 1\n");
  EXPECT_EQ(shape_of(tensor), (Shape{2, 1, 3}));
  EXPECT_EQ(elements_of(tensor), (Elements{-1, 0, 0, 0, 0, 7.5}));
  EXPECT_EQ(shape_of(tns("1 2 5\n", {.shape = Shape{3, 4}})), (Shape{3, 4}));
}

TEST_F(TextFiles, ReadTheSameHoweverTheyWereSaved) {
  const Elements expected = {1, 0, 0, 0, 0, 1000};
  const std::string_view bodies[] = {
      "1 1 1\n2 3 1000",
      "1 1 1\r\n2 3 1000\r\n\x1a",
      "1 1 1\r2 3 1000\r",
      "\n \t\n\t1\t1\t1\t\n\n  2   3  1000  \n\n\n",
      "% caf\xc3\xa9\n1 1 1 % one\n# caf\xe9\n2\u00a03 1000\n%",
      "+1 01 +1\n2 3 1.0D+03\n",
      "1.000e+00 1. .1d1\n2 0.3E1 0.1+004\n",
  };
  for (const std::string_view body : bodies) {
    SCOPED_TRACE(body);
    for (const std::string_view head :
         {"%%MatrixMarket matrix coordinate real general\n2 3 2\n",
          "\xef\xbb\xbf%%MATRIXMARKET\tMatrix  COORDINATE Integer General \r\n\r\n%\r\n 2\t3 "
          "+2\r\n",
          "\n% title\r%matrixmarket matrix coordinate real general\r2 3 2 % sizes\r"}) {
      EXPECT_EQ(elements_of(load(folder.write("B.MTX", std::string(head).append(body)))), expected);
    }
    EXPECT_EQ(elements_of(tns(body)), expected);
    EXPECT_EQ(elements_of(tns(std::string("\xef\xbb\xbf").append(body))), expected);
  }
  const AnyTensor numbers =
      mtx("vector array real general", "5\n-1e-999\n+Inf\n4.9e-324\n-Infinity\nnan(0x7a2)\n");
  const auto bits = [&](Index i) {
    return std::bit_cast<std::uint64_t>(numbers.read<double>()[i]);
  };
  EXPECT_THAT((std::array{bits(0), bits(1), bits(2), bits(3), bits(4)}),
              testing::ElementsAre(0x8000ULL << 48, 0x7ff0ULL << 48, 1, 0xfff0ULL << 48,
                                   (0x7ff0ULL << 48) + 0x7a2));
  save(folder / "b.mtx", numbers);
  EXPECT_EQ(fingerprint(load(folder / "b.mtx")), fingerprint(numbers));
  EXPECT_EQ(mtx("vector array integer general", "1\n9007199254740993.0\n").dense().read<Index>()[0],
            9007199254740993);
}

TEST_F(TextFiles, RefuseMistakesWithTheirLine) {
  const std::string_view cases[][3] = {
      {"matrix coordinate real general", "2 2 2\n1 1 1\n\n3 1 1\n",
       "line 5: row index 3 is out of range: the extent is 2"},
      {"matrix coordinate real general", "2 2 1\r\n1 0 1\r\n",
       "line 3: column index 0 is out of range: indices start at 1"},
      {"matrix coordinate real general", "2 2 1\r%\r-1 1 1", "line 4: row index -1 is out"},
      {"matrix coordinate real general", "2 2 1\n18446744073709551617 1 1\n",
       "line 3: \"18446744073709551617\" does not fit"},
      {"matrix coordinate real general", "2 2 3\n1 1 1\n2 2 1\n",
       "line 4: the file ends after 2 of the 3 entries that line 2"},
      {"matrix coordinate real general", "2 2 1\n1 1 1\n%\n2 2 1\n1 2 1\n",
       "line 5: the file goes on to 3 entries"},
      {"matrix coordinate real general", "2 2 1\n1 1 1,5\n", "line 3: \"1,5\" has a comma"},
      {"matrix coordinate real general", "2 2 1\n1,1,1.5\n",
       "line 3: an entry must have 2 indices and a value, but"},
      {"matrix coordinate real general", "2 2 1\n1 1 1 0\n", "has 4 fields"},
      {"matrix coordinate real general", "2 2 1\n1 1.5\n", "has 2 fields"},
      {"matrix coordinate real general", "2 2 1\n1 1.5 1\n",
       "line 3: \"1.5\" is not a whole number"},
      {"matrix coordinate real general", "2 2 1\n1 1 1e\n", "line 3: \"1e\" is not a number"},
      {"matrix coordinate real general", "2 2 1\n1 1 +-1\n", "is not a number"},
      {"matrix coordinate real general", "2 2 1\n1 1 2-100\n", "is not a number"},
      {"matrix coordinate real general", "2 2 1\n1 1 1e400\n", "too large for float64"},
      {"matrix coordinate complex general", "2 2 1\n1 1 1-2\n", "a real and an imaginary part"},
      {"matrix coordinate integer general", "2 2 1\n1 1 9223372036854775808\n",
       "does not fit in int64"},
      {"matrix coordinate integer skew-symmetric", "2 2 1\n2 1 -9223372036854775808\n",
       "line 3: the matrix is skew"},
      {"matrix coordinate real symmetric", "2 2 2\n2 1 1\n1 2 1\n",
       "line 4: a symmetric file lists one triangle, but has both (1, 2) here and (2, 1) in line "
       "3"},
      {"matrix coordinate real symmetric", "2 3 0\n", "line 2: a symmetric matrix must be square"},
      {"matrix coordinate real general", "2 2\n",
       "line 2: the size line must be \"rows columns entries\""},
      {"matrix coordinate real general", "2 -2 0\n", "line 2: a size is negative"},
      {"matrix coordinate real general", "%\n", "line 2: the file ends before its size line"},
      {"matrix coordinate real", "1 1 0\n", "line 1: the banner's symmetry is missing"},
      {"matrix sparse real general", "1 1 0\n", "line 1: the banner's format is \"sparse\""},
      {"matrix array real general", "2 2\n1 2\n3 4\n", "line 3: each line must hold one element"},
      {"matrix array pattern general", "1 1\n", "line 1: an array lists values"},
      {"matrix array real general", "%ricci: dtype=real\n1 1\n1\n",
       "line 2: \"real\" is not a dtype"},
      // None of these may allocate what it claims.
      {"matrix coordinate real general", "9 9 9000000000000000000\n1 1 1\n",
       "line 3: the file ends after 1 of"},
      {"matrix array real symmetric", "3000000000 3000000000\n1\n",
       "ends after 1 of the 4500000001500000000"},
      {"matrix array real general", "9000000000000 9000000000000\n1\n",
       "line 2: the number of elements overflows"},
  };
  for (const auto& [banner, rest, reason] : cases) {
    EXPECT_THAT(
        refusal("a.mtx", std::string("%%MatrixMarket ").append(banner).append("\n").append(rest)),
        testing::AllOf(testing::HasSubstr("a.mtx"), testing::HasSubstr(reason)));
  }
  using std::string_view_literals::operator""sv;
  const std::string_view files[][3] = {
      {"a.mtx", "\n1 1 1\n", "line 2: \"1 1 1\" comes before any banner"},
      {"a.mtx", "\xff\xfe%\0%\0"sv, "UTF-16"},
      {"a.tns", "\x31\0 \0\x31\0"sv, "UTF-16"},
      {"a.mtx", "\x1f\x8b\x08", "gzip"},
      {"a.mtx.gz", "\x1f\x8b\x08", "compressed"},
      {"a.txt", "1 1\n", "must end in"},
      {"a.tns", "", "empty"},
      {"a.tns", "# nothing\n", "no entry"},
      {"a.tns", "1 1 2\n1 2 1 2\n", "line 2: an entry must have 2 indices and a value"},
      {"a.tns", "#\n1 1 0 2\n", "line 2: index 0 in field 3 is out of range"},
      {"a.tns", "1 1 2,5\n", "line 1: \"2,5\" has a comma"},
      {"a.tns", "1,1,2\n", "line 1: an entry has indices and a value, separated by spaces"},
      {"a.tns", "#ricci: shape=(2)\n3 1\n", "line 2: index 3 in field 1 is out of range"},
      {"a.tns", "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 1\n",
       "should end in .mtx"},
  };
  for (const auto& [name, text, reason] : files)
    EXPECT_THAT(refusal(name, text), testing::HasSubstr(reason));
  EXPECT_THAT([&] { tns("#ricci: shape=(2)\n1 1\n", {.shape = Shape{3}}); },
              refuses("states the shape (2)"));
}

TEST_F(TextFiles, HugeShapesCostOnlyTheirEntries) {
  const SparseTensor tall =
      mtx("matrix coordinate real symmetric", "4000000000000 4000000000000 1\n4000000000000 2 5\n");
  EXPECT_EQ(tall.format(), Format::coo);
  EXPECT_EQ(tall.get<double>({1, 3999999999999}), 5);
  EXPECT_EQ(tns("9000000000000000000 9000000000000000000 2 1\n").sparse().entries(), 1);
}

TEST_F(TextFiles, KeepEntriesAndLineNumbersAcrossPieces) {
  constexpr Index count = 60000;
  constexpr std::string_view ends[] = {"\n", "\r\n", " \r", "\n \n", "\n% remark\r\n"};
  std::mt19937_64 random(2);
  std::string body = "70000 70000 60000\n";
  Index lines = 2;
  for (Index k = 1; k <= count; ++k) {
    const std::size_t end = random() % std::size(ends);
    const std::string row = std::to_string(k + 1);
    body.append(row).append(" 1 ").append(row).append(ends[end]);
    lines += end < 3 ? 1 : 2;
  }
  const SparseTensor a = mtx("matrix coordinate integer skew-symmetric", body);
  ASSERT_EQ(a.entries(), 2 * count);
  const std::span<const Index> values = a.values().as<Index>();
  Index wrong = 0;
  for (Index k = 0; k < count; ++k)
    wrong += values[k] != -(k + 2) || values[count + k] != k + 2 ? 1 : 0;
  EXPECT_EQ(wrong, 0);
  save(folder / "b.mtx", a, {.context = {.threads = 3}});
  EXPECT_TRUE(fingerprint(load(folder / "b.mtx")) == fingerprint(a));
  EXPECT_THAT([&] { mtx("matrix coordinate integer general", body + "1 1 x\n0 0 0\n"); },
              refuses(std::string("line ").append(std::to_string(lines + 1)).append(": \"x\"")));
}

}  // namespace
}  // namespace ricci::test
