#include "plan/order/hypergraph.hpp"

#include <cmath>

namespace ricci {

Hypergraph::Hypergraph(const Network& network)
    : bits(network.extents.size()), open(network.extents.size()) {
  for (const LabelSet& input : network.inputs) labels.push_back(input);
  holders = labels.transposed(bits.size());
  for (int label = 0; label < holders.size(); ++label) {
    bits[label] = std::log2(network.extent(label));
  }
  for (const int label : network.output) open[label] = true;
}

}  // namespace ricci
