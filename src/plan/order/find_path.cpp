#include <ricci/order/find_path.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

#include <ricci/core/error.hpp>

#include "core/rounding.hpp"
#include "plan/order/order.hpp"
#include "plan/order/path.hpp"
#include "plan/order/score.hpp"
#include "plan/order/slicing.hpp"

namespace ricci {
namespace {

/// The share of a time limit that is left for the last choice of cuts, and the least limit under
/// which that may be a thorough one.
constexpr double slicing_share = 0.05;
constexpr double least_thorough_seconds = 3;

/// Far more slices than any machine could run, as a logarithm. Each cut takes a pass over the tree,
/// and choosing thousands would take minutes.
constexpr double most_priced_log2_slices = 256;

/// A network as its user wrote it.
class WrittenNetwork {
 public:
  WrittenNetwork(const std::vector<Term>& inputs, const Term& output,
                 const std::vector<Index>& extents, const PathOptions& options)
      : inputs_(inputs), options_(options) {
    written_.extents = extents;
    written_.objective = options.minimize;
    // A single input has no merge to leave them to.
    written_.sums_lone_labels = options.minimize != Objective::flops || inputs.size() == 1;
    if (inputs.empty()) throw Error("a network needs at least one input");
    written_.inputs.reserve(inputs.size());
    for (const Term& input : inputs)
      written_.inputs.push_back(label_set(input, written_.inputs.size()));
    written_.output = label_set(output, inputs.size());
    check_output(output);
    if (options.element_bytes == 0) throw Error("element_bytes must be at least 1, but is 0");
    if (options.min_slices < 1) {
      throw Error(fmt::format("min_slices must be at least 1, but is {}", options.min_slices));
    }

    // A label with one value joins nothing.
    searched_ = written_;
    const auto drop_trivial = [&](LabelSet& labels) {
      const auto trivial =
          std::ranges::remove_if(labels, [&](int label) { return extents[label] <= 1; });
      labels.resize(labels.size() - trivial.size());
    };
    std::ranges::for_each(searched_.inputs, drop_trivial);
    drop_trivial(searched_.output);
  }

  FoundPath solve(std::optional<Path> path) const {
    Optimize optimize(options_.search);
    optimize.minimize = options_.minimize;
    const bool slices = options_.memory_limit != unlimited || options_.min_slices > 1;
    optimize.seconds = options_.seconds * (slices && options_.seconds > 0 ? 1 - slicing_share : 1);
    optimize.seed = options_.seed;
    optimize.path = std::move(path);
    const Order order = search_order(searched_, optimize, options_.context, room());
    // The order of a given path's steps is kept, though a plan runs them depth first.
    const Tree ordered = depth_first(order.tree);
    FoundPath found = steps_of(Tree(written_, (optimize.path ? order.tree : ordered).merges()));
    add_slicing(found, ordered, order.sliced);
    return found;
  }

 private:
  LabelSet label_set(const Term& term, std::size_t position) const {
    const auto name = [&] {
      return position == inputs_.size() ? "the output" : fmt::format("input {}", position);
    };
    for (const int label : term) {
      if (label < 0 || label >= std::ssize(written_.extents)) {
        throw Error(fmt::format("{} has label {}, but there are extents for only {} labels, from 0",
                                name(), label, written_.extents.size()));
      }
      if (written_.extents[label] < 0) {
        throw Error(fmt::format("label {} of {} has the negative extent {}", label, name(),
                                written_.extents[label]));
      }
    }
    LabelSet labels{std::span(term)};
    std::ranges::sort(labels);
    labels.resize(std::unique(labels.begin(), labels.end()) - labels.begin());
    return labels;
  }

  void check_output(const Term& output) const {
    std::vector<bool> held(written_.extents.size());
    for (const LabelSet& input : written_.inputs) {
      for (const int label : input) held[label] = true;
    }
    for (const int label : output) {
      if (!held[label])
        throw Error(fmt::format("the output has label {}, but no input does", label));
    }
  }

  double room() const {
    if (options_.memory_limit == unlimited) return std::numeric_limits<double>::infinity();
    const std::size_t elements = options_.memory_limit / options_.element_bytes;
    return static_cast<double>(elements);
  }

