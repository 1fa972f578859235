#pragma once

// The text formats behind `load` and `save`. Their errors give only the reason.

#include <optional>
#include <string_view>
#include <vector>

#include <ricci/io/files.hpp>
#include <ricci/io/matrix_market.hpp>
#include <ricci/tensor/mixed_tensor.hpp>

#include "io/pending_file.hpp"
#include "io/text_file.hpp"
#include "sparse/job.hpp"

namespace ricci::io {

struct MtxPreamble {
  MatrixMarketHeader header;
  /// As the size line gives them: a vector may be written as a matrix of one column.
  std::vector<Index> listed_extents;
  /// It stands after the size line.
  Lines body;
};

MtxPreamble read_mtx_preamble(std::string_view text);
MixedTensor read_mtx(const MtxPreamble& preamble, sparse::Job& job);
void write_mtx(PendingFile& file, const Operand& tensor, const SaveOptions& options,
               sparse::Job& job);

SparseTensor read_tns(std::string_view text, const std::optional<std::vector<Index>>& shape,
                      sparse::Job& job);
void write_tns(PendingFile& file, const Operand& tensor, const SaveOptions& options,
               sparse::Job& job);

}  // namespace ricci::io
