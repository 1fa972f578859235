#include "plan/lower.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "plan/intermediates.hpp"
#include "plan/pre_reduction.hpp"

namespace ricci {
namespace {

/// A tensor that a step reads.
struct Value {
  const Strided* tensor;
  Place place;
  Stage::Source::Kind kind = Stage::Source::Kind::stage;
  /// Which one of its kind.
  int number = 0;
  /// The whole of an input, of which `tensor` is the first slice.
  const Strided* whole = nullptr;
  /// The loops that an input depends on.
  int level = 0;
};

/// A tensor that a step writes, and how.
struct Target {
  const Strided* tensor;
  const Strided* addend = nullptr;
  /// Without inputs.
  Arguments arguments;
  int section = 0;
  /// Without those of the inputs.
  Motion motion = {};
};

/// A stage whose tasks are still to be added.
struct OpenStage {
  int index;
  LabelledStep whole;
  Arguments arguments;
  Motion motion;
};

/// Turns the first slice of a problem into tasks, and notes how they move with the other slices.
class Lowering {
 public:
  Lowering(const Problem& whole, const Problem& slice, const Backend& backend,
           std::size_t reduction_budget)
      : whole_(whole),
        problem_(slice),
        backend_(backend),
        reduction_budget_(reduction_budget),
        hoisting_budget_(reduction_budget / 2) {}

  Schedule run(const Tree& tree, SliceLoop loop, std::span<const int> levels) && {
    schedule_.loop = std::move(loop);
    levels_ = levels;
    schedule_.tasks.reserve(tree.leaves());
    schedule_.stages.reserve(tree.leaves());
    const Place output{.base = Place::Base::output};
    result_ =
        problem_.copy ? common(schedule_.add_lasting_buffer(problem_.temporary_bytes)) : output;
    if (!problem_.empty) {
      Value value = first_pass(tree);
      for (std::size_t i = 0; i < problem_.links.size(); ++i) value = follow_link(i, value);
      for (int i = 0; i < schedule_.loop.accumulators; ++i) value = carry(i, value);
    }
    if (!problem_.fills.empty()) fill();
    if (problem_.copy) {
      const Arguments arguments{.inputs = {result_}, .output = output, .addend = {}};
      schedule_.add_task(add_last_stage(Stage::Role::copy), {*problem_.copy, arguments});
    }
    if (schedule_.loop.output_cuts > 0) blank();
    schedule_.finish();
    return std::move(schedule_);
  }

 private:
  static Place common(Place place) { return {Place::Base::common, place.index}; }

  int level_of(int node) const { return levels_.empty() ? 0 : levels_[node]; }

  int add_last_stage(Stage::Role role) {
    return schedule_.add_stage(
        {.role = role, .sources = {}, .result = {}, .section = schedule_.loop.epilogue()});
  }

  void add_moves(Motion& motion, int address, const Strided& whole) const {
    const Pieces& pieces = schedule_.loop.pieces;
    for (const auto [label, stride] : whole.modes) {
      const int cut = pieces.find(label);
      if (cut >= 0) motion.moves.push_back({address, cut, pieces.cuts()[cut].length * stride});
    }
  }

  /// Of the steps that write the result.
  Arguments final_arguments() const {
    return {.inputs = {},
            .output = result_,
            .addend = {.base = problem_.addend ? Place::Base::addend : Place::Base::none},
            .scaled = true,
            .beta = Beta::callers};
  }

  Target final_target(const Strided& tensor, int section) const {
    Target target{&tensor, problem_.addend ? &*problem_.addend : nullptr, final_arguments(),
                  section};
    add_moves(target.motion, Motion::Move::output, whole_.output);
    if (whole_.addend) add_moves(target.motion, Motion::Move::addend, *whole_.addend);
    return target;
  }

