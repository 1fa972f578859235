#include <ricci/io/files.hpp>
#include <ricci/io/npy_call.hpp>

#include "heap.hpp"
#include "sparse_samples.hpp"
#include "support/folder.hpp"
#include "sweep.hpp"

namespace ricci::test {
namespace {

class FileShortage : public testing::Test {
 protected:
  /// The file is there beforehand, and a failure must leave it whole and alone.
  void sweep_round_trip(const std::string& name, const Operand& tensor, const Values& values) {
    const std::filesystem::path path = folder / name;
    save(path, tensor);
    EXPECT_TRUE(survives_shortages(values, [&] {
      const MixedTensor loaded = load(path);
      save(path, tensor);
      return values_of(loaded);
    }));
    EXPECT_EQ(folder.names(), std::set{name});
  }

  Folder folder;
};

TEST_F(FileShortage, Npy) {
  const Array array({3, 4, 5});
  sweep_round_trip("a.npy", array, array.values);
}

TEST_F(FileShortage, DenseMatrixMarket) {
  const Array array({3, 4});
  sweep_round_trip("a.mtx", array, array.values);
}

TEST_F(FileShortage, SparseMatrixMarket) {
  const Array array = thin_array({7, 9});
  sweep_round_trip("a.mtx", sparse_of(array), array.values);
}

TEST_F(FileShortage, Tns) {
  const Array array = thin_array({3, 4, 5});
  sweep_round_trip("a.tns", sparse_of(array), array.values);
}

TEST_F(FileShortage, ACallInTiles) {
  const std::vector arrays{Array({301, 7}), Array({7, 5})};
  const NpyFiles files{{folder / "a.npy", folder / "b.npy"}, folder / "d.npy"};
  for (int i = 0; i < 2; ++i) save(files.inputs[i], arrays[i]);
  EXPECT_TRUE(survives_shortages(einsum_by_loops("ij,jk->ik", arrays).values, [&] {
    compute_npy("ij,jk->ik", files, {.memory_limit = 20'000, .context = {.threads = 2}});
    const Respite respite;
    return values_of(load(files.output));
  }));
  EXPECT_EQ(folder.names().size(), 3U);
}

}  // namespace
}  // namespace ricci::test
