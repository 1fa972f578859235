#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <ricci/core/formula.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/core/options.hpp>

namespace ricci {

class Plan;

namespace detail {

class Constants;
struct PlanRun;
struct Request;
struct SharedPlan;

/// Its refusals start with `name`, unless that is empty.
Plan plan_for_output(std::string_view name, const Formula& formula, std::span<const Operand> inputs,
                     const Output& output, const Options& options);

}  // namespace detail

/// One or more slices of a plan, from `begin` up to `end`. Their result is the sum of their terms,
/// and zero where none falls. So the results of ranges that tile `0 .. Plan::slices()` add up to
/// the whole.
struct SliceRange {
  Index begin = 0;
  Index end = 0;
};

/// What may change from one run of a plan to the next.
struct RunOptions {
  /// Without a value, the factors are those that the plan was made with.
  std::optional<Scalar> alpha = std::nullopt;
  std::optional<Scalar> beta = std::nullopt;
  /// For `map`: none for the scales that the plan was made with, or one for each operand.
  std::span<const Scalar> scales = {};
  /// The first element of C, in the layout that was planned; null for the C that was planned.
  const void* c = nullptr;
  /// Which memory that `c` belongs to. Without a value, that of the borrowed C that was planned.
  std::optional<Residence> c_residence = std::nullopt;
  /// Without a value, the context that the plan was made with. The plan fixes the thread count.
  std::optional<Context> context = std::nullopt;
  /// Without a value, all. Alpha, beta and C apply to the result of these, on the whole output.
  std::optional<SliceRange> slices = std::nullopt;
};

/// A call prepared for operands of fixed dtypes, extents and strides. It is immutable and
/// cheap to copy, and many threads may run it at once.
///
/// A plan keeps nothing of the operands but their layouts, and its own contractions or copies of
/// those in `Options::constants`, which its runs leave out.
/// It borrows the elements of `Options::c` and whatever `Options::context` points to: these must
/// outlive every run that does not replace them through `RunOptions`.
class Plan {
 public:
  /// Plans a formula, or finds it in the plan cache. Reads the elements of constants only.
  /// Without `output`, the plan writes `result_layout()`, which is row-major. Either way the
  /// result does not count against `Options::memory_limit`.
  Plan(const Formula& formula, std::span<const Operand> inputs, const Layout* output,
       const Options& options);
  /// The same for an einsum.
  Plan(std::string_view pattern, std::span<const Operand> inputs, const Layout* output,
       const Options& options)
      : Plan(Formula{pattern}, inputs, output, options) {}

  /// Where it runs, wherever the tensors of a run are: see `device_for`.
  Device device() const;
  /// Where a new result belongs, for operands that live where the planned ones did.
  Device result_device() const { return result_on_gpu_ ? device() : Device::cpu(); }
  /// The layout that the output of every run must have.
  const Layout& result_layout() const;
  /// The strides under which the result is a view of the only operand, from the same address. Null
  /// if any value would change, or if no strides can merge the axes that the pattern merges.
  const Layout* view_layout() const;
  /// Whether the pattern repeats elements, which would then share memory in that view.
  bool repeats() const;
  /// Throws `Error` if the plan reads the output's old contents, because beta is not 0 and there is
  /// no C, or if the free memory cannot hold the result and the workspace. Whoever runs a plan into
  /// newly allocated memory calls this first.
  void check_new_result() const;
  /// What a run needs on its device, beside the tensors and the constants.
  std::size_t workspace_bytes() const;
  /// What the plan holds of its constants. It counts against `Options::memory_limit`.
  std::size_t constant_bytes() const;
  /// The most memory that a run takes: the workspace, the constants, and a result that is new.
  std::size_t peak_bytes() const;
  /// Real floating-point operations of a run of all slices: 2 for a multiply-add, and 8 for a
  /// complex one.
  double flops() const;
  /// The bytes that all steps read and write, counting each tensor once for each step.
  double bytes_moved() const;
  /// Over all operands, constants included.
  const Path& path() const;
  /// The labels that are sliced, the slowest loop first. Operands count as in `path()`, and each
  /// label of a group counts as an axis.
  std::span<const Cut> cuts() const;
  /// The product of each cut's number of pieces: 1 without cuts.
  Index slices() const;
  /// The flops, over those of the same order without cuts.
  double slicing_overhead() const;
  /// The positions of the operands that runs leave out, in ascending order.
  std::span<const int> constants() const;
  /// A table of the steps, with the strategy and the cost of each.
  std::string explain() const;