  Target target_of(std::size_t pass) {
    if (schedule_.loop.depth() > 0) return sum_target(0);
    const Strided& tensor = pass == 0 ? problem_.output : problem_.links[pass - 1].output;
    if (pass == problem_.links.size()) return final_target(tensor, 0);
    return new_buffer(tensor, problem_.links[pass].input_bytes, 0);
  }

  /// An accumulator, or after the last of them the result.
  Target sum_target(int number) {
    const SliceLoop& loop = schedule_.loop;
    const int section = loop.depth() + number;
    Target target = final_target(problem_.output, section);
    if (number < loop.accumulators) {
      accumulator_ = {problem_.partial(), false, problem_.output.modes, true};
      const Place place = schedule_.add_lasting_buffer(make_compact(problem_, accumulator_));
      target = {&accumulator_, nullptr, {.inputs = {}, .output = place, .addend = {}}, section};
    }
    // An output that would round a partial sum is written only once.
    target.motion.sums = loop.depth() > loop.output_cuts &&
                         (number < loop.accumulators || problem_.holds_partial_sums(whole_.output));
    return target;
  }

  Value carry(int accumulator, const Value& input) {
    const SliceLoop& loop = schedule_.loop;
    if (loop.lanes.split_sums && accumulator + 1 == loop.accumulators) {
      const Arguments adding{
          .inputs = {}, .output = common(input.place), .addend = {}, .beta = Beta::one};
      const Target first_lane{input.tensor, nullptr, adding, loop.gather()};
      close(open({&input, 1}, first_lane, Stage::Role::gather), first_lane);
    }
    const Target target = sum_target(accumulator + 1);
    return close(open({&input, 1}, target, Stage::Role::carry), target);
  }

  void fill() {
    const int stage = add_last_stage(Stage::Role::fill);
    Arguments arguments = final_arguments();
    arguments.inputs = {result_};  // Never read.
    arguments.scaled = false;
    for (const SubStep& part : problem_.fills) schedule_.add_task(stage, task_of(part, arguments));
  }

  /// Sets one piece of the output to `beta * C`, by an empty sum.
  void blank() {
    Target target = final_target(problem_.output, schedule_.loop.blank());
    target.arguments.scaled = false;
    const Strided nothing{problem_.dtype, false, {}};
    const Value unread{&nothing, result_};
    OpenStage stage = open({&unread, 1}, target, Stage::Role::blank);
    Step& step = stage.whole.step;
    step.extents.push_back(0);
    step.summed.push_back(true);
    step.inputs[0].strides.push_back(0);
    step.output.strides.push_back(0);
    if (step.addend) step.addend->strides.push_back(0);
    close(std::move(stage), target);
  }

  Target new_buffer(const Strided& tensor, std::size_t bytes, int section) {
    const Place place = schedule_.add_buffer(bytes);
    return {
        .tensor = &tensor,
        .arguments = {.inputs = {}, .output = section == 0 ? common(place) : place, .addend = {}},
        .section = section};
  }

  Value input_value(int leaf) const {
    using Kind = Stage::Source::Kind;
    const Origin origin = problem_.origin_of(leaf);
    const Place place = origin.folded
                            ? Place{.base = Place::Base::constants, .offset = origin.place}
                            : Place{Place::Base::input, static_cast<int>(origin.place)};
    return {.tensor = &problem_.inputs[leaf],
            .place = place,
            .kind = origin.folded ? Kind::fold : Kind::operand,
            .number = origin.number,
            .whole = &whole_.inputs[leaf],
            .level = level_of(leaf)};
  }

  static Value written(const Target& target, int stage) {
    return {.tensor = target.tensor, .place = target.arguments.output, .number = stage};
  }

