#include "plan/lower.hpp"

#include <array>
#include <utility>

#include "plan/intermediates.hpp"
#include "plan/pre_reduction.hpp"

namespace ricci {
namespace {

/// A tensor that a step reads.
struct Value {
  const Strided* tensor;
  Place place;
  /// The stage that wrote it, unless it is an input.
  int stage = -1;
};

/// A tensor that a step writes, and how.
struct Target {
  const Strided* tensor;
  const Strided* addend = nullptr;
  /// Without inputs.
  Arguments arguments;
};

/// A stage whose tasks are still to be added.
struct OpenStage {
  int index;
  LabelledStep whole;
  Arguments arguments;
};

class Lowering {
 public:
  Lowering(const Problem& problem, const Backend& backend, std::size_t reduction_budget)
      : problem_(problem), backend_(backend), reduction_budget_(reduction_budget) {}

  Schedule run(const Tree& tree) && {
    schedule_.tasks.reserve(tree.leaves());
    schedule_.stages.reserve(tree.leaves());
    const Place output{.base = Place::Base::output};
    result_ = problem_.copy ? schedule_.add_buffer(problem_.temporary_bytes) : output;
    if (!problem_.empty) {
      Value value = first_pass(tree);
      for (std::size_t i = 0; i < problem_.links.size(); ++i) value = follow_link(i, value);
    }
    if (!problem_.fills.empty()) fill();
    if (problem_.copy) {
      const Arguments arguments{.inputs = {result_}, .output = output, .addend = {}};
      schedule_.add_task(add_stage(Stage::Role::copy), {*problem_.copy, arguments});
    }
    return std::move(schedule_);
  }

 private:
  int add_stage(Stage::Role role) {
    return schedule_.add_stage({.role = role, .sources = {}, .result = {}});
  }

  /// Of the steps that write the result.
  Arguments final_arguments() const {
    return {.inputs = {},
            .output = result_,
            .addend = {.base = problem_.addend ? Place::Base::addend : Place::Base::none},
            .scaled = true,
            .beta = Beta::callers};
  }

  Target target_of(std::size_t pass) {
    const Strided& tensor = pass == 0 ? problem_.output : problem_.links[pass - 1].output;
    if (pass < problem_.links.size()) return new_buffer(tensor, problem_.links[pass].input_bytes);
    return {&tensor, problem_.addend ? &*problem_.addend : nullptr, final_arguments()};
  }

  void fill() {
    const int stage = add_stage(Stage::Role::fill);
    Arguments arguments = final_arguments();
    arguments.inputs = {result_};  // Never read.
    arguments.scaled = false;
    for (const SubStep& part : problem_.fills) schedule_.add_task(stage, task_of(part, arguments));
  }

  Target new_buffer(const Strided& tensor, std::size_t bytes) {
    return {.tensor = &tensor,
            .arguments = {.inputs = {}, .output = schedule_.add_buffer(bytes), .addend = {}}};
  }

  Value first_pass(const Tree& tree) {
    std::vector<Value> values;
    values.reserve(tree.nodes());
    for (int leaf = 0; leaf < tree.leaves(); ++leaf) {
      values.push_back({&problem_.inputs[leaf], {.base = Place::Base::input, .index = leaf}});
    }
    if (tree.leaves() == 1 || problem_.join) {
      const Target target = target_of(0);
      return close(open(values, target), target);
    }
    const std::vector<Strided> intermediates = lay_out_intermediates(problem_, tree, backend_);
    for (std::size_t i = 0; i < intermediates.size(); ++i) {
      const auto size = static_cast<std::size_t>(tree.size(tree.leaves() + static_cast<int>(i)));
      const Target target = new_buffer(intermediates[i], size * size_of(problem_.partial()));
      const auto [left, right] = tree.merges()[i];
      const int stage = contract({values[left], values[right]}, target);
      values.push_back({target.tensor, target.arguments.output, stage});
    }
    const auto [left, right] = tree.merges().back();
    const Target target = target_of(0);
    return {target.tensor, target.arguments.output,
            contract({values[left], values[right]}, target)};
  }

