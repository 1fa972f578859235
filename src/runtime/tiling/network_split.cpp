// A tile of a whole network repeats every step that lacks one of the cut labels. Steps that are
// tiled apart repeat nothing, but their results must travel.

#include <algorithm>
#include <utility>

#include "core/layout.hpp"
#include "runtime/tiling/job.hpp"

namespace ricci::tiling {
namespace {

class Splitter {
 public:
  Splitter(const Job& job, double heavy_bytes, Temporaries& temporaries)
      : job_(job),
        network_(network_of(job.problem)),
        tree_(network_, job.merges),
        heavy_bytes_(heavy_bytes),
        temporaries_(temporaries),
        tensors_(job.problem.inputs),
        spots_(job.spots.begin(), job.spots.begin() + job.output()),
        ends_job_(tree_.nodes()) {
    tensors_.resize(tree_.nodes());
    spots_.resize(tree_.nodes());
  }

  std::vector<Job> run() && {
    for (int node = tree_.leaves(); node < tree_.nodes(); ++node) {
      const auto [left, right] = children(node);
      if (std::max({bytes_of(node), bytes_of(left), bytes_of(right)}) <= heavy_bytes_) continue;
      if (bytes_of(node) > static_cast<double>(max_span)) return {};
      ends_job_[node] = ends_job_[left] = ends_job_[right] = true;
    }
    ends_job_.back() = true;
    std::vector<Job> jobs;
    for (int node = tree_.leaves(); node < tree_.nodes(); ++node) {
      if (ends_job_[node]) jobs.push_back(job_for(node));
    }
    return jobs;
  }

 private:
  Merge children(int node) const { return job_.merges[node - tree_.leaves()]; }

  double bytes_of(int node) const {
    const Problem& problem = job_.problem;
    if (node >= tree_.leaves()) {
      return tree_.size(node) * static_cast<double>(size_of(problem.partial()));
    }
    auto bytes = static_cast<double>(size_of(problem.inputs[node].dtype));
    for (const Mode& mode : problem.inputs[node].modes) bytes *= network_.extent(mode.label);
    return bytes;
  }

  /// The labels of the largest input keep their order and come last, so that both have long runs.
  Strided lay_out(int node, std::vector<int> inputs) const {
    std::ranges::sort(inputs, {}, [&](int input) { return std::pair(-bytes_of(input), input); });
    Strided tensor{job_.problem.partial(), false, {}, true};
    for (const int input : inputs) {
      const SmallVector<Mode>& modes = tensors_[input].modes;
      for (std::size_t i = modes.size(); i-- > 0;) {
        const int label = modes[i].label;
        if (tensor.has(label) || !std::ranges::binary_search(tree_.labels(node), label)) continue;
        tensor.modes.push_back({label, 0});
      }
    }
    std::ranges::reverse(tensor.modes);
    return tensor;
  }

  Job job_for(int top) {
    std::vector<int> inputs;
    std::vector<int> steps = {top};
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const auto [left, right] = children(steps[i]);
      for (const int node : {left, right}) {
        (node < tree_.leaves() || ends_job_[node] ? inputs : steps).push_back(node);
      }
    }
    std::ranges::sort(inputs);
    std::ranges::sort(steps);

    Job job;
    job.extents = job_.extents;
    job.contracts = true;
    job.advice = job_.advice;
    Problem& problem = job.problem;
    problem.extents = job_.problem.extents;
    problem.dtype = job_.problem.dtype;
    problem.precision = job_.problem.precision;
    for (const int node : inputs) {
      problem.inputs.push_back(tensors_[node]);
      job.spots.push_back(spots_[node]);
    }
    const auto number_of = [&](int node) {
      const auto input = std::ranges::lower_bound(inputs, node);
      if (input != inputs.end() && *input == node) return static_cast<int>(input - inputs.begin());
      return job.output() + static_cast<int>(std::ranges::lower_bound(steps, node) - steps.begin());
    };
    for (const int node : steps) {
      job.merges.push_back({number_of(children(node).left), number_of(children(node).right)});
    }

    if (top == tree_.nodes() - 1) {
      problem.output = job_.problem.output;
      problem.addend = job_.problem.addend;
      job.spots.insert(job.spots.end(), job_.spots.begin() + job_.output(), job_.spots.end());
      job.scaled = job_.scaled;
      job.beta = job_.beta;
    } else {
      problem.output = lay_out(top, std::move(inputs));
      spots_[top] = temporaries_.add(make_compact(problem, problem.output));
      tensors_[top] = problem.output;
      job.spots.push_back(spots_[top]);
    }
    return job;
  }

  const Job& job_;
  Network network_;
  Tree tree_;
  double heavy_bytes_;
  Temporaries& temporaries_;
  // By node. The first two are set for the leaves and for the results of jobs.
  std::vector<Strided> tensors_;
  std::vector<Spot> spots_;
  std::vector<bool> ends_job_;
};

}  // namespace

std::vector<Job> split_network(const Job& job, double heavy_bytes, Temporaries& temporaries) {
  return Splitter(job, heavy_bytes, temporaries).run();
}

}  // namespace ricci::tiling