  Value first_pass(const Tree& tree) {
    std::vector<Value> values;
    values.reserve(tree.nodes());
    for (int leaf = 0; leaf < tree.leaves(); ++leaf) values.push_back(input_value(leaf));
    if (tree.leaves() == 1 || problem_.join) {
      const Target target = target_of(0);
      return close(open(values, target), target);
    }
    const std::vector<Strided> intermediates = lay_out_intermediates(problem_, tree, backend_);
    for (std::size_t i = 0; i < intermediates.size(); ++i) {
      const int node = tree.leaves() + static_cast<int>(i);
      const auto bytes = static_cast<std::size_t>(tree.size(node)) * size_of(problem_.partial());
      const Target target = new_buffer(intermediates[i], bytes, level_of(node));
      const auto [left, right] = tree.merges()[i];
      values.push_back(written(target, contract({values[left], values[right]}, target)));
    }
    const auto [left, right] = tree.merges().back();
    const Target target = target_of(0);
    return written(target, contract({values[left], values[right]}, target));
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
    schedule_.add_task(stage.index, {std::move(stage.whole.step), std::move(stage.arguments),
                                     std::move(stage.motion)});
    return written(target, stage.index);
  }

  OpenStage open(std::span<const Value> inputs, const Target& target,
                 Stage::Role role = Stage::Role::compute) {
    Stage stage{role, {}, target.tensor->labels(), target.section};
    Arguments arguments = target.arguments;
    Motion motion = target.motion;
    SmallVector<const Strided*, 2> tensors;
    for (const Value& input : inputs) {
      const int address = Motion::Move::inputs + static_cast<int>(tensors.size());
      if (input.whole != nullptr) add_moves(motion, address, *input.whole);
      stage.sources.push_back({input.kind, input.number, input.tensor->labels()});
      arguments.inputs.push_back(input.place);
      tensors.push_back(input.tensor);
    }
    LabelledStep made = make_step(problem_, tensors, *target.tensor, target.addend);
    const Pieces& pieces = schedule_.loop.pieces;
    for (int label = 0; label < std::ssize(made.labels); ++label) {
      const int cut = pieces.find(made.labels[label]);
      const Index rest = cut < 0 ? 0 : pieces.cuts()[cut].extent % pieces.cuts()[cut].length;
      if (rest > 0) motion.tails.push_back({label, cut, rest});
    }
    return {schedule_.add_stage(std::move(stage)), std::move(made), std::move(arguments),
            std::move(motion)};
  }

  static PlacedStep piece_of(const OpenStage& stage, std::span<const Range> box) {
    PlacedStep task = task_of(sub_range(stage.whole.step, box), stage.arguments);
    task.motion = stage.motion;
    for (Motion::Tail& tail : task.motion.tails) {
      const auto [begin, end] = box[tail.label];
      tail.extent = std::clamp(tail.extent, begin, end) - begin;
    }
    return task;
  }

  static PlacedStep task_of(SubStep part, Arguments arguments) {
    for (std::size_t i = 0; i < arguments.inputs.size(); ++i) {
      arguments.inputs[i].offset += part.input_offsets[i];
    }
    arguments.output.offset = part.output_offset;
    arguments.addend.offset = part.addend_offset;
    if (part.accumulates) {
      arguments.addend = {};
      arguments.beta = Beta::one;
    }
    return {std::move(part.step), std::move(arguments)};
  }

  /// Where an input is summed beforehand: outside the loops that it does not depend on, if the
  /// temporary is whole and can be kept.
  int reduction_section(const Value& input, const PreReduction& choice, std::size_t bytes,
                        int reader) {
    const bool hoisted = input.whole != nullptr && input.level < reader &&
                         choice.pieces.count() == 1 && bytes <= hoisting_budget_;
    if (!hoisted) return reader;
    hoisting_budget_ -= bytes;
    return input.level;
  }