  Value follow_link(std::size_t index, const Value& input) {
    const Target target = target_of(index + 1);
    OpenStage map = open({&input, 1}, target);
    map.whole.step.dtype = problem_.links[index].dtype;
    map.whole.step.reducer = problem_.links[index].reducer;
    map.whole.step.join.reset();
    return close(std::move(map), target);
  }

  /// Runs a stage in one piece.
  Value close(OpenStage stage, const Target& target) {
    schedule_.add_task(stage.index, {std::move(stage.whole.step), std::move(stage.arguments)});
    return {target.tensor, target.arguments.output, stage.index};
  }

  OpenStage open(std::span<const Value> inputs, const Target& target) {
    Stage stage{.sources = {}, .result = target.tensor->labels()};
    Arguments arguments = target.arguments;
    SmallVector<const Strided*, 2> tensors;
    for (const Value& input : inputs) {
      const bool is_stage = input.stage >= 0;
      stage.sources.push_back(
          {is_stage, is_stage ? input.stage : input.place.index, input.tensor->labels()});
      arguments.inputs.push_back(input.place);
      tensors.push_back(input.tensor);
    }
    return {schedule_.add_stage(std::move(stage)),
            make_step(problem_, tensors, *target.tensor, target.addend), std::move(arguments)};
  }

  static Task piece_of(const OpenStage& stage, std::span<const Range> box) {
    return task_of(sub_range(stage.whole.step, box), stage.arguments);
  }

  static Task task_of(SubStep part, Arguments arguments) {
    for (std::size_t i = 0; i < arguments.inputs.size(); ++i) {
      arguments.inputs[i].offset = part.input_offsets[i];
    }
    arguments.output.offset = part.output_offset;
    arguments.addend.offset = part.addend_offset;
    if (part.accumulates) {
      arguments.addend = {};
      arguments.beta = Beta::one;
    }
    return {std::move(part.step), std::move(arguments)};
  }

  /// Returns the stage that writes the target.
  int contract(std::array<Value, 2> inputs, const Target& target) {
    const PreReduction choice = choose_pre_reduction(problem_, {inputs[0].tensor, inputs[1].tensor},
                                                     *target.tensor, backend_, reduction_budget_);
    std::array<std::optional<OpenStage>, 2> reductions;
    for (const std::size_t side : {0, 1}) {
      if (const auto& temporary = choice.temporaries[side]) {
        const Target reduced = new_buffer(temporary->tensor, temporary->bytes);
        const OpenStage& map = reductions[side].emplace(open({&inputs[side], 1}, reduced));
        inputs[side] = {reduced.tensor, reduced.arguments.output, map.index};
      }
    }
    const OpenStage product = open(inputs, target);

    // A temporary holds one piece at a time, so it takes no offset, and is kept while it serves.
    std::array<SmallVector<Range>, 2> held;
    for (Index piece = 0; piece < choice.pieces.count(); ++piece) {
      Task task = piece_of(product, choice.pieces.box(product.whole, piece));
      for (const std::size_t side : {0, 1}) {
        const std::optional<OpenStage>& map = reductions[side];
        if (!map) continue;
        task.arguments.inputs[side].offset = 0;
        const SmallVector<Range> box = choice.pieces.box(map->whole, piece);
        if (piece > 0 && box == held[side]) continue;
        held[side] = box;
        Task reduction = piece_of(*map, box);
        reduction.arguments.output.offset = 0;
        schedule_.add_task(map->index, std::move(reduction));
      }
      schedule_.add_task(product.index, std::move(task));
    }
    return product.index;
  }

  const Problem& problem_;
  const Backend& backend_;
  std::size_t reduction_budget_;
  Schedule schedule_;
  /// Where the last step writes.
  Place result_;
};

}  // namespace

Schedule lower(const Problem& problem, const Tree& tree, const Backend& backend,
               std::size_t reduction_budget) {
  return Lowering(problem, backend, reduction_budget).run(tree);
}

}  // namespace ricci
