#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include <ricci/core/formula.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/core/options.hpp>
#include <ricci/sparse/sparse_tensor.hpp>

namespace ricci {
namespace detail {

struct SharedSparsePlan;

}  // namespace detail

/// Whether a call takes a `SparsePlan`: an operand or C is sparse, or a sparse result is asked for.
inline bool involves_sparse(std::span<const Operand> inputs, const Options& options) {
  for (const Operand& input : inputs) {
    if (input.sparse != nullptr) return true;
  }
  return options.format > Format::dense || (options.c && options.c->sparse != nullptr);
}

/// An `einsum` or `contract` over any mix of sparse and dense operands. It is immutable and cheap
/// to copy, and many threads may run it at once.
///
/// It is made for the dtypes and shapes of the operands, the strides of the dense ones, and the
/// rough number of entries of the sparse ones. It runs on sparse operands of any pattern and
/// format. Since sizes depend on the patterns, a run takes its own workspace from the context's
/// allocator, and throws `Error` as soon as that would pass a limit of the options.
///
/// It borrows `Options::c` and whatever `Options::context` points to, as a `Plan` does. It takes
/// in no constants and makes no cuts: every run is given all operands.
///
/// On a GPU its sparse operands are matrices, and it must come down to products with those, or it
/// is refused. A run takes tensors from anywhere and queues its work in the context's stream. It
/// waits for that stream where it must count entries or look for NaN.
class SparsePlan {
 public:
  /// Plans a formula, or finds it in the plan cache. With `output`, the result is dense and has
  /// that layout. Throws `Error` for a verb that takes no sparse operands.
  SparsePlan(const Formula& formula, std::span<const Operand> inputs, const Layout* output,
             const Options& options);

  /// Where it runs, and where a sparse result lies.
  Device device() const;
  const Context& context() const { return context_; }
  /// C, unless there is none or beta is 0.
  std::optional<Operand> addend() const;
  /// Whether beta scales the output's old contents.
  bool reads_output() const;

  /// `Format::dense`, or else `csr`, `csc` or `coo`. A result of rank 2 or more is sparse if all
  /// operands are, or if two of its labels are connected through sparse operands alone, unless an
  /// output, a dense C or `Options::format` says otherwise. A matrix with far more rows than
  /// entries comes as `coo` where this says `csr`, unless the options asked for `csr`.
  Format format() const;
  /// The dtype and the extents of the result, and its strides if it is dense.
  const Layout& result_layout() const;
  /// As in `Plan`: throws `Error` if beta is not 0 and there is no C, or if the system has no
  /// room for a dense result.
  void check_new_result() const;

  // Estimates, which take the entries to be spread at random.
  std::size_t workspace_bytes() const;
  double flops() const;
  double bytes_moved() const;

  /// The order of the pairs, before they are fused into steps.
  const Path& path() const;
  /// A table of the steps, with the kind and the estimated cost of each.
  std::string explain() const;

  /// The same plan in other surroundings, such as under a `Monitor`. Its thread count stays.
  SparsePlan with_context(const Context& context) const {
    SparsePlan plan = *this;
    plan.context_ = context;
    return plan;
  }

  /// Throws what `run` would before it starts, with this output or with none.
  void check(const Output* output, std::span<const Operand> inputs) const;

  /// Writes a dense result. The output has `result_layout()`, and may overlap the operands and C.
  /// Throws `Error` if the result is sparse, or an operand is not like the planned one.
  void run(const Output& output, std::span<const Operand> inputs) const;
  void run(const Output& output, std::initializer_list<Operand> inputs) const {
    run(output, std::span(inputs.begin(), inputs.size()));
  }

  /// Makes a sparse result, complete and sorted. Throws `Error` if the result is dense.
  SparseTensor run(std::span<const Operand> inputs) const;
  SparseTensor run(std::initializer_list<Operand> inputs) const {
    return run(std::span(inputs.begin(), inputs.size()));
  }

 private:
  std::shared_ptr<const detail::SharedSparsePlan> shared_;
  Scalar alpha_;
  Scalar beta_;
  /// The elements of C, if it is dense or sparse.
  const void* c_;
  const SparseTensor* sparse_c_;
  Residence c_residence_;
  Context context_;
};

}  // namespace ricci
