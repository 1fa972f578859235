#include "cpu/map/map.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cpu/map/map_worker.hpp"

namespace ricci::cpu {
namespace {

class MapStep final : public PreparedStep {
 public:
  MapStep(const Step& step, const Machine& machine, double scratch_limit)
      : plan_(step, machine, scratch_limit) {}

  std::size_t scratch_bytes() const override { return plan_.scratch_bytes(); }
  std::size_t footprint() const override {
    std::size_t bytes = sizeof(*this) + (plan_.nest.tensors.size() * sizeof(MapTensor));
    for (const MapPlan::Shape& shape : plan_.shapes) {
      bytes += sizeof(shape) + shape.writer.footprint();
      for (const Reader& reader : shape.readers) bytes += reader.footprint();
    }
    return bytes;
  }
  double seconds() const override { return plan_.cycles / plan_.workers * seconds_per_cycle; }

  std::string describe() const override {
    const MapNest& nest = plan_.nest;
    std::string text = "map";
    for (const MapTensor& input : nest.inputs()) {
      if (input.unary != Unary::identity) text += fmt::format(", {}", name_of(input.unary));
    }
    if (nest.inputs().size() > 1) text += fmt::format(", {}", name_of(*nest.join));
    if (nest.terms != 1) text += fmt::format(", {} of {}", name_of(nest.reducer), nest.terms);
    if (plan_.parts > 1) text += fmt::format(" in {} parts", plan_.parts);
    return text + fmt::format(", blocks of ({})", fmt::join(plan_.block, ", "));
  }

  void run(const StepData& data, const Context& context, Progress& progress) const override {
    const Index blocks = plan_.kept.count();
    if (plan_.parts == 1) return deal(blocks, &MapWorker::finish, data, context, progress);
    deal(blocks * plan_.parts, &MapWorker::reduce_part, data, context, progress);
    if (progress.cancelled()) return;
    deal(blocks, &MapWorker::finish, data, context, progress);
  }

 private:
  void deal(Index chunks, void (MapWorker::*job)(Index), const StepData& data,
            const Context& context, Progress& progress) const {
    const auto workers = static_cast<int>(std::min<Index>(plan_.workers, chunks));
    parallel_for(chunks, workers, plan_.machine.threads, context, progress,
                 [&](ChunkPool::Hand& hand) {
                   MapWorker worker(plan_, data, hand);
                   while (const std::optional<Index> chunk = hand.next()) (worker.*job)(*chunk);
                   if (plan_.streams) plan_.machine.copies->finish_streams();
                 });
  }

  MapPlan plan_;
};

}  // namespace

bool is_general_map(const Step& step) {
  if (step.kind != StepKind::map) return false;
  if (step.join || step.reducer != Reducer::sum) return true;
  bool sums = false;
  bool repeats = false;
  for (std::size_t label = 0; label < step.extents.size(); ++label) {
    if (step.extents[label] == 0) return false;
    if (step.extents[label] == 1) continue;
    sums = sums || step.summed[label];
    repeats = repeats || (!step.summed[label] && step.inputs[0].strides[label] == 0);
  }
  return sums && repeats;
}

std::unique_ptr<const PreparedStep> prepare_map(const Step& step, const Machine& machine,
                                                double scratch_limit) {
  return std::make_unique<MapStep>(step, machine, scratch_limit);
}

}  // namespace ricci::cpu
