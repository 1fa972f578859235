#include "plan/sparse/fusion.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "plan/order/path.hpp"
#include "plan/order/shrinking_list.hpp"
#include "plan/sparse/estimate.hpp"

namespace ricci::mixed {
namespace {

/// The mean entries of a row from which a product with a vector is a step of its own.
constexpr double least_peeled_row = 3;

/// Nodes of the tree.
using Nodes = SmallVector<int, 4>;

/// A step that a later merge may still take into its own.
struct Draft {
  Method method = Method::dense;
  Nodes inputs;
  Estimate estimate;
  /// Its cost, less that of the dense merges which it has made needless.
  double cost = 0;
};

class Fuser {
 public:
  Fuser(const Tree& tree, std::vector<Sketch> operands, const Labels& output)
      : tree_(tree), extents_(tree.network().extents), output_(output), drafts_(tree.nodes()) {
    program_.tensors = std::move(operands);
    tensor_of_.resize(tree.nodes(), -1);
    place_of_.resize(tree.nodes());
    is_indexed_.resize(extents_.size());
    for (const Sketch& operand : program_.tensors) {
      for (const int label : operand.sparse) is_indexed_[label] = true;
    }
  }

  SparseProgram run() && {
    for (int leaf = 0; leaf < tree_.leaves(); ++leaf) add_leaf(leaf);
    for (int node = tree_.leaves(); node < tree_.nodes(); ++node) add_merge(node);
    emit(root());
    return std::move(program_);
  }

 private:
  int root() const { return tree_.nodes() - 1; }
  const Sketch& sketch(int node) const { return drafts_[node].estimate.result; }

  /// Labels that entries index come first, so that what an entry selects is contiguous.
  Labels labels_of(int node) const {
    if (node == root()) return output_;
    Labels indexed;
    for (const int label : tree_.labels(node)) {
      if (is_indexed_[label]) indexed.push_back(label);
    }
    return united(indexed, tree_.labels(node));
  }

  Draft draft(Method method, const Nodes& inputs, int node) const {
    SmallVector<const Sketch*> sketches;
    for (const int input : inputs) sketches.push_back(&sketch(input));
    const Estimate expected = estimate(method, sketches, labels_of(node), extents_);
    return {method, inputs, expected, expected.cost};
  }

  /// Labels that nothing else has are summed away first.
  void add_leaf(int leaf) {
    const Sketch operand = program_.tensors[leaf];
    drafts_[leaf].estimate.result = operand;
    if (leaf != root() && operand.labels().size() == tree_.labels(leaf).size()) {
      tensor_of_[leaf] = leaf;
      return;
    }
    drafts_[leaf] = draft(operand.is_dense() ? Method::dense : Method::sweep, {leaf}, leaf);
    if (!operand.is_dense()) add_step(leaf, {leaf});
  }

  void add_merge(int node) {
    const auto [left, right] = tree_.children(node);
    const bool left_dense = is_dense(left);
    const bool right_dense = is_dense(right);
    if (left_dense && right_dense) {
      drafts_[node] = draft(Method::dense, {left, right}, node);
    } else if (left_dense || right_dense) {
      drafts_[node] = left_dense ? with_dense(right, left, node) : with_dense(left, right, node);
    } else {
      drafts_[node] = of_sparse(left, right, node);
    }
    // Only dense merges stay open below a draft, which bounds the depth of `emit`.
    for (const int input : drafts_[node].inputs) {
      if (drafts_[input].method != Method::dense) emit(input);
    }
  }

  bool is_dense(int node) const { return sketch(node).is_dense(); }
  bool is_open(int node, Method method) const {
    return tensor_of_[node] < 0 && drafts_[node].method == method;
  }

  /// Reads the factors of a dense product in its place wherever that costs less than forming it.
  Draft widened(Draft best, int node) const {
    for (std::size_t at = 0; at < best.inputs.size() && best.inputs.size() < max_step_inputs;) {
      const int input = best.inputs[at++];
      if (input < tree_.leaves() || !is_open(input, Method::dense)) continue;
      Nodes inputs = best.inputs;
      inputs[at - 1] = tree_.children(input).left;
      inputs.push_back(tree_.children(input).right);
      Draft wider = draft(best.method, inputs, node);
      wider.cost += best.cost - best.estimate.cost - drafts_[input].cost;
      if (wider.cost > best.cost) continue;
      best = std::move(wider);
      --at;
    }
    return best;
  }

