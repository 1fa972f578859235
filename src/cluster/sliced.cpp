// A plan's slices, shared out among the ranks.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <optional>
#include <string>

#include <ricci/cluster/calls.hpp>
#include <ricci/core/refusal.hpp>

#include "cluster/facts.hpp"
#include "cluster/grid.hpp"
#include "cluster/sums.hpp"
#include "cluster/team.hpp"
#include "runtime/plan_run.hpp"
#include "runtime/run_checks.hpp"

namespace ricci::cluster {
namespace {

/// Partial results climb the tree in pieces, so that its levels work at once. This is long enough
/// to hide a network's latency.
constexpr std::size_t sum_piece_bytes = 4 * mebibyte;

class SlicedRun {
 public:
  SlicedRun(Team& team, const Plan& plan, const Destination& destination,
            std::span<const Operand> inputs, const RunOptions& given)
      : team_(team),
        plan_(plan),
        shared_(detail::PlanRun(plan).plan),
        destination_(destination),
        inputs_(inputs),
        given_(given),
        slices_(given.slices.value_or(SliceRange{0, plan.slices()})) {}

  void run() {
    Facts facts("plan");
    team_.attempt([&] {
      on_behalf_of("plan", [&] { read_arguments(); });
      describe(facts);
    });
    facts.compare(team_);
    team_.together([&] { prepare(); });
    team_.together([&] { compute(); });
    add_up();
    team_.broadcast(sums_->bytes());
    team_.together([&] { sums_->finish(dtype_); });
  }

 private:
  void read_arguments() {
    const detail::Signature& signature = shared_.signature;
    if (!is_contraction(signature.operators.verb)) {
      throw Error(fmt::format("only a contraction has slices, but this is {}", shared_.verb()));
    }
    if (inputs_.size() != shared_.input_count()) detail::refuse_count(shared_, inputs_.size());
    detail::check_slices(shared_, slices_, false);
    read_options();
    check_arguments(inputs_, destination_, options_);
    if (destination_.given && destination_.given->layout.extents != shared_.result.extents) {
      throw Error(fmt::format("the output has shape {}, but the result has shape {}",
                              format_tuple(destination_.given->layout.extents),
                              format_tuple(shared_.result.extents)));
    }
    SmallVector<DType, 16> dtypes;
    for (const Operand& input : inputs_) dtypes.push_back(input.layout.dtype);
    for (const int i : shared_.constants) dtypes.push_back(signature.inputs[i].layout().dtype);
    dtype_ = checked_dtype(dtypes, destination_, options_);
  }

  void read_options() {
    const detail::PlanRun run(plan_);
    const detail::Settings& settings = shared_.signature.settings;
    options_ = {.alpha = given_.alpha.value_or(*run.alpha),
                .beta = given_.beta.value_or(*run.beta),
                .precision = settings.precision,
                .device = settings.device,
                .extra_devices = shared_.signature.extra_devices,
                .memory_limit = settings.memory_limit,
                .workspace_limit = settings.workspace_limit,
                .dtype = settings.dtype,
                .context = team_.context(),
                .tuning = settings.tuning};
    if (options_.context.threads == 0) options_.context.threads = settings.threads;
    if (given_.c != nullptr || !given_.scales.empty()) {
      throw Error("a run across ranks takes no scales, and no other C than the plan's");
    }
    if (const std::optional<PlannedLayout>& c = shared_.signature.addend) {
      options_.c = c->operand(run.c, run.c_residence);
    }
  }

