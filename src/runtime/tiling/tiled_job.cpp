#include "runtime/tiling/tiled_job.hpp"

#include <algorithm>
#include <utility>

#include "plan/fit.hpp"

namespace ricci::tiling {
namespace {

/// The bits of the cuts that satisfy `test`.
template <class Test>
std::uint64_t cuts_where(const Pieces& pieces, Test test) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < pieces.cuts().size(); ++i) {
    if (test(pieces.cuts()[i])) bits |= std::uint64_t{1} << i;
  }
  return bits;
}

std::optional<Fitted> fit_variant(const TiledJob& tiled, Variant variant, const Backend& backend,
                                  std::size_t room, const Context& context, Progress& progress) {
  const Job& job = tiled.job;
  const std::vector<Index> lengths = tiled.lengths(variant.tails);
  const Problem problem =
      stage_problem(job, tiled.tiles, variant.stage, lengths, variant.continues);
  const Network network = network_of(problem);
  const bool computes = variant.stage == 0;
  LabelSet advice;
  for (const int label : job.advice) {
    if (lengths[label] > 1) advice.push_back(label);
  }
  Shortfall shortfall;
  return Fitter(problem, computes && job.contracts, {.at_any_cost = true}, backend, context,
                progress, shortfall)
      .fit(Tree(network, computes ? job.merges : Merges()), advice, room);
}

}  // namespace

Variant TiledJob::variant(int stage, std::uint64_t tails, bool continues) const {
  if (stage > 0) {
    const Strided& output = job.tensor(job.output());
    tails &=
        cuts_where(tiles.pieces, [&](const Pieces::Cut& cut) { return output.has(cut.label); });
  }
  const Gathering& gathering = tiles.gathering;
  return {stage, tails,
          continues && stage == gathering.accumulators && gathering.in_output &&
              job.problem.addend.has_value()};
}

std::vector<Index> TiledJob::lengths(std::uint64_t tails) const {
  std::vector<Index> all = tiles.lengths;
  for (const Pieces::Cut& cut : tiles.pieces.cuts()) {
    if (tails % 2 == 1) all[cut.label] = cut.extent % cut.length;
    tails /= 2;
  }
  all.push_back(tiles.terms);
  return all;
}

bool add_programs(TiledJob& tiled, const Backend& backend, std::size_t room, const Context& context,
                  Progress& progress) {
  const std::uint64_t uneven = cuts_where(
      tiled.tiles.pieces, [](const Pieces::Cut& cut) { return cut.extent % cut.length != 0; });
  std::map<Variant, Planned>& programs = tiled.programs.emplace_back();
  for (int stage = 0; stage <= tiled.tiles.gathering.accumulators; ++stage) {
    // Every subset of the uneven cuts.
    std::uint64_t tails = 0;
    do {
      for (const bool continues : {false, true}) {
        const Variant variant = tiled.variant(stage, tails, continues);
        if (programs.contains(variant)) continue;
        std::optional<Fitted> fitted =
            fit_variant(tiled, variant, backend, room, context, progress);
        if (!fitted) return false;
        tiled.workspace_bytes = std::max(tiled.workspace_bytes, fitted->program.workspace_bytes());
        programs.emplace(
            variant, Planned{.program = std::move(fitted->program), .overhead = fitted->overhead});
      }
      tails = (tails - uneven) & uneven;
    } while (tails != 0);
  }
  return true;
}

}  // namespace ricci::tiling
