#include "cpu/split_sum.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cpu/kernels/prefetch.hpp"
#include "cpu/rounding.hpp"

namespace ricci::cpu {
namespace {

class SplitSumStep final : public PreparedStep {
 public:
  SplitSumStep(const SplitSum& split, std::unique_ptr<const PreparedStep> partial,
               std::unique_ptr<const PreparedStep> combine)
      : parts_(split.parts),
        results_bytes_(static_cast<std::size_t>(split.parts * split.part_stride)),
        partial_(std::move(partial)),
        combine_(std::move(combine)) {}

  std::size_t scratch_bytes() const override {
    return results_bytes_ + std::max(partial_->scratch_bytes(), combine_->scratch_bytes());
  }
  std::size_t footprint() const override {
    return sizeof(*this) + partial_->footprint() + combine_->footprint();
  }
  double seconds() const override { return partial_->seconds(); }
  std::string describe() const override {
    return fmt::format("{}, sum in {} parts", partial_->describe(), parts_);
  }

  void run(const StepData& data, const Context& context, Progress& progress) const override {
    std::byte* scratch = data.scratch + results_bytes_;
    partial_->run({.inputs = data.inputs, .output = data.scratch, .scratch = scratch}, context,
                  progress);
    if (progress.cancelled()) return;
    const std::byte* results = data.scratch;
    StepData rest = data;
    rest.inputs = {&results, 1};
    rest.scratch = scratch;
    combine_->run(rest, context, progress);
  }

 private:
  Index parts_;
  std::size_t results_bytes_;
  std::unique_ptr<const PreparedStep> partial_;
  std::unique_ptr<const PreparedStep> combine_;
};

}  // namespace

SplitSum::SplitSum(const Nest& nest, Index part_count)
    : parts(part_count), partial(nest), part_stride(size_of(nest.lane)), combine(nest) {
  combine.loops.clear();
  for (const int l : nest.order_of(D)) {
    Loop loop = nest.loops[l];
    loop.stride[X] = 0;
    loop.stride[Y] = partial.loops[l].stride[D] = partial.loops[l].stride[C] = part_stride;
    combine.loops.push_back(loop);
    part_stride *= loop.extent;
  }
  part_stride = round_up(part_stride, line_bytes);
  combine.loops.push_back({.extent = parts, .stride = {0, part_stride, 0, 0}, .summed = true});

  partial.origin[D] = partial.origin[C] = 0;
  partial.dtype[D] = partial.dtype[C] = partial.via[D] = partial.via[C] = nest.lane;
  partial.conjugate[C] = partial.has_addend = false;

  combine.origin[X] = combine.origin[Y] = 0;
  combine.dtype[X] = combine.dtype[Y] = combine.via[X] = combine.via[Y] = nest.lane;
  combine.conjugate[X] = combine.conjugate[Y] = combine.is_swapped = false;
  combine.is_map = combine.intermediate[X] = combine.intermediate[Y] = true;
}

std::unique_ptr<const PreparedStep> prepare_split_sum(const SplitSum& split,
                                                      std::unique_ptr<const PreparedStep> partial,
                                                      std::unique_ptr<const PreparedStep> combine) {
  return std::make_unique<SplitSumStep>(split, std::move(partial), std::move(combine));
}

}  // namespace ricci::cpu
