#include "runtime/constants.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <ricci/core/error.hpp>

#include "core/check_in.hpp"

namespace ricci::detail {
namespace {

/// Shows the runs of several programs to a monitor as one.
class Parts final : public Monitor {
 public:
  Parts(Progress& progress, double seconds) : progress_(progress), seconds_(seconds) {}

  void start(const Program& program) {
    const double share = seconds_ > 0 ? std::min(program.seconds() / seconds_, 1 - done_) : 0;
    progress_.enter(done_, share);
    check_in(progress_);
    done_ += share;
  }

  bool keep_going(double done) noexcept override {
    progress_.report(done);
    return !progress_.cancelled();
  }

 private:
  Progress& progress_;
  double seconds_;
  double done_ = 0;
};

std::size_t store_bytes(const SharedPlan& plan, std::span<const Operand> inputs) {
  for (const int operand : plan.constants) {
    if (inputs[operand].data != nullptr || plan.signature.inputs[operand].range().empty()) continue;
    throw Error(fmt::format(
        "operand {} is a constant, so the plan needs its elements, but has none", operand + 1));
  }
  return plan.planned.constant_bytes();
}

}  // namespace

std::vector<int> checked_constants(std::span<const int> positions, std::size_t operands) {
  std::vector<int> sorted(positions.begin(), positions.end());
  std::ranges::sort(sorted);
  for (const int position : sorted) {
    if (position >= 0 && static_cast<std::size_t>(position) < operands) continue;
    throw Error(
        fmt::format("constants names position {}, but those of {} operands run from 0 to {}",
                    position, operands, operands - 1));
  }
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    throw Error(fmt::format("constants names position {} twice", *twice));
  }
  return sorted;
}

Constants::Constants(const SharedPlan& plan, std::span<const Operand> inputs,
                     const Context& context)
    : store_({}, store_bytes(plan, inputs)) {
  const Planned& planned = plan.planned;
  const Block workspace(context, planned.folding_workspace());
  plan.trim_pool(planned.constant_bytes() + planned.folding_workspace());

  double seconds = 0;
  for (const Program& folder : planned.folders) seconds += folder.seconds();
  Progress progress(context.monitor);
  Parts parts(progress, seconds);
  Context watched = context;
  if (context.monitor != nullptr) watched.monitor = &parts;
  const Scalar alpha = 1;
  const Scalar beta = 0;
  for (std::size_t i = 0; i < planned.folders.size(); ++i) {
    std::byte* const fold = store_.data() + planned.folding->folds[i].offset;
    parts.start(planned.folders[i]);
    planned.folders[i].run({inputs, fold, fold, alpha, beta, nullptr, workspace.data()}, watched);
  }
}

}  // namespace ricci::detail
