#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <random>
#include <thread>

#include <ricci/sparse/assembly.hpp>

#include "support/impatient.hpp"
#include "text_files.hpp"

namespace ricci::test {
namespace {

/// Random bits, among which are the special values of each floating-point type.
AnyTensor random_bits(DType dtype, const Shape& shape, std::mt19937_64& random) {
  AnyTensor tensor(dtype, shape);
  auto* bytes = static_cast<unsigned char*>(Output(tensor).data);
  const Index size = contiguous_bytes(dtype, shape);
  for (Index i = 0; i < size; ++i)
    bytes[i] = static_cast<unsigned char>(random() & (dtype == DType::boolean ? 1 : 255));
  const auto season = [&]<class T>(T* parts) {
    using Limits = std::numeric_limits<T>;
    const T special[] = {0,
                         -T{0},
                         Limits::infinity(),
                         -Limits::infinity(),
                         Limits::quiet_NaN(),
                         -Limits::quiet_NaN(),
                         Limits::denorm_min(),
                         Limits::lowest(),
                         T(0.1) + T(0.2)};
    for (T& part : std::span(parts, size / sizeof(T))) {
      if (random() % 3 == 0 || std::isnan(part)) part = special[random() % std::size(special)];
    }
  };
  if (dtype == DType::float32 || dtype == DType::complex64) season(reinterpret_cast<float*>(bytes));
  if (dtype == DType::float64 || dtype == DType::complex128)
    season(reinterpret_cast<double*>(bytes));
  // Widening would quieten a signalling NaN.
  for (Index i = 1; kind_of(dtype) == Kind::real && size_of(dtype) == 2 && i < size; i += 2)
    bytes[i] &= 0xbf;
  return tensor;
}

TEST_F(TextFiles, RoundTripEveryBit) {
  std::mt19937_64 random(1);
  const auto check = [&](const MixedTensor& tensor, std::string_view name) {
    save(folder / name, tensor,
         {.comment = name.ends_with("npy") ? "" : "ricci: dtype=bool\r1 1 1\n"});
    EXPECT_EQ(fingerprint(load(folder / name)), fingerprint(tensor)) << folder.read(name);
  };
  for (std::size_t i = 0; i < dtype_count; ++i) {
    const auto dtype = static_cast<DType>(i);
    for (const Shape& shape : {Shape{7, 9}, Shape{5}, Shape{0, 3}})
      check(random_bits(dtype, shape, random), "a.mtx");
    if (dtype != sparse::stored_dtype(dtype)) continue;
    check(random_bits(dtype, {2, 3, 4}, random), "a.npy");
    for (const Shape& shape : {Shape{}, Shape{40}, Shape{50, 31}, Shape{9, Index{1} << 40},
                               Shape{6, 5, 70}, Shape{3, 0}}) {
      sparse::Builder builder(dtype, shape);
      for (int k = 0; k < 40 && std::ranges::count(shape, 0) == 0; ++k) {
        Shape element = shape;
        for (Index& index : element) index = static_cast<Index>(random() % (index - 1));
        builder.add(element, 1);
      }
      const SparseTensor places = builder.build(
          {.format = shape.size() == 2 && shape[0] == 50 ? Format::csc : Format::sparse});
      const SparseTensor tensor =
          sparse::with_values(places, random_bits(dtype, {places.entries()}, random));
      check(tensor, "a.tns");
      if (shape.size() == 1 || shape.size() == 2) check(tensor, "a.mtx");
    }
  }
}

TEST_F(TextFiles, AreWrittenAsOtherProgramsExpect) {
  const auto text = [&](const Operand& tensor, std::string_view name,
                        const SaveOptions& options = {}) {
    save(folder / name, tensor, options);
    return folder.read(name);
  };
  const SparseTensor a = tns("1 1 0.30000000000000004\n2 1 0\n1 2 0\n");
  EXPECT_EQ(text(a, "b.tns"), "1 1 0.30000000000000004\n1 2 0\n2 1 0\n");
  EXPECT_EQ(text(a, "b.mtx", {.symmetry = Symmetry::hermitian, .comment = "hello"}),
            "%%MatrixMarket matrix coordinate real symmetric\n% hello\n2 2 2\n1 1 "
            "0.30000000000000004\n2 1 0\n");
  EXPECT_EQ(text(a, "b.mtx", {.pattern = true}),
            "%%MatrixMarket matrix coordinate pattern general\n2 2 3\n1 1\n1 2\n2 1\n");

  const std::complex<float> elements[] = {{1, 0}, {2, 3}, {2, -3}, {0, 0}};
  const Operand conjugated = {elements, {DType::complex64, {2, 2}, {16, 8}}, true};
  EXPECT_EQ(text(conjugated, "b.mtx", {.symmetry = Symmetry::hermitian}),
            "%%MatrixMarket matrix array complex hermitian\n%ricci: dtype=complex64\n2 2\n1 -0\n2 "
            "3\n0 -0\n");
  EXPECT_EQ(text(conjugated, "b.tns"), "#ricci: dtype=complex64\n1 1 1 -0\n1 2 2 -3\n2 1 2 3\n");
  const MixedTensor skew = mtx("matrix array integer skew-symmetric", "3 3\n1\n2\n3\n");
  EXPECT_EQ(text(skew, "b.mtx", {.symmetry = Symmetry::skew_symmetric}), folder.read("a.mtx"));
  const std::uint64_t largest = std::numeric_limits<std::uint64_t>::max();
  EXPECT_EQ(text({&largest, {DType::uint64, {1, 1}, {8, 8}}}, "b.mtx"),
            "%%MatrixMarket matrix array unsigned-integer general\n1 1\n18446744073709551615\n");
  const std::uint16_t signalling_nan = 0x7c01;
  save(folder / "b.mtx", {&signalling_nan, {DType::float16, {1}, {2}}});
  EXPECT_EQ(load(folder / "b.mtx").dtype(), DType::float16);
  // An edit has outgrown the note.
  EXPECT_EQ(mtx("vector array integer general", "%ricci: dtype=int8\n1\n300\n").dtype(),
            DType::int64);

  const auto before = folder.names();
  EXPECT_THAT([&] { save(folder / "c.mtx", a, {.symmetry = Symmetry::skew_symmetric}); },
              refuses("not skew-symmetric"));
  EXPECT_THAT([&] { save(folder / "c.mtx", conjugated, {.symmetry = Symmetry::symmetric}); },
              refuses("(1, 0) and (0, 1)"));
  EXPECT_THAT([&] { save(folder / "c.mtx", AnyTensor(DType::int8, {1, 1, 1})); },
              refuses("matrices and vectors"));
  EXPECT_THAT([&] { save(folder / "c.npy", a); }, refuses("the tensor is sparse"));
  EXPECT_THAT([&] { save(folder / "c.tns", a, {.pattern = true}); }, refuses("only .mtx"));
  {
    const StagedFile abandoned = stage(folder / "c.mtx", a);
    StagedFile notes(folder / "notes.txt", "whole");
    EXPECT_EQ(folder.names(), before);
    notes.commit();
  }
  EXPECT_EQ(folder.names().size(), before.size() + 1);
  EXPECT_EQ(folder.read("notes.txt"), "whole");
}

TEST_F(TextFiles, AnswerTheMonitor) {
  Impatient impatient;
  // The monitor hears nothing of a short job, so each round of threads is made to take long.
  struct Slow : Executor {
    void run(int /*workers*/, Work work, void* state) override {
      work(state, 0);
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  } slow;
  const Context context = {.executor = &slow, .monitor = &impatient, .threads = 2};
  const SparseTensor a = sparse::identity(200000);
  save(folder / "a.mtx", a);
  EXPECT_THROW(load(folder / "a.mtx", {.context = context}), Interrupted);
  EXPECT_THROW(save(folder / "b.tns", a, {.context = context}), Interrupted);
  EXPECT_THAT(folder.names(), testing::ElementsAre("a.mtx"));
}

}  // namespace
}  // namespace ricci::test