  /// Returns the stage that writes the target.
  int contract(std::array<Value, 2> inputs, const Target& target) {
    const PreReduction choice = choose_pre_reduction(problem_, {inputs[0].tensor, inputs[1].tensor},
                                                     *target.tensor, backend_, reduction_budget_);
    std::array<std::optional<OpenStage>, 2> reductions;
    for (const std::size_t side : {0, 1}) {
      if (const auto& temporary = choice.temporaries[side]) {
        const Target reduced =
            new_buffer(temporary->tensor, temporary->bytes,
                       reduction_section(inputs[side], choice, temporary->bytes, target.section));
        const OpenStage& map = reductions[side].emplace(open({&inputs[side], 1}, reduced));
        inputs[side] = written(reduced, map.index);
      }
    }
    OpenStage product = open(inputs, target);
    if (!reductions[0] && !reductions[1]) return close(std::move(product), target).number;

    // A temporary holds one piece at a time, so it takes no offset, and is kept while it serves.
    std::array<SmallVector<Range>, 2> held;
    for (Index piece = 0; piece < choice.pieces.count(); ++piece) {
      PlacedStep task = piece_of(product, choice.pieces.box(product.whole, piece));
      for (const std::size_t side : {0, 1}) {
        const std::optional<OpenStage>& map = reductions[side];
        if (!map) continue;
        task.arguments.inputs[side].offset = 0;
        const SmallVector<Range> box = choice.pieces.box(map->whole, piece);
        if (piece > 0 && box == held[side]) continue;
        held[side] = box;
        PlacedStep reduction = piece_of(*map, box);
        reduction.arguments.output.offset = 0;
        schedule_.add_task(map->index, std::move(reduction));
      }
      schedule_.add_task(product.index, std::move(task));
    }
    return product.index;
  }

  const Problem& whole_;
  const Problem& problem_;
  const Backend& backend_;
  std::size_t reduction_budget_;
  std::size_t hoisting_budget_;
  std::span<const int> levels_;
  Schedule schedule_;
  /// Where the last step writes.
  Place result_;
  Strided accumulator_;
};

SliceLoop loop_of(const Problem& problem, const Slicing& slicing, Lanes lanes) {
  SliceLoop loop;
  loop.lanes = lanes;
  Index terms = 1;
  for (const auto [label, length] : slicing.cuts) {
    const Pieces::Cut cut{label, problem.extents[label], length};
    loop.pieces.add(cut);
    if (problem.output.has(label)) {
      ++loop.output_cuts;
    } else {
      terms *= cut.count();
    }
  }
  const Summation summation = summation_of(problem, lanes);
  loop.accumulators = summation.accumulators(std::log2(static_cast<double>(terms)));
  loop.block = summation.rounds ? Summation::block : std::numeric_limits<Index>::max();
  return loop;
}

/// The same problem with shorter labels, which it borrows, at the same strides.
Problem first_slice(Problem problem, std::span<const Index> lengths) {
  problem.extents = lengths;
  const auto drop_single_values = [&](Strided& tensor) {
    const auto single = [&](const Mode& mode) { return lengths[mode.label] == 1; };
    tensor.modes.resize(std::ranges::remove_if(tensor.modes, single).begin() -
                        tensor.modes.begin());
  };
  std::ranges::for_each(problem.inputs, drop_single_values);
  drop_single_values(problem.output);
  if (problem.addend) drop_single_values(*problem.addend);
  return problem;
}

}  // namespace

Summation summation_of(const Problem& problem, Lanes lanes) {
  return {.rounds = kind_of(problem.dtype) >= Kind::real,
          .in_output = !lanes.split_sums && problem.holds_partial_sums(problem.output)};
}

Schedule lower(const Problem& problem, const Tree& tree, const Slicing& slicing, Lanes lanes,
               const Backend& backend, std::size_t reduction_budget) {
  if (slicing.cuts.empty()) {
    return Lowering(problem, problem, backend, reduction_budget).run(tree, {}, {});
  }
  std::vector<Index> lengths(problem.extents.begin(), problem.extents.end());
  for (const auto [label, length] : slicing.cuts) lengths[label] = length;
  const Problem slice = first_slice(problem, lengths);
  const Network network = network_of(slice);
  return Lowering(problem, slice, backend, reduction_budget)
      .run(Tree(network, tree.merges()), loop_of(problem, slicing, lanes), slicing.levels);
}

}  // namespace ricci
