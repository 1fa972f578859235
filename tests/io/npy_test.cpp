#include <ricci/io/npy.hpp>

#include <sys/stat.h>

#include <complex>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <ricci/io/files.hpp>

#include "npy_bytes.hpp"
#include "support/folder.hpp"
#include "support/refusal.hpp"

namespace ricci::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

template <class T>
std::vector<T> stored(const Operand& operand, std::size_t count) {
  std::vector<T> values(count);
  std::memcpy(values.data(), operand.data, count * sizeof(T));
  return values;
}

TEST(NpyReader, SwapsEachHalfOfAComplexNumberAndLeavesTheFile) {
  const Folder folder;
  const std::string file = npy_bytes("{'descr': '>c8', 'fortran_order': False, 'shape': (1,)}",
                                     "\x3f\xc0\0\0\xc0\0\0\0"s);
  const NpyReader reader(folder.write("a.npy", file));
  EXPECT_THAT(stored<std::complex<float>>(reader.operand(), 1),
              ElementsAre(std::complex(1.5F, -2.0F)));
  EXPECT_EQ(folder.read("a.npy"), file);
}

TEST(Load, GivesOnlyValidBools) {
  const Folder folder;
  const std::string_view text = "{'descr': '|b1', 'fortran_order': False, 'shape': (2, 2)}";
  const MixedTensor loaded = load(folder.write("a.npy", npy_bytes(text, "\x30\0\1\xff"s)));
  EXPECT_THAT(stored<char>(loaded, 4), ElementsAre(1, 0, 1, 1));
}

TEST(NpyReader, MapsAFortranFileWithoutACopy) {
  const Folder folder;
  const std::string_view text = "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3)}";
  const NpyReader reader(folder.write("a.npy", npy_bytes(text, "abcdef")));
  EXPECT_THAT(reader.operand().layout.byte_strides, ElementsAre(1, 2));

  std::fstream(folder / "a.npy", std::ios::in | std::ios::out).seekp(-1, std::ios::end).put('!');
  EXPECT_THAT(stored<char>(reader.operand(), 6), ElementsAre('a', 'b', 'c', 'd', 'e', '!'));
}

TEST(NpyReader, ACopyOutlivesTheOriginalAndTheFile) {
  const Folder folder;
  std::optional<NpyReader> original(
      folder.write("a.npy", npy_bytes("{'descr':'|u1','fortran_order':False,'shape':()}", "z")));
  const NpyReader copy = *original;
  original.reset();
  std::filesystem::remove(folder / "a.npy");
  EXPECT_THAT(stored<char>(copy.operand(), 1), ElementsAre('z'));
}

TEST(NpyReader, RefusesOtherFilesByNameAndReason) {
  const Folder folder;
  folder.write("empty", "");
  folder.write("zip", "PK\3\4 and so on");
  folder.write("text", "1,2,3\n");
  std::filesystem::create_directory(folder / "directory");
  ASSERT_EQ(::mkfifo((folder / "fifo").c_str(), 0600), 0);
  const auto reading = [&](const char* name) {
    return [&folder, name] { return NpyReader(folder / name); };
  };
  EXPECT_THAT(reading("absent"), refuses("absent': No such file"));
  EXPECT_THAT(reading("empty"), refuses("empty': the file is empty"));
  EXPECT_THAT(reading("zip"), refuses("such as .npz"));
  EXPECT_THAT(reading("text"), refuses("not a .npy file"));
  EXPECT_THAT(reading("directory"), refuses("it is a directory"));
  EXPECT_THAT(reading("fifo"), refuses("a pipe or a device"));
}

TEST(NpyWriter, WritesTheBytesOfTheFormat) {
  const Folder folder;
  NpyWriter writer(folder / "a.npy", DType::uint8, AxisValues{3});
  std::memcpy(writer.output().data, "xy", 2);
  EXPECT_FALSE(std::filesystem::exists(folder / "a.npy"));
  writer.commit();

  std::string text = "{'descr': '|u1', 'fortran_order': False, 'shape': (3,), }";
  text.resize(117, ' ');
  EXPECT_EQ(folder.read("a.npy"), npy_bytes(text + '\n', "xy\0"s));
  EXPECT_THAT([&] { writer.commit(); }, refuses("spent"));
  EXPECT_THAT([&] { writer.output(); }, refuses("spent"));
}

TEST(NpyWriter, RefusesWhatTheFormatOrTheDiskCannotHold) {
  const Folder folder;
  const auto writing = [&](DType dtype, const AxisValues& extents) {
    return [&folder, dtype, extents] { NpyWriter(folder / "a.npy", dtype, extents).commit(); };
  };
  EXPECT_THAT(writing(DType::bfloat16, {2}),
              testing::ThrowsMessage<DTypeError>(testing::HasSubstr("no bfloat16")));
  EXPECT_THAT(writing(DType::float64, {Index{1} << 40, Index{1} << 40}), refuses("overflows"));
  EXPECT_THAT(writing(DType::uint8, {Index{1} << 62}), refuses("the disk has only"));
  EXPECT_THAT(writing(DType::uint8, AxisValues(65, 1)), refuses("64"));
  EXPECT_THAT(folder.names(), testing::IsEmpty());
}

TEST(SaveNpy, GathersStridesAndConjugates) {
  using Complex = std::complex<double>;
  const Folder folder;
  const Complex values[] = {{1, 2}, {3, 4}, {5, 6}, {7, 8}, {9, 10}, {11, 12}};
  save_npy(folder / "a.npy", {&values[3], {DType::complex128, {3, 2}, {16, -48}}, true});

  const NpyReader reader(folder / "a.npy");
  EXPECT_THAT(reader.operand().layout.extents, ElementsAre(3, 2));
  EXPECT_THAT(stored<Complex>(reader.operand(), 6),
              ElementsAre(Complex(7, -8), Complex(1, -2), Complex(9, -10), Complex(3, -4),
                          Complex(11, -12), Complex(5, -6)));
}

TEST(SaveNpy, ReplacesTheFileThatItReads) {
  const Folder folder;
  const std::string_view text = "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3)}";
  const NpyReader old(folder.write("a.npy", npy_bytes(text, "abcdef")));
  save_npy(folder / "a.npy", old.operand());
  EXPECT_THAT(folder.read("a.npy"), testing::EndsWith("\nacebdf"));
  EXPECT_THAT(stored<char>(old.operand(), 2), ElementsAre('a', 'b'));
}

}  // namespace
}  // namespace ricci::test