  Draft with_dense(int sparse, int dense, int node) const {
    Draft apart = widened(draft(Method::sweep, {sparse, dense}, node), node);
    const Draft& before = drafts_[sparse];
    const bool open = is_open(sparse, Method::sweep) || is_open(sparse, Method::join);
    if (!open || before.inputs.size() == max_step_inputs) return apart;
    Nodes inputs = before.inputs;
    inputs.push_back(dense);
    Draft fused = widened(draft(before.method, inputs, node), node);
    // Without a further loop, the kernel applies the new factor once for each fibre.
    const bool same_loops = fused.estimate.loops.size() == before.estimate.loops.size();
    return same_loops || fused.cost <= before.estimate.cost + apart.cost ? fused : apart;
  }

  /// For how many of a product's tensors the entries are sorted by rows already.
  int rows_in_order(int left, int right, const Labels& result, const Roles& roles) const {
    const auto leads = [&](const Labels& labels, const Labels& rows) {
      return has(rows, labels[0]) || has(roles.batch, labels[0]) ? 1 : 0;
    };
    return leads(sketch(left).sparse, roles.left) + leads(sketch(right).sparse, roles.summed) +
           leads(result, roles.left);
  }

  /// The best way to see three tensors as a product of two that the last one masks.
  std::optional<Draft> masked(std::array<int, 3> nodes, int node) const {
    const auto plain = [&](int input) { return sketch(input).is_plain_sparse(); };
    if (!std::ranges::all_of(nodes, plain)) return std::nullopt;
    std::optional<Draft> best;
    int best_score = -1;
    for (int turn = 0; turn < 6; ++turn) {
      const auto [left, right, mask] = nodes;
      std::swap(nodes[turn % 2], nodes[(turn % 2) + 1]);
      const Labels& held = sketch(mask).sparse;
      const Roles roles(sketch(left).sparse, sketch(right).sparse, united(held, labels_of(node)));
      const Labels product = united(united(roles.batch, roles.left), roles.right);
      if (!roles.is_product() || !without(product, held).empty()) continue;
      const int score = rows_in_order(left, right, held, roles);
      if (score <= best_score) continue;
      best_score = score;
      best = draft(Method::masked, {left, right, mask}, node);
    }
    return best;
  }

  Draft of_sparse(int left, int right, int node) const {
    for (const auto& [pair, third] : {std::pair(left, right), std::pair(right, left)}) {
      const Nodes& inputs = drafts_[pair].inputs;
      if (tensor_of_[pair] >= 0 || inputs.size() != 2) continue;
      if (auto fused = masked({inputs[0], inputs[1], third}, node)) return std::move(*fused);
    }
    const Labels kept = labels_of(node);
    const Roles roles(sketch(left).sparse, sketch(right).sparse, kept);
    if (!sketch(left).is_plain_sparse() || !sketch(right).is_plain_sparse() ||
        !roles.is_product()) {
      return draft(Method::join, {left, right}, node);
    }
    const Roles swapped(sketch(right).sparse, sketch(left).sparse, kept);
    if (rows_in_order(right, left, kept, swapped) > rows_in_order(left, right, kept, roles)) {
      std::swap(left, right);
    }
    return draft(Method::product, {left, right}, node);
  }

  SparseStep& add_step(int node, const SmallVector<int, 4>& inputs) {
    const Draft& done = drafts_[node];
    tensor_of_[node] = static_cast<int>(program_.tensors.size());
    program_.tensors.push_back(done.estimate.result);
    program_.steps.push_back({done.method, inputs, labels_of(node), {}, done.estimate});
    return program_.steps.back();
  }

