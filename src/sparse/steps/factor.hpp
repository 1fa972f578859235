#pragma once

// The tensors of a contraction with sparse operands, and the state of one run.

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "notation/binding.hpp"
#include "plan/problem.hpp"
#include "plan/sparse/label_sets.hpp"
#include "sparse/job.hpp"
#include "sparse/pattern.hpp"

namespace ricci::mixed {

/// Strided elements under labels. A label that has several modes is a diagonal.
struct Elements {
  const std::byte* data = nullptr;
  DType dtype = DType::float64;
  bool conjugate = false;
  SmallVector<Mode> modes = {};

  /// Each once, in the order of the modes.
  Labels labels() const;
  /// 0 for a label that it lacks.
  Index stride(int label) const;
};

/// The elements of a dense tensor under the labels of its term. Labels of extent 1 are left out.
Elements elements_of(const void* data, const Layout& layout, bool conjugate,
                     const Binding::Term& term, std::span<const Index> extents);

/// Entries at some values of the sparse labels, each of which holds a dense block. Intermediates
/// keep this form, so they stay as small as their entries, and what is absent stays absent.
struct Factor {
  /// With a pattern, these have one more label, `entry`, which counts the entries.
  Elements values;
  std::shared_ptr<const void> owner = nullptr;
  bool borrowed = false;
  /// Null for a dense tensor.
  sparse::SharedPattern pattern = nullptr;
  /// The label of each axis of the pattern.
  Labels axes = {};
  int entry = -1;

  bool is_sparse() const { return pattern != nullptr; }
  /// Then the values are contiguous, and have the dtype of the run.
  bool is_plain_sparse() const { return is_sparse() && values.modes.size() == 1; }
  /// The axes, in the order by which the entries are sorted.
  Labels order() const;
  /// The position of each label among the axes.
  SmallVector<Index> positions_of(const Labels& labels) const;
  /// Whether it is csr or csc, and `labels` is the axis that has the offsets.
  bool is_compressed_by(const Labels& labels) const;
  /// Of one that `is_plain_sparse`.
  SparseTensor tensor() const;
};

/// A factor, or nothing for a tensor without entries.
using Outcome = std::optional<Factor>;

/// Where `D = alpha * result + beta * C` goes.
struct Target {
  Elements output;
  /// The dtype through which a dense step casts.
  DType dtype = DType::float64;
  Scalar alpha = 1;
  Scalar beta = 0;
  /// C, with the modes of the output. Without it, C is the output's old contents.
  std::optional<Elements> addend = std::nullopt;

  std::byte* data() const { return const_cast<std::byte*>(output.data); }
};

/// One run of a program. Its labels are those of the pattern, then those that count entries.
class Run {
 public:
  Run(sparse::Job& job, DType dtype, std::span<const Index> extents)
      : job_(job), dtype_(dtype), extents_(extents.begin(), extents.end()) {}
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  virtual ~Run() = default;

  /// A contraction by the dense engine. The target may overlap the inputs. `path` may be empty.
  virtual void dense(std::span<const Elements> inputs, const Target& target, const Path& path) = 0;

  sparse::Job& job() const { return job_; }
  /// Of all arithmetic and intermediates: one that sparse tensors store.
  DType dtype() const { return dtype_; }
  Index extent(int label) const { return extents_[label]; }
  double volume(const Labels& labels) const { return mixed::volume(labels, extents_); }
  SmallVector<Index> extents_of(const Labels& labels) const;
  int add_label(Index extent);

  /// A row-major tensor of the run's dtype, with unwritten elements.
  Factor allocate(const Labels& labels);
  /// A row-major copy of the values, cast through `via`. Labels of stride 0 stay so.
  Factor copy(const Factor& factor, const Labels& labels, DType via);
  /// A sparse tensor of the run's dtype, with a label for each axis.
  Outcome adopt(const SparseTensor& tensor, const Labels& axes);
  /// Sets `D = beta * C`.
  void begin(const Target& target);

  /// Lets a step store zeros for the absent entries of a result that is not large.
  bool may_pad = false;
  /// Whether one did. That changes no value, unless such a zero has met an infinity or NaN.
  bool padded = false;

 private:
  sparse::Job& job_;
  DType dtype_;
  std::vector<Index> extents_;
};

}  // namespace ricci::mixed
