#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include <ricci/io/files.hpp>
#include <ricci/sparse/algebra.hpp>

#include "support/folder.hpp"
#include "support/refusal.hpp"

namespace ricci::test {

using Shape = std::vector<Index>;

inline Shape shape_of(const MixedTensor& tensor) {
  return {tensor.extents().begin(), tensor.extents().end()};
}

inline std::string raw_bytes(const void* data, Index bytes) {
  return bytes == 0 ? "" : std::string(static_cast<const char*>(data), bytes);
}

/// All that a file must keep of a tensor.
inline std::string fingerprint(const MixedTensor& tensor) {
  std::string all = testing::PrintToString(shape_of(tensor)).append(name_of(tensor.dtype()));
  if (!tensor.is_sparse()) {
    return all +
           raw_bytes(Operand(tensor).data, contiguous_bytes(tensor.dtype(), tensor.extents()));
  }
  const SparseTensor coo =
      sparse::with_index_dtype(sparse::with_format(tensor, Format::coo), DType::int64);
  for (std::size_t axis = 0; axis < coo.rank(); ++axis)
    all += raw_bytes(coo.coordinates(axis).data, 8 * coo.entries());
  return all + raw_bytes(coo.values().data, size_of(coo.dtype()) * coo.entries());
}

class TextFiles : public testing::Test {
 protected:
  MixedTensor mtx(std::string_view banner, std::string_view rest) const {
    return load(folder.write(
        "a.mtx", std::string("%%MatrixMarket ").append(banner).append("\n").append(rest)));
  }
  MixedTensor tns(std::string_view text, const LoadOptions& options = {}) const {
    return load(folder.write("a.tns", text), options);
  }
  std::string refusal(std::string_view name, std::string_view text) const {
    return refusal_of([&] { load(folder.write(name, text)); });
  }

  Folder folder;
};

}  // namespace ricci::test