  void describe(Facts& facts) const {
    const detail::Signature& signature = shared_.signature;
    facts.add("the call", "a sliced plan");
    facts.add("the pattern", signature.pattern);
    facts.add("the sizes", fmt::format("{}", signature.sizes));
    facts.add("the constants", fmt::format("{}", shared_.constants));
    for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
      facts.add(fmt::format("the shape of operand {}", i + 1),
                format_tuple(signature.inputs[i].layout().extents));
    }
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      facts.add(fmt::format("the dtype of operand {}", i + 1),
                std::string(name_of(inputs_[i].layout.dtype)));
    }
    facts.add_arithmetic(destination_, options_);
    facts.add("the compute dtype", std::string(name_of(dtype_)));
    std::string cuts;
    for (const auto [operand, axis, length] : plan_.cuts()) {
      cuts += fmt::format("{}({}, {}, {})", cuts.empty() ? "" : ", ", operand, axis, length);
    }
    facts.add("the path, which one FoundPath would fix", fmt::format("{}", plan_.path()));
    facts.add("the cuts, which one FoundPath would fix", "[" + cuts + "]");
    facts.add("the slices", fmt::format("{} up to {}", slices_.begin, slices_.end));
  }

  void prepare() {
    options_.dtype = partial_dtype(dtype_, options_.precision);
    on_behalf_of("plan", [&] {
      const Output output = output_of(destination_, dtype_, shared_.result.extents);
      const Layout compact = contiguous_layout(*options_.dtype, output.layout.extents);
      const bool holds_sums = PlannedLayout(compact, false, {}).matches(output.layout) &&
                              output.residence.is_plain() && options_.beta.is_zero() &&
                              !overlaps_any(output, inputs_) &&
                              !needs_rounding(dtype_, output, options_);
      sums_.emplace(output, !holds_sums, options_);
    });
    piece_.emplace(options_.context,
                   std::clamp<std::size_t>(sums_->bytes().size(), 1, sum_piece_bytes));
    own_ = part_of({slices_.begin, slices_.end}, team_.rank(), team_.size());
    Options partial = options_;
    partial.beta = 0;
    partial.c.reset();
    share_ = plan_.adapted(inputs_, &sums_->place(), partial);
    if (own_.size() > 0) own_run().check();
  }

  detail::PlanRun own_run() const {
    detail::PlanRun run(*share_, sums_->place(), inputs_);
    if (own_.size() < plan_.slices()) run.slices = {own_.begin, own_.end};
    return run;
  }

  void compute() const {
    if (own_.size() > 0) {
      own_run().run();
    } else {
      sums_->start();
    }
  }

  /// In pairs: ranks 0 and 1, 2 and 3, and so on, and then likewise their sums.
  void add_up() {
    Communicator& ranks = team_.ranks();
    const DType dtype = *options_.dtype;
    const Index rank = team_.rank();
    for (std::span<std::byte> rest = sums_->bytes(); !rest.empty();) {
      const std::span<std::byte> own = rest.first(std::min(rest.size(), sum_piece_bytes));
      rest = rest.subspan(own.size());
      const Layout layout{dtype, {std::ssize(own) / size_of(dtype)}, {size_of(dtype)}};
      Index distance = 1;
      for (; distance < team_.size() && (rank & distance) == 0; distance *= 2) {
        if (rank + distance >= team_.size()) continue;
        ranks.start_receive(0, static_cast<int>(rank + distance), {piece_->data(), own.size()});
        ranks.wait_for_receives(0);
        team_.attempt(
            [&] { add_into({own.data(), layout}, {piece_->data(), layout}, 1, team_.context()); });
      }
      if (rank == 0) continue;
      ranks.start_send(0, static_cast<int>(rank - distance), own);
      ranks.wait_for_sends(0);
    }
  }

  Team& team_;
  const Plan& plan_;
  const detail::SharedPlan& shared_;
  const Destination& destination_;
  std::span<const Operand> inputs_;
  const RunOptions& given_;
  SliceRange slices_;
  Options options_;
  DType dtype_ = DType::float64;
  std::optional<Sums> sums_;
  std::optional<Block> piece_;
  BlockRange own_;
  /// The plan for this rank's operands, which writes partial sums.
  std::optional<Plan> share_;
};

}  // namespace

void run_sliced(Communicator& ranks, const Plan& plan, const Destination& destination,
                std::span<const Operand> inputs, const RunOptions& options) {
  Team team(ranks, options.context.value_or(*detail::PlanRun(plan).context));
  SlicedRun(team, plan, destination, inputs, options).run();
}

}  // namespace ricci::cluster
