// The ground state of a spin-1/2 Heisenberg chain with open ends, by two-site DMRG. It checks its
// energy against exact diagonalisation.
//
// Labels: l, m and r are bonds of the state, u, v and w those of the operator, and s and t spins.
// Capitals belong to the bra.

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

#include <ricci/linalg.hpp>

namespace {

using ricci::AnyTensor;
using ricci::contract;
using ricci::DType;

constexpr int sites = 10;
constexpr ricci::Index max_bond = 32;
constexpr double cutoff = 1e-11;
constexpr int sweeps = 4;
constexpr int krylov_vectors = 6;

/// Each site lowers the energy by this much, which makes every eigenvalue negative. The lowest is
/// then the one with the largest magnitude.
constexpr double shift = 0.25;

/// One site of the Hamiltonian as a matrix product operator, with the axes `u v S s`. Its bond
/// is 0 before a term starts, 1 to 3 inside one, and 4 after it.
AnyTensor heisenberg_site() {
  AnyTensor site(DType::float64, {5, 5, 2, 2});
  const auto w = site.write<double>();
  for (const int s : {0, 1}) {
    w(0, 0, s, s) = w(4, 4, s, s) = 1;
    w(0, 4, s, s) = -shift;
    w(0, 3, s, s) = w(3, 4, s, s) = 0.5 - s;  // Sz Sz
    w(0, 1 + s, s, 1 - s) = 0.5;              // (S+ S- + S- S+) / 2
    w(1 + s, 4, 1 - s, s) = 1;
  }
  return site;
}

AnyTensor one_hot(ricci::Index extent, ricci::Index index) {
  AnyTensor tensor(DType::float64, {1, extent, 1});
  tensor.write<double>()[index] = 1;
  return tensor;
}

class Dmrg {
 public:
  /// Starts from alternating spins.
  Dmrg() : state_(sites), left_(sites), right_(sites) {
    for (int i = 0; i < sites; ++i) state_[i] = one_hot(2, i % 2);
    left_.front() = one_hot(5, 0);
    right_.back() = one_hot(5, 4);
    for (int i = sites - 1; i > 0; --i) extend_right(i);
  }

  /// Improves each pair of neighbours, there and back.
  void sweep() {
    for (int i = 0; i + 2 < sites; ++i) {
      improve(i, ricci::Absorb::right);
      extend_left(i);
    }
    for (int i = sites - 2; i > 0; --i) {
      improve(i, ricci::Absorb::left);
      extend_right(i + 1);
    }
  }

  double energy() const { return energy_; }
  const ricci::Truncation& middle_bond() const { return middle_bond_; }

 private:
  void extend_left(int i) {
    left_[i + 1] =
        contract("L u l, L S R, u v S s, l s r -> R v r", left_[i], state_[i], site_, state_[i]);
  }
  void extend_right(int i) {
    right_[i - 1] =
        contract("R v r, L S R, u v S s, l s r -> L u l", right_[i], state_[i], site_, state_[i]);
  }

  /// The Hamiltonian of sites `i` and `i + 1` within the rest of the state, on one pair or many.
  AnyTensor apply(int i, const AnyTensor& pairs) const {
    return contract("... l s t r, L u l, u v S s, v w T t, R w r -> ... L S T R", pairs, left_[i],
                    site_, site_, right_[i + 1]);
  }

  /// The lowest state in the span of `pair`, `H pair`, `H^2 pair` and so on.
  AnyTensor lowest_state(int i, const AnyTensor& pair) {
    std::vector<AnyTensor> powers(krylov_vectors, pair);
    for (int n = 1; n < krylov_vectors; ++n) powers[n] = apply(i, powers[n - 1]);
    const AnyTensor stacked = ricci::rearrange("n ... -> n ...", powers);
    const AnyTensor basis = ricci::qr("n ... -> k ..., k n", stacked).left;
    const AnyTensor projected = contract("j ..., k ... -> j k", basis, apply(i, basis));
    const ricci::Svd largest = ricci::svd("j k -> j one:1, one k", projected);
    energy_ = (sites * shift) - largest.s.read<double>()[0];
    return contract("j 1, j ... -> ...", largest.u, basis);
  }

  /// The singular values go to the site that the next step takes up again, which leaves every other
  /// site an isometry.
  void improve(int i, ricci::Absorb absorb) {
    const AnyTensor pair = contract("l s m, m t r -> l s t r", state_[i], state_[i + 1]);
    const auto [u, s, vh, info] =
        ricci::svd({.max_rank = max_bond, .cutoff = cutoff, .absorb = absorb},
                   "l s t r -> l s m, m t r", lowest_state(i, pair));
    state_[i] = u;
    state_[i + 1] = vh;
    if (i + 1 == sites / 2) middle_bond_ = info;
  }

  AnyTensor site_ = heisenberg_site();
  std::vector<AnyTensor> state_;
  /// For each site, the bra, the operator and the ket of all sites to that side of it.
  std::vector<AnyTensor> left_;
  std::vector<AnyTensor> right_;
  double energy_ = 0;
  ricci::Truncation middle_bond_;
};

/// Power iteration on all 2^sites amplitudes, without Ricci. A bond's energy is 1/4 less the
/// projector on its singlet, so the ground state has the largest sum of those.
double exact_energy() {
  constexpr int iterations = 600;
  std::vector<double> state(1U << sites);
  state[0x55555555U % state.size()] = 1;
  double largest = 0;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    std::vector<double> next(state.size());
    for (unsigned spins = 0; spins < state.size(); ++spins) {
      for (int i = 0; i + 1 < sites; ++i) {
        const bool opposed = ((spins >> i) & 1U) != ((spins >> (i + 1)) & 1U);
        if (opposed) next[spins] += (state[spins] - state[spins ^ (3U << i)]) / 2;
      }
    }
    largest = std::sqrt(std::inner_product(next.begin(), next.end(), next.begin(), 0.0));
    for (unsigned spins = 0; spins < state.size(); ++spins) state[spins] = next[spins] / largest;
  }
  return ((sites - 1) / 4.0) - largest;
}

}  // namespace

int main() {
  Dmrg dmrg;
  for (int sweep = 1; sweep <= sweeps; ++sweep) {
    dmrg.sweep();
    const ricci::Truncation& bond = dmrg.middle_bond();
    std::printf("sweep %d: energy %.12f, middle bond %d of %d, discarded weight %.1e\n", sweep,
                dmrg.energy(), static_cast<int>(bond.rank), static_cast<int>(bond.full_rank),
                bond.discarded_weight);
  }
  const double exact = exact_energy();
  std::printf("exact:   energy %.12f\n", exact);
  return std::abs(dmrg.energy() - exact) < 1e-8 ? EXIT_SUCCESS : EXIT_FAILURE;
}