  bool is_empty(const LabelSet& labels) const {
    return std::ranges::any_of(labels, [&](int label) { return written_.extents[label] == 0; });
  }

  FoundPath steps_of(const Tree& tree) const {
    FoundPath found;
    found.path = path_of(tree);
    found.log2_multiply_adds = log2_of_zero;
    found.steps.reserve(tree.merges().size());
    const auto reads_nothing = [&](int node) {
      return is_empty(node < tree.leaves() ? written_.inputs[node] : tree.labels(node));
    };
    for (int node = tree.leaves(); const auto [left, right] : tree.merges()) {
      const LabelSet& labels = tree.labels(node);
      const bool idle = reads_nothing(left) || reads_nothing(right);
      found.steps.push_back({left, right, Term(labels.begin(), labels.end()),
                             idle ? log2_of_zero : log2_multiply_adds(tree, node),
                             is_empty(labels) ? log2_of_zero : written_.log2_size(labels)});
      found.log2_multiply_adds =
          log2_sum(found.log2_multiply_adds, found.steps.back().log2_multiply_adds);
      ++node;
    }
    return found;
  }

  Cut cut_of(SlicedLabel sliced) const {
    for (int operand = 0;; ++operand) {
      const Term& term = inputs_[operand];
      const auto axis = std::ranges::find(term, sliced.label);
      if (axis != term.end())
        return {operand, static_cast<int>(axis - term.begin()), sliced.length};
    }
  }

  Error too_many_slices() const {
    return Error(fmt::format("this order would need more than 2^{} slices for a memory_limit of {}",
                             most_priced_log2_slices, options_.memory_limit));
  }

  void check_sliceable(const Tree& tree) const {
    if (options_.memory_limit == unlimited || room() < 1) return;
    if (std::log2(largest_entries(tree) / room()) > most_priced_log2_slices) {
      throw too_many_slices();
    }
  }

  void add_slicing(FoundPath& found, const Tree& tree, const LabelSet& advice) const {
    Progress progress(options_.context.monitor);
    progress.enter(1, 0);
    check_sliceable(tree);
    const SliceGoal goal{
        .room = room(),
        .advice = advice,
        .min_slices = options_.min_slices,
        .max_log2_slices = most_priced_log2_slices,
        .thorough = options_.seconds == 0 || options_.seconds >= least_thorough_seconds};
    const Slicing slicing = slice_tree(tree, goal, &progress);
    if (!slicing.fits && slicing.log2_slices > goal.max_log2_slices - 2) throw too_many_slices();
    if (!slicing.fits) {
      throw Error(
          fmt::format("however it is sliced, this order needs {:.0f} bytes for intermediates, but "
                      "memory_limit is {}",
                      std::exp2(slicing.log2_peak) * static_cast<double>(options_.element_bytes),
                      options_.memory_limit));
    }
    found.log2_multiply_adds += slicing.log2_overhead;
    found.log2_largest = slicing.log2_largest;
    found.log2_peak = slicing.log2_peak;
    found.overhead = std::exp2(slicing.log2_overhead);
    found.sliced = slicing.cuts;
    found.cuts.reserve(slicing.cuts.size());
    for (const SlicedLabel& sliced : slicing.cuts) {
      found.cuts.push_back(cut_of(sliced));
      found.slices *= static_cast<double>(divide_up(written_.extents[sliced.label], sliced.length));
    }
  }

  const std::vector<Term>& inputs_;
  const PathOptions& options_;
  Network written_;
  Network searched_;
};

}  // namespace

FoundPath::operator Optimize() const {
  Optimize optimize(path);
  optimize.cuts = cuts;
  return optimize;
}

FoundPath find_path(const std::vector<Term>& inputs, const Term& output,
                    const std::vector<Index>& extents, const PathOptions& options) {
  return WrittenNetwork(inputs, output, extents, options).solve(std::nullopt);
}

FoundPath evaluate_path(const std::vector<Term>& inputs, const Term& output,
                        const std::vector<Index>& extents, const Path& path,
                        const PathOptions& options) {
  return WrittenNetwork(inputs, output, extents, options).solve(path);
}

}  // namespace ricci
