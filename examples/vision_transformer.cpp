// One block of a vision transformer, from images to tokens, with every shape known to the compiler
// but the size of the batch. It checks itself against plain loops.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <random>
#include <type_traits>
#include <vector>

#include <ricci/ricci.hpp>

namespace {

using ricci::axis;
using ricci::dyn;
using ricci::Index;
using ricci::Join;
using ricci::Tensor;
using ricci::Unary;
using ricci::unary;

constexpr Index channels = 3;
constexpr Index side = 32;
constexpr Index patch = 8;
constexpr Index grid = side / patch;
constexpr Index tokens = grid * grid;
constexpr Index width = 24;
constexpr Index heads = 4;
constexpr Index depth = width / heads;
constexpr Index hidden = 40;
constexpr float epsilon = 1e-5F;

using Images = Tensor<float, dyn, channels, side, side>;
using Tokens = Tensor<float, dyn, tokens, width>;

struct Weights {
  Tensor<float, patch * patch * channels, width> embed;
  Tensor<float, tokens, width> position;
  Tensor<float, width, 3 * width> qkv;
  Tensor<float, width, width> project;
  Tensor<float, width, hidden> up;
  Tensor<float, hidden, width> down;
};

Tokens normalize(const Tokens& x) {
  const auto mean = ricci::einops<"b n mean(c) -> b n">(x);
  const auto centred = ricci::map<"b n c, b n -> b n c">(x, ricci::scaled(mean, -1));
  const auto squares =
      ricci::contract<"b n c, b n c -> b n">({.alpha = 1.0 / width}, centred, centred);
  const auto variance = ricci::map<"b n, -> b n">(squares, epsilon);
  return ricci::map<"b n c, b n -> b n c", Join::multiply>(centred, unary<Unary::rsqrt>(variance));
}

Tokens attend(const Tokens& x, const Weights& weights) {
  const auto qkv =
      ricci::contract<"b n c, c (s:3 h d) -> s b h n d">(x, weights.qkv, axis<"h", heads>());
  const auto q = ricci::slice(qkv, 0);
  const auto k = ricci::slice(qkv, 1);
  const auto v = ricci::slice(qkv, 2);

  auto scores =
      ricci::contract<"b h i d, b h j d -> b h i j">({.alpha = 1 / std::sqrt(depth)}, q, k);
  static_assert(std::is_same_v<decltype(scores), Tensor<float, dyn, heads, tokens, tokens>>);
  const auto peak = ricci::einops<"... max(j) -> ...">(scores);
  ricci::map_into<"... j, ... -> ... j">(scores, scores, ricci::scaled(peak, -1));
  ricci::map_into<"... -> ...">(scores, unary<Unary::exp>(scores));
  const auto total = ricci::einops<"... sum(j) -> ...">(scores);

  const auto mixed = ricci::contract<"b h i j, b h j d -> b h i d">(scores, v);
  return ricci::map<"b h i d, b h i -> b i (h d)", Join::multiply>(mixed,
                                                                   unary<Unary::reciprocal>(total));
}

Tokens block(const Images& images, const Weights& weights) {
  Tokens x = ricci::repeat<"n c -> b n c">(weights.position, axis<"b">(images.extent(0)));
  ricci::contract<"X(b,(h w),e) += I(b,c,(h p),(w q)) * W((p q c),e)">(
      x, images, weights.embed, axis<"p", patch>(), axis<"q", patch>());
  ricci::contract<"X(b,n,e) += A(b,n,c) * W(c,e)">(x, attend(normalize(x), weights),
                                                   weights.project);
  const auto up = ricci::contract<"b n c, c f -> b n f">(normalize(x), weights.up);
  const auto active = ricci::map<"... -> ...">(unary<Unary::gelu>(up));
  ricci::contract<"X(b,n,c) += H(b,n,f) * W(f,c)">(x, active, weights.down);
  return x;
}

/// The same block for one image, in double precision and without Ricci's verbs.
namespace plain {

using Rows = std::vector<std::vector<double>>;

template <class Matrix>
Rows add_product(Rows sum, const Rows& x, const Matrix& matrix) {
  sum.resize(tokens, std::vector<double>(matrix.extent(1)));
  for (Index n = 0; n < tokens; ++n) {
    for (Index i = 0; i < matrix.extent(0); ++i) {
      for (Index j = 0; j < matrix.extent(1); ++j) sum[n][j] += x[n][i] * matrix(i, j);
    }
  }
  return sum;
}

Rows normalize(Rows x) {
  for (std::vector<double>& row : x) {
    double mean = 0;
    double variance = 0;
    for (const double value : row) mean += value / width;
    for (const double value : row) variance += (value - mean) * (value - mean) / width;
    for (double& value : row) value = (value - mean) / std::sqrt(variance + epsilon);
  }
  return x;
}

Rows attend(const Rows& qkv) {
  Rows mixed(tokens, std::vector<double>(width));
  for (Index first = 0; first < width; first += depth) {
    for (Index i = 0; i < tokens; ++i) {
      double total = 0;
      for (Index j = 0; j < tokens; ++j) {
        double score = 0;
        for (Index c = first; c < first + depth; ++c) score += qkv[i][c] * qkv[j][width + c];
        const double weight = std::exp(score / std::sqrt(depth));
        for (Index c = first; c < first + depth; ++c)
          mixed[i][c] += weight * qkv[j][(2 * width) + c];
        total += weight;
      }
      for (Index c = first; c < first + depth; ++c) mixed[i][c] /= total;
    }
  }
  return mixed;
}

Rows block(const Images& images, Index image, const Weights& weights) {
  Rows patches(tokens);
  Rows x(tokens);
  for (Index n = 0; n < tokens; ++n) {
    for (Index i = 0; i < patch * patch * channels; ++i) {
      const Index row = (n / grid * patch) + (i / channels / patch);
      const Index column = (n % grid * patch) + (i / channels % patch);
      patches[n].push_back(images(image, i % channels, row, column));
    }
    for (Index c = 0; c < width; ++c) x[n].push_back(weights.position(n, c));
  }
  x = add_product(x, patches, weights.embed);
  x = add_product(x, attend(add_product({}, normalize(x), weights.qkv)), weights.project);
  Rows up = add_product({}, normalize(x), weights.up);
  for (std::vector<double>& row : up) {
    for (double& value : row) value *= (1 + std::erf(value / std::sqrt(2.0))) / 2;
  }
  return add_product(x, up, weights.down);
}

}  // namespace plain

template <class... Tensors>
void fill_randomly(Tensors&... tensors) {
  std::mt19937 generator(1);
  std::normal_distribution<float> normal(0, 0.25F);
  (std::ranges::generate(tensors, [&] { return normal(generator); }), ...);
}

}  // namespace

int main() {
  Images images(2);
  Weights weights;
  fill_randomly(images, weights.embed, weights.position, weights.qkv, weights.project, weights.up,
                weights.down);
  const Tokens result = block(images, weights);
  std::cout << ricci::slice(result, 0, ricci::range<0, 4>, ricci::range<0, 4>) << '\n';

  Index wrong = 0;
  for (Index image = 0; image < images.extent(0); ++image) {
    const plain::Rows expected = plain::block(images, image, weights);
    for (Index n = 0; n < tokens; ++n) {
      for (Index c = 0; c < width; ++c) {
        wrong += std::abs(result(image, n, c) - expected[n][c]) < 1e-4 ? 0 : 1;
      }
    }
  }
  std::cout << wrong << " of " << result.size() << " elements differ from those of plain loops\n";
  return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
