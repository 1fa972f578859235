// One amplitude of a random quantum circuit on a grid of qubits, as a tensor network that is sliced
// to fit a memory limit. It checks itself against a run on the whole state vector.

#include <array>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include <ricci/linalg.hpp>
#include <ricci/order/find_path.hpp>

namespace {

using ricci::AnyTensor;
using ricci::DType;
using Complex = std::complex<double>;

constexpr int rows = 3;
constexpr int columns = 4;
constexpr int qubits = rows * columns;
constexpr int layers = 16;
/// The amplitude is that of going from all zeros to these bits.
constexpr unsigned outcome = 0b1011'0010'1110;

struct Gate {
  std::array<int, 2> qubits;
  /// With the axes: first and second qubit after, first and second qubit before.
  AnyTensor unitary;
};

/// The isometry nearest to a Gaussian matrix is uniformly distributed over the unitaries.
AnyTensor random_unitary(std::mt19937& engine) {
  std::normal_distribution<double> normal;
  AnyTensor noise(DType::complex128, {2, 2, 2, 2});
  for (Complex& element : noise.write<Complex>()) element = {normal(engine), normal(engine)};
  return ricci::orthogonalize("a b c d -> a b, c d", noise);
}

/// Layers take turns between the even and the odd pairs of the rows and of the columns.
std::vector<Gate> random_circuit() {
  std::mt19937 engine(1);
  std::vector<Gate> gates;
  for (int layer = 0; layer < layers; ++layer) {
    const bool across = layer % 2 == 0;
    for (int qubit = 0; qubit < qubits; ++qubit) {
      const int position = across ? qubit % columns : qubit / columns;
      if (position % 2 != layer / 2 % 2 || position + 1 == (across ? columns : rows)) continue;
      gates.push_back({{qubit, qubit + (across ? 1 : columns)}, random_unitary(engine)});
    }
  }
  return gates;
}

/// Each stretch of a qubit's wire between two tensors is a label.
struct Network {
  explicit Network(const std::vector<Gate>& gates) {
    std::array<int, qubits> wires{};
    std::iota(wires.begin(), wires.end(), 0);
    for (const int wire : wires) add(basis_state(0), {wire});
    for (const Gate& gate : gates) {
      const auto [a, b] = gate.qubits;
      add(gate.unitary, {labels, labels + 1, wires[a], wires[b]});
      wires[a] = labels++;
      wires[b] = labels++;
    }
    for (int qubit = 0; qubit < qubits; ++qubit) {
      add(basis_state((outcome >> qubit) & 1U), {wires[qubit]});
    }
  }

  static AnyTensor basis_state(unsigned bit) {
    AnyTensor state(DType::complex128, {2});
    state.write<Complex>()[bit] = 1;
    return state;
  }

  void add(const AnyTensor& tensor, const ricci::Term& term) {
    if (!tensors.empty()) pattern += ',';
    for (const int label : term) pattern.append(" w").append(std::to_string(label));
    tensors.push_back(tensor);
    terms.push_back(term);
  }

  std::vector<AnyTensor> tensors;
  std::vector<ricci::Term> terms;
  /// The same terms, as `contract` reads them.
  std::string pattern;
  int labels = qubits;
};

Complex by_network(const Network& network, ricci::Index& slices) {
  const std::vector<ricci::Index> extents(network.labels, 2);
  ricci::PathOptions options{.element_bytes = sizeof(Complex)};
  const ricci::FoundPath whole = ricci::find_path(network.terms, {}, extents, options);
  const double peak = std::exp2(whole.log2_peak) * sizeof(Complex);
  std::printf("%zu tensors: 2^%.1f multiply-adds in %.0f bytes\n", network.tensors.size(),
              whole.log2_multiply_adds, peak);

  options.memory_limit = static_cast<std::size_t>(peak / 3);
  const ricci::FoundPath sliced = ricci::find_path(network.terms, {}, extents, options);
  std::printf("within %zu bytes: 2^%.1f multiply-adds in %.0f slices\n", options.memory_limit,
              sliced.log2_multiply_adds, sliced.slices);

  // Slices are independent, so each could as well run on another machine.
  const std::vector<ricci::Operand> operands(network.tensors.begin(), network.tensors.end());
  const std::string pattern = network.pattern + " ->";
  const ricci::Plan plan({pattern, ricci::Verb::contract}, operands, nullptr, {.optimize = sliced});
  slices = plan.slices();
  Complex amplitude = 0;
  AnyTensor part(DType::complex128, {});
  for (ricci::Index slice = 0; slice < slices; ++slice) {
    plan.run_slices(part, operands, {slice, slice + 1});
    amplitude += part.read<Complex>()();
  }
  return amplitude;
}

/// Plain loops over all 2^qubits amplitudes.
Complex by_state_vector(const std::vector<Gate>& gates) {
  std::vector<Complex> state(1U << qubits);
  state[0] = 1;
  for (const Gate& gate : gates) {
    const auto unitary = gate.unitary.read<Complex>();
    const unsigned first = 1U << gate.qubits[0];
    const unsigned second = 1U << gate.qubits[1];
    const std::array<unsigned, 4> bits = {0, second, first, first | second};
    std::vector<Complex> next(state.size());
    for (unsigned rest = 0; rest < state.size(); ++rest) {
      if ((rest & bits[3]) != 0) continue;
      for (int i = 0; i < 16; ++i)
        next[rest | bits[i / 4]] += unitary[i] * state[rest | bits[i % 4]];
    }
    state = next;
  }
  return state[outcome];
}

}  // namespace

int main() {
  const std::vector<Gate> gates = random_circuit();
  ricci::Index slices = 0;
  const Complex amplitude = by_network(Network(gates), slices);
  const Complex expected = by_state_vector(gates);
  std::printf("network:      %+.12f %+.12fi\n", amplitude.real(), amplitude.imag());
  std::printf("state vector: %+.12f %+.12fi\n", expected.real(), expected.imag());
  const bool agree = std::abs(amplitude - expected) < 1e-10 * std::abs(expected);
  return agree && slices > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
