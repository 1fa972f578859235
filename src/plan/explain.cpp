#include "plan/explain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "core/units.hpp"
#include "plan/step_table.hpp"

namespace ricci {
namespace {

std::string format_pattern(const Stage& stage, const LabelNames& spelling) {
  if (stage.role == Stage::Role::fill) return "beta * C, where no term falls";
  if (stage.role == Stage::Role::copy) return "copy to the output";
  if (stage.role == Stage::Role::carry) return "add up the slices";
  if (stage.role == Stage::Role::gather) return "add up the threads' sums";
  std::vector<std::string> terms;
  for (const Stage::Source& source : stage.sources) {
    terms.push_back(spelling.term(source.labels));
  }
  return spelling.pattern(terms, spelling.term(stage.result));
}

std::string format_sources(const Stage& stage) {
  std::vector<std::string> sources;
  for (const Stage::Source& source : stage.sources) {
    constexpr std::string_view kinds[] = {"#", "constant ", "step "};
    sources.push_back(fmt::format("{}{}", kinds[static_cast<int>(source.kind)], source.index + 1));
  }
  return fmt::format("{}", fmt::join(sources, ", "));
}

std::string format_strategy(const Program& program, const Stage& stage) {
  std::string strategy = program.first_step(stage).describe();
  if (stage.pieces > 1) strategy += fmt::format("; in {} pieces", stage.pieces);
  const SliceLoop& loop = program.loop();
  if (loop.depth() == 0) return strategy;
  const double runs = loop.runs(stage.section, {0, loop.pieces.count()});
  return fmt::format("{}; {}{}", strategy, stage.section < loop.depth() ? "hoisted, " : "",
                     runs == 1 ? "once" : fmt::format("{:.0f} times", runs));
}

std::string format_slices(const Planned& planned, std::span<const std::string> names) {
  const SliceLoop& loop = planned.program.loop();
  if (loop.depth() == 0) return {};
  std::vector<std::string> cuts;
  cuts.reserve(loop.depth());
  for (const Pieces::Cut& cut : loop.pieces.cuts()) {
    cuts.push_back(fmt::format("{} ({} x {})", names[cut.label], cut.count(), cut.length));
  }
  const std::vector<Stage>& stages = planned.program.stages();
  const auto once = std::ranges::count(stages, 0, &Stage::section);
  const auto hoisted =
      std::ranges::count_if(stages, [&](const Stage& of) { return of.section < loop.depth(); });
  return fmt::format(
      "slices: {}{}, with an overhead of {:.3g} times the flops\n"
      "cuts (pieces x length): {}\n"
      "hoisted steps: {} out of all loops, {} out of inner ones\n",
      loop.pieces.count(),
      loop.lanes.count > 1 ? fmt::format(", {} at a time", loop.lanes.count) : "", planned.overhead,
      fmt::join(cuts, ", "), once, hoisted - once);
}

std::string format_constants(const Planned& planned) {
  std::string text;
  for (std::size_t i = 0; planned.folding && i < planned.folding->folds.size(); ++i) {
    const Fold& fold = planned.folding->folds[i];
    std::vector<int> numbers = fold.operands;
    for (int& number : numbers) ++number;
    text += fmt::format("constant {}: {}, {} once from #{}\n", i + 1,
                        format_bytes(static_cast<double>(fold.bytes)),
                        fold.tensor.partial ? "contracted" : "copied", fmt::join(numbers, ", #"));
  }
  return text;
}

}  // namespace

std::string explain(const Planned& planned, std::span<const std::string> names, int threads) {
  const Program& program = planned.program;
  const LabelNames spelling(names);
  std::vector<TableRow> rows{
      {"step", "reads", "labels in memory order", "flops", "bytes", "strategy"}};
  for (const Stage& stage : program.stages()) {
    if (stage.role == Stage::Role::blank) continue;
    rows.push_back({std::to_string(rows.size()), format_sources(stage),
                    format_pattern(stage, spelling), format_count(stage.flops),
                    format_bytes(stage.bytes), format_strategy(program, stage)});
  }
  rows.push_back(
      {"total", "", "", format_count(program.flops()), format_bytes(program.bytes_moved()), ""});
  const auto bytes = [](std::size_t count) { return format_bytes(static_cast<double>(count)); };
  std::string more = format_constants(planned) + format_slices(planned, names);
  if (!more.empty()) {
    more += fmt::format("peak memory: {}, beside operands and result\n",
                        bytes(program.workspace_bytes() + planned.constant_bytes()));
  }
  return fmt::format("{}{}workspace: {} ({} of intermediates, {} of scratch)\nthreads: {}\n",
                     format_table(rows), more, bytes(program.workspace_bytes()),
                     bytes(program.arena_bytes()), bytes(program.scratch_bytes()), threads);
}

}  // namespace ricci
