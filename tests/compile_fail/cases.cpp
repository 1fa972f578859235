// Each statement below a comment must give that one error, and nothing else may fail to compile.

#include <ricci/ricci.hpp>

using ricci::dyn;
using ricci::einsum;
using ricci::einsum_into;
using ricci::Tensor;

void shapes(Tensor<double, 2, 3>& a, Tensor<float, dyn, 4>& b, Tensor<double, 5>& v) {
  // error: an axis has different extents in two operands
  // facts: label<'j'>, operand<1>, extent<3>, operand<2>, extent<2>
  einsum<"ij,jk->ik">(a, a);

  // error: an axis has different extents in two operands
  // facts: label<'k'>, operand<2>, extent<4>, operand<3>, extent<5>
  einsum<"ij,jk,k">({.alpha = 2}, a, b, ricci::conj(v));

  // error: an axis has different extents in two operands
  // facts: label<'.', '.', '.'>, operand<1>, extent<3>, operand<2>, extent<5>
  einsum<"...,...">(a, v);

  // error: the axes of a diagonal have different extents
  // facts: label<'i'>, operand<1>, extent<2>, operand<1>, extent<3>
  einsum<"ii">(a);

  // error: the rank of an operand does not fit its term
  // facts: operand<2>, rank<2>, named_axes<1>
  einsum<"i,j">(v, b);

  // error: the rank of an operand does not fit its term. It would if each word were one label
  // facts: operand<1>, rank<2>, named_axes<4>
  einsum<"row k, k col -> row col">(a, b);

  // error: the pattern needs one input term for each operand
  // facts: terms<2>, operands<1>
  einsum<"ij,jk">(a);

  // error: the output does not have the rank of the result
  // facts: result, rank<2>, output, rank<1>
  einsum_into<"ij->ji">(v, a);

  // error: an axis has different extents in result and output
  // facts: label<'j'>, result, extent<3>, output, extent<4>
  einsum_into<"ij->ij">({.beta = 1}, b, a);
}

void limits(ricci::View<char, 4294967296> wide, Tensor<char, 1, 1, 1, 1, 1, 1, 1, 1>& deep) {
  // error: the result is too large: its size overflows 64 bits
  // facts: result, extent<4294967296>, extent<4294967296>
  einsum<"i,j">(wide, wide);

  // error: a rank is past the limit of 64
  // facts: result, rank<68>
  einsum<"...,i->...iiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiii">(deep, wide);

  // error: a term names more axes than the rank limit of 64
  // facts: label<'i'>, at_byte<64>
  einsum<"iiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiii">(wide);

  // error: an extent is negative, or the size overflows 64 bits
  static_assert(sizeof(ricci::Extents<2, -3>) > 0);
}

// The text is checked even where the operands' shapes are not known.
void text(ricci::AnyTensor& x) {
  // error: the pattern is not valid UTF-8
  // facts: at_byte<1>
  einsum<"i\xFF">(x);

  // error: a label is an ASCII letter or a character beyond ASCII
  // facts: label<'2'>, at_byte<1>
  einsum<"i2">(x);

  // error: a dot is not part of an ellipsis
  // facts: label<'.'>, at_byte<1>
  einsum<"i..">(x);

  // error: a - or > is not part of an arrow
  // facts: label<'-'>, at_byte<1>
  einsum<"i-i">(x);

  // error: a term has a second ellipsis
  // facts: label<'.', '.', '.'>, at_byte<4>
  einsum<"...i...">(x);

  // error: the pattern has a second arrow
  // facts: label<'-', '>'>, at_byte<4>
  einsum<"i->i->i">(x);

  // error: a comma follows the arrow, but there is only one result
  // facts: label<','>, at_byte<5>
  einsum<"ij->i,j">(x);

  // error: an axis of the result is in no operand
  // facts: label<'k'>, at_byte<5>
  einsum_into<"ij->ik">(x, x);

  // error: the pattern needs one input term for each operand
  // facts: terms<1>, operands<2>
  einsum<"i">(x, x);
}

// Uses of a refused result add no errors.
double no_cascade(const Tensor<double, 6, 7>& a) {
  // error: an axis has different extents in two operands
  // facts: label<'q'>, operand<1>, extent<7>, operand<2>, extent<6>
  auto product = einsum<"pq,qr">(a, a);
  product(0, 0) = 1;
  const auto sums = einsum<"pr->p">(ricci::conj(product));
  Tensor<double, 6, 7> typed = product;
  einsum_into<"pr->pr">(product, typed);
  return sums(0) + *product.data() + static_cast<double>(product.extent(0));
}