  /// The same plan in other surroundings, such as under a `Monitor`. Its thread count stays.
  Plan with_context(const Context& context) const {
    Plan plan = *this;
    plan.context_ = context;
    return plan;
  }

  /// The same plan with another alpha or beta. Throws `DTypeError` if one does not fit its dtype.
  Plan with_factors(const std::optional<Scalar>& alpha, const std::optional<Scalar>& beta) const;

  /// The same contraction, order, cuts and constants, for operands of other strides or dtypes and
  /// for this very output, or a new one if that is null. `inputs` are those of a run. Of `options`,
  /// `optimize` and `constants` are ignored. Throws `DTypeError` if there are constants and the
  /// compute dtype or the precision would change. If a lack of memory adds cuts, the new plan
  /// refuses to run single slices, which would not be this plan's. Constants on a GPU count as
  /// operands that live there.
  Plan adapted(std::span<const Operand> inputs, const Output* output, const Options& options) const;

  /// Runs in `workspace`, which holds at least `workspace_bytes()` at any alignment, and allocates
  /// nothing. Throws `Error` if a layout is not the planned one, or if the output overlaps an input
  /// and the plan was made without `may_alias`.
  ///
  /// On a GPU the workspace is that device's memory, and the work is queued in the context's
  /// stream. Handles wait for their tasks and get the copies that they need. Any other tensor that
  /// is not on the plan's device goes there in tiles, in memory of their own, and then the call
  /// waits.
  void run(const Output& output, std::span<const Operand> inputs, std::span<std::byte> workspace,
           const RunOptions& options = {}) const;
  void run(const Output& output, std::initializer_list<Operand> inputs,
           std::span<std::byte> workspace, const RunOptions& options = {}) const {
    run(output, std::span(inputs.begin(), inputs.size()), workspace, options);
  }

  /// The same, in workspace taken from the context's allocator, or from the stack if it is small.
  /// Throws `Error` too if the memory that is free by now cannot hold it.
  void run(const Output& output, std::span<const Operand> inputs) const;
  void run(const Output& output, std::initializer_list<Operand> inputs) const {
    run(output, std::span(inputs.begin(), inputs.size()));
  }

  /// The same for some of the slices. Work that no slice depends on is done once in each call.
  void run_slices(const Output& output, std::span<const Operand> inputs, SliceRange slices) const;
  void run_slices(const Output& output, std::initializer_list<Operand> inputs,
                  SliceRange slices) const {
    run_slices(output, std::span(inputs.begin(), inputs.size()), slices);
  }

 private:
  friend detail::PlanRun;
  friend Plan detail::plan_for_output(std::string_view, const Formula&, std::span<const Operand>,
                                      const Output&, const Options&);
  friend Plan plan_for_call(const Formula&, std::span<const Operand>, const Options&);

  explicit Plan(const detail::Request& request);

  std::shared_ptr<const detail::SharedPlan> shared_;
  std::shared_ptr<const detail::Constants> constants_;
  Scalar alpha_;
  Scalar beta_;
  std::array<Scalar, max_map_operands> scales_ = {1, 1, 1};
  const void* c_;
  Residence c_residence_;
  Context context_;
  /// Whether it was adapted from a plan with other cuts.
  bool recut_ = false;
  bool result_on_gpu_ = false;
};

/// The plan for a call that is run once, into a new result. Nothing is gained by taking constants
/// in, so it ignores `Options::constants`, and its run takes every operand.
Plan plan_for_call(const Formula& formula, std::span<const Operand> inputs, const Options& options);

/// The same for writing a formula's result into this very output: with `may_alias` if, and only if,
/// the output overlaps an input or C.
inline Plan plan_for_output(const Formula& formula, std::span<const Operand> inputs,
                            const Output& output, const Options& options) {
  return detail::plan_for_output({}, formula, inputs, output, options);
}
/// The same for an einsum.
inline Plan plan_for_output(std::string_view pattern, std::span<const Operand> inputs,
                            const Output& output, const Options& options) {
  return plan_for_output(Formula{pattern}, inputs, output, options);
}

/// Empties the plan cache, which holds the 1,024 plans used last, in at most 64 MiB.
/// Plans in use stay valid.
void clear_plan_cache();

}  // namespace ricci
