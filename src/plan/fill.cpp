#include "plan/fill.hpp"

#include <algorithm>
#include <utility>

namespace ricci {
namespace {

/// A distance in bytes, in the output and in C.
struct Shift {
  Index output = 0;
  Index addend = 0;

  friend Shift operator+(Shift a, Shift b) { return {a.output + b.output, a.addend + b.addend}; }
  friend Shift operator*(Index n, Shift a) { return {n * a.output, n * a.addend}; }
};

struct Loop {
  Index extent;
  Shift stride;
  int label = -1;
};
using Loops = SmallVector<Loop>;

/// One loop for each use of a label in the output.
Loops loops_of(const Binding& binding, const Layout& output, const Operand* c) {
  Loops loops;
  for (std::size_t axis = 0; axis < binding.output.size(); ++axis) {
    Index faster = 1;
    for (std::size_t part = binding.output[axis].size(); part-- > 0;) {
      const int label = binding.output[axis][part];
      if (binding.extents[label] == 1) continue;
      const Shift stride{output.byte_strides[axis],
                         c != nullptr ? c->layout.byte_strides[axis] : 0};
      loops.push_back({binding.extents[label], faster * stride, label});
      faster *= binding.extents[label];
    }
  }
  return loops;
}

class Filler {
 public:
  Filler(DType output, const Operand* c, DType dtype, Precision precision)
      : output_(output), c_(c), dtype_(dtype), precision_(precision) {}

  void add_box(const Loops& loops, Shift start) {
    SubStep& part = steps_.emplace_back();
    part.input_offsets = {0};
    part.output_offset = start.output;
    part.addend_offset = start.addend;

    // The first label is the empty sum.
    Step& step = part.step;
    step.dtype = dtype_;
    step.precision = precision_;
    step.extents = {0};
    step.summed = {true};
    step.output = {output_, false, {0}};
    if (c_ != nullptr) step.addend = Access{c_->layout.dtype, c_->conjugate, {0}};
    for (const Loop& loop : loops) {
      step.extents.push_back(loop.extent);
      step.summed.push_back(false);
      step.output.strides.push_back(loop.stride.output);
      if (step.addend) step.addend->strides.push_back(loop.stride.addend);
    }
    step.inputs = {{dtype_, false, SmallVector<Index>(step.extents.size(), 0)}};
  }

  /// Covers the elements with `row < column` by squares of side 1, 2, 4 and so on along the
  /// diagonal. All of one side are a single box, but for a last one that the edge cuts short.
  void add_triangle(const Loops& loops, std::size_t row, std::size_t column) {
    const Index extent = loops[row].extent;
    const Shift diagonal = loops[row].stride + loops[column].stride;
    for (Index side = 1; side < extent; side *= 2) {
      const Index squares = extent / (2 * side);
      const Index left_over = extent - (2 * side * squares) - side;
      const Shift first = side * loops[column].stride;
      Loops box = loops;
      box[row].extent = box[column].extent = side;
      if (squares > 1) box.push_back({squares, 2 * side * diagonal});
      if (squares > 0) add_box(box, first);
      if (left_over <= 0) continue;
      box.resize(loops.size());
      box[column].extent = left_over;
      add_box(box, first + (2 * side * squares * diagonal));
    }
  }

  std::vector<SubStep> steps() && { return std::move(steps_); }

 private:
  DType output_;
  const Operand* c_;
  DType dtype_;
  Precision precision_;
  std::vector<SubStep> steps_;
};

}  // namespace

std::vector<SubStep> fill_steps(const Binding& binding, const Layout& output, const Operand* c,
                                DType dtype, Precision precision) {
  if (std::ranges::count(output.extents, 0) > 0) return {};
  Filler filler(output.dtype, c, dtype, precision);
  Loops loops = loops_of(binding, output, c);
  if (std::ranges::count(binding.extents, 0) > 0) {
    filler.add_box(loops, {});
    return std::move(filler).steps();
  }
  // Fill where two uses of a label differ. What remains has them equal, which makes them one loop.
  for (std::size_t use = loops.size(); use-- > 0;) {
    const std::size_t first =
        std::ranges::find(loops, loops[use].label, &Loop::label) - loops.begin();
    if (first == use) continue;
    filler.add_triangle(loops, first, use);
    filler.add_triangle(loops, use, first);
    loops[first].stride = loops[first].stride + loops[use].stride;
    loops[use] = loops.back();
    loops.pop_back();
  }
  return std::move(filler).steps();
}

}  // namespace ricci