  /// Returns the node's position among the program's tensors.
  int emit(int node) {
    if (tensor_of_[node] >= 0) return tensor_of_[node];
    if (drafts_[node].method == Method::dense) {
      emit_dense(node);
    } else {
      SmallVector<int, 4> inputs;
      for (const int input : drafts_[node].inputs) inputs.push_back(emit(input));
      if (drafts_[node].method == Method::sweep) peel_vector_product(node, inputs);
      add_step(node, inputs);
    }
    return tensor_of_[node];
  }

  /// A matrix between two vectors, as in `i,ij,j->`. If its rows are not short, the kernel for a
  /// matrix times a vector saves more than the vector between the two steps costs.
  void peel_vector_product(int node, SmallVector<int, 4>& inputs) {
    const Sketch matrix = program_.tensors[inputs[0]];
    if (inputs.size() != 3 || !matrix.is_plain_sparse() || matrix.sparse.size() != 2) return;
    const Labels rows = {matrix.sparse[0]};
    const Labels columns = {matrix.sparse[1]};
    const auto labels = [&](std::size_t i) { return program_.tensors[inputs[i]].labels(); };
    if (labels(1) == rows && labels(2) == columns) std::swap(inputs[1], inputs[2]);
    if (!(labels(1) == columns && labels(2) == rows) || has(labels_of(node), columns[0]) ||
        matrix.entries < least_peeled_row * volume(rows, extents_)) {
      return;
    }
    const auto expect = [&](const Sketch& left, int right, const Labels& kept) {
      const std::array sketches = {&left, &std::as_const(program_.tensors[right])};
      return estimate(Method::sweep, sketches, kept, extents_);
    };
    const Estimate first = expect(matrix, inputs[1], rows);
    drafts_[node].estimate = expect(first.result, inputs[2], labels_of(node));
    program_.steps.push_back({Method::sweep, {inputs[0], inputs[1]}, rows, {}, first});
    inputs = {static_cast<int>(program_.tensors.size()), inputs[2]};
    program_.tensors.push_back(first.result);
  }

  /// A whole branch of dense merges is one call of the dense engine.
  void emit_dense(int node) {
    std::vector<int> list;
    std::vector<int> merges;
    for (std::vector<int> stack{node}; !stack.empty();) {
      const int next = stack.back();
      stack.pop_back();
      const bool merged = next >= tree_.leaves() && is_open(next, Method::dense);
      (merged ? merges : list).push_back(next);
      if (merged)
        stack.insert(stack.end(), {tree_.children(next).right, tree_.children(next).left});
    }
    SmallVector<int, 4> inputs;
    for (const int input : list) {
      inputs.push_back(input < tree_.leaves() && is_open(input, Method::dense) ? input
                                                                               : emit(input));
    }
    SparseStep& step = add_step(node, inputs);
    std::ranges::sort(merges);
    step.path.reserve(merges.size());
    int places = 0;
    for (const int input : list) place_of_[input] = places++;
    ShrinkingList operands(places, merges.size());
    for (const int merge : merges) {
      const int left = place_of_[tree_.children(merge).left];
      const int right = place_of_[tree_.children(merge).right];
      step.path.push_back({operands.position_of(left), operands.position_of(right)});
      operands.erase(left);
      operands.erase(right);
      operands.append();
      place_of_[merge] = places++;
      if (merge == node) continue;
      step.estimate.multiply_adds += drafts_[merge].estimate.multiply_adds;
      step.estimate.cost += drafts_[merge].cost;
    }
  }

  const Tree& tree_;
  std::span<const Index> extents_;
  const Labels& output_;
  /// For each label, whether a sparse operand has it.
  std::vector<bool> is_indexed_;
  std::vector<Draft> drafts_;
  /// For each node, -1 until its step is final.
  std::vector<int> tensor_of_;
  /// For each node, where it came into the list of operands of its dense step.
  std::vector<int> place_of_;
  SparseProgram program_;
};

}  // namespace

SparseProgram fuse(const Tree& tree, std::vector<Sketch> operands, const Labels& output) {
  const Tree ordered = depth_first(tree);
  SparseProgram program = Fuser(ordered, std::move(operands), output).run();
  program.path = path_of(ordered);
  return program;
}

}  // namespace ricci::mixed
