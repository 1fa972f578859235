#include "word_oracle.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <ricci/core/operators.hpp>

namespace ricci::test {
namespace {

using Complex = std::complex<double>;

template <class T>
T analytic(Unary unary, T x) {
  const T one = 1;
  switch (unary) {
    case Unary::neg: return -x;
    case Unary::abs: return std::abs(x);
    case Unary::square: return x * x;
    case Unary::sqrt: return std::sqrt(x);
    case Unary::rsqrt: return one / std::sqrt(x);
    case Unary::reciprocal: return one / x;
    case Unary::exp: return std::exp(x);
    case Unary::log: return std::log(x);
    case Unary::sin: return std::sin(x);
    case Unary::cos: return std::cos(x);
    case Unary::tan: return std::tan(x);
    case Unary::asin: return std::asin(x);
    case Unary::acos: return std::acos(x);
    case Unary::atan: return std::atan(x);
    case Unary::sinh: return std::sinh(x);
    case Unary::cosh: return std::cosh(x);
    case Unary::tanh: return std::tanh(x);
    case Unary::asinh: return std::asinh(x);
    case Unary::acosh: return std::acosh(x);
    case Unary::atanh: return std::atanh(x);
    case Unary::sigmoid: return one / (one + std::exp(-x));
    case Unary::swish: return x * (one / (one + std::exp(-x)));
    default: return x;
  }
}

/// Arithmetic in a call's compute dtype: on bits if it is exact, and otherwise with error bounds.
class Arithmetic {
 public:
  explicit Arithmetic(const Case& call)
      : dtype_(call.compute_dtype()),
        exact_(call.words->exact),
        is_signed_(std::ranges::any_of(call.inputs, [](auto& in) {
          return kind_of(in.layout.dtype) == Kind::signed_integer;
        })) {
    // An earlier pass may be narrower than the compute dtype.
    const bool narrow = std::ranges::any_of(call.inputs, [](auto& in) {
      return size_of(in.layout.dtype) < 8 || in.layout.dtype == DType::complex64;
    });
    if ((!narrow && real_dtype(dtype_) == DType::float64) ||
        call.options.precision == Precision::float64)
      roundoff_ = 0x1p-52;
  }

  Estimate transform(Unary unary, Value x, bool complex) const {
    if (exact_) return whole(unary, x);
    Complex y = complex ? analytic(unary, x.number)
                        : static_cast<double>(reference(unary, x.number.real()));
    if (complex && unary == Unary::conj) y = std::conj(y);
    if (complex && unary == Unary::sign) y /= std::abs(y);
    const bool rounds = unary >= Unary::sqrt || (unary >= Unary::abs && unary <= Unary::sign);
    return estimate(y, rounds ? 16 * roundoff_ * (std::abs(y) + (complex ? 1 : 0)) : 0);
  }

  Estimate scale(const Scalar& factor, const Estimate& x) const {
    if (factor.is_one()) return x;
    const Estimate rounded{{factor.value(), factor.as<std::uint64_t>()},
                           roundoff_ * std::abs(factor.value())};
    return join(Join::multiply, rounded, x);
  }

  Estimate join(Join join, const Estimate& a, const Estimate& b) const {
    const Complex x = a.value.number;
    const Complex y = b.value.number;
    if (join == Join::min || join == Join::max) {
      const bool first = std::isnan(x.real()) ||
                         (!std::isnan(y.real()) && less(a.value, b.value) == (join == Join::min));
      return {first ? a.value : b.value, std::max(a.error, b.error)};
    }
    if (exact_)
      return bits(join == Join::add ? a.value.bits + b.value.bits : a.value.bits * b.value.bits);
    if (join == Join::add)
      return estimate(x + y, a.error + b.error + (roundoff_ * std::abs(x + y)));
    Complex product = x.real() * y.real();
    if (kind_of(dtype_) == Kind::complex || x.imag() != 0 || y.imag() != 0) {
      product += Complex(-x.imag() * y.imag(), (x.real() * y.imag()) + (x.imag() * y.real()));
    }
    return estimate(product, (a.error * std::abs(y)) + (b.error * (std::abs(x) + a.error)) +
                                 (3 * roundoff_ * std::abs(product)));
  }

  Estimate reduce(Reducer reducer, const std::vector<Estimate>& terms) const {
    const auto count = static_cast<double>(terms.size());
    if (reducer == Reducer::any || reducer == Reducer::all) {
      const auto truths =
          std::ranges::count_if(terms, [](auto& x) { return x.value.number != 0.0; });
      return {value_of(reducer == Reducer::any ? truths > 0 : truths == std::ssize(terms))};
    }
    const bool orders = reducer == Reducer::min || reducer == Reducer::max;
    Estimate total = orders ? terms[0] : Estimate{value_of(reducer == Reducer::prod)};
    double magnitudes = 0;
    double errors = 0;
    bool whole = true;
    for (Estimate term : terms) {
      if (reducer >= Reducer::norm1) {
        const double size = std::abs(term.value.number);
        term =
            estimate(size, term.error + (term.value.number.imag() != 0 ? 2 * roundoff_ * size : 0));
      }
      if (reducer == Reducer::norm2) term = join(Join::multiply, term, term);
      const Complex x = term.value.number;
      whole = whole && x == Complex(std::trunc(x.real()), std::trunc(x.imag()));
      magnitudes += std::abs(x);
      errors += term.error;
      total = join(reducer == Reducer::min                  ? Join::min
                   : orders || reducer == Reducer::norm_max ? Join::max
                   : reducer == Reducer::prod               ? Join::multiply
                                                            : Join::add,
                   total, term);
    }
    if (exact_ || orders || reducer == Reducer::prod || reducer == Reducer::norm_max) return total;
    // This bound holds for any order of summation.
    const Complex sum = total.value.number;
    errors += whole && magnitudes * roundoff_ < 1 ? 0 : count * roundoff_ * magnitudes;
    if (reducer == Reducer::mean)
      return estimate(sum / count, (errors + (roundoff_ * std::abs(sum))) / count);
    if (reducer != Reducer::norm2) return estimate(sum, errors);
    const double root = std::sqrt(sum.real());
    return estimate(root, std::min(std::sqrt(errors), errors / root) + (roundoff_ * root));
  }

 private:
  static Estimate estimate(Complex number, double error) {
    return {value_of(number), std::isnan(error) ? std::numeric_limits<double>::infinity() : error};
  }

  /// Sums and products of a reduction have 64 bits, whatever comes after them.
  static Estimate bits(std::uint64_t value) { return {{static_cast<double>(value), value}}; }

  bool less(const Value& a, const Value& b) const {
    if (!exact_) return a.number.real() < b.number.real();
    return is_signed_ ? static_cast<std::int64_t>(a.bits) < static_cast<std::int64_t>(b.bits)
                      : a.bits < b.bits;
  }

  Estimate whole(Unary unary, const Value& x) const {
    const bool negative = less(x, {});
    switch (unary) {
      case Unary::neg: return bits(-x.bits);
      case Unary::abs: return bits(negative ? -x.bits : x.bits);
      case Unary::square: return bits(x.bits * x.bits);
      case Unary::sign: return bits(negative ? -1 : x.bits != 0);
      case Unary::relu: return bits(negative ? 0 : x.bits);
      default: return {x};
    }
  }

  DType dtype_;
  bool exact_;
  bool is_signed_;
  double roundoff_ = 0x1p-23;
};

/// Row-major elements under labels.
struct Table {
  Labels labels;
  std::vector<Estimate> elements;
};

/// The elements under other labels, which include all of the table's own.
std::vector<Estimate> spread(const Problem& problem, const Table& table, const Labels& labels) {
  std::vector<Index> positions = {0};
  for (const Label label : labels) {
    Index step = 0;
    for (const Label own : table.labels) step = own == label ? 1 : step * problem.extents[own];
    std::vector<Index> longer;
    for (const Index position : positions) {
      for (Index i = 0; i < problem.extents[label]; ++i) longer.push_back(position + (i * step));
    }
    positions = longer;
  }
  std::vector<Estimate> elements;
  elements.reserve(positions.size());
  for (const Index position : positions) elements.push_back(table.elements[position]);
  return elements;
}

std::vector<Estimate> load(const Array& array) {
  std::vector<Estimate> elements;
  for (Value value : read(array)) {
    if (array.conjugate && value.number.imag() != 0) value.number = std::conj(value.number);
    elements.push_back({value});
  }
  return elements;
}

Table join_operands(const Case& call, const Arithmetic& arithmetic) {
  const Words& words = *call.words;
  const DType dtype = words.dtype;
  const auto wrap = [&](const Estimate& x) {
    return is_float(dtype) ? x : Estimate{cast(x.value, dtype)};
  };
  Table joined{call.problem.output.labels, {}};
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    Table operand{call.problem.inputs[i].labels, load(call.inputs[i])};
    const bool complex = kind_of(call.inputs[i].layout.dtype) == Kind::complex;
    const auto& [unary, scale] = words.transforms[i];
    for (Estimate& x : operand.elements) {
      x = wrap(arithmetic.scale(scale, arithmetic.transform(unary, x.value, complex)));
    }
    const std::vector<Estimate> elements = spread(call.problem, operand, joined.labels);
    if (i == 0) joined.elements = elements;
    for (std::size_t k = 0; i > 0 && k < elements.size(); ++k) {
      joined.elements[k] = wrap(arithmetic.join(words.join, joined.elements[k], elements[k]));
    }
  }
  return joined;
}

Table reduce_operand(const Case& call, const Arithmetic& arithmetic) {
  const Problem& problem = call.problem;
  const Labels& labels = problem.inputs[0].labels;
  Table table{labels, load(call.inputs[0])};
  for (const Label label : Labels(labels.rbegin(), labels.rend())) {
    if (has(problem.output.labels, label)) continue;
    Table rest{table.labels, {}};
    std::erase(rest.labels, label);
    Labels order = rest.labels;
    order.push_back(label);
    const std::vector<Estimate> rows = spread(problem, table, order);
    const Index length = problem.extents[label];
    for (Index row = 0; row < count_of(problem.shape_of({rest.labels})); ++row) {
      const auto first = rows.begin() + (row * length);
      rest.elements.push_back(
          arithmetic.reduce(call.words->reducers[label], {first, first + length}));
    }
    table = rest;
  }
  return table;
}

}  // namespace

long double reference(Unary unary, long double x) {
  switch (unary) {
    case Unary::sign: return std::isnan(x) ? x : (x > 0) - (x < 0);
    case Unary::relu: return x <= 0 ? 0 : x;
    case Unary::floor: return std::floor(x);
    case Unary::ceil: return std::ceil(x);
    case Unary::trunc: return std::trunc(x);
    case Unary::round: return std::rint(x);
    case Unary::expm1: return std::expm1(x);
    case Unary::log1p: return std::log1p(x);
    case Unary::erf: return std::erf(x);
    case Unary::gelu: return x * std::erfc(-x / std::sqrt(2.0L)) / 2;
    case Unary::softplus: return x > 100 ? x : std::log1p(std::exp(x));
    case Unary::softsign: return x / (1 + std::abs(x));
    case Unary::mish: return x * std::tanh(reference(Unary::softplus, x));
    default: return analytic(unary, x);
  }
}

std::vector<Estimate> evaluate_words(const Case& call) {
  const Arithmetic arithmetic(call);
  const Table table = call.words->verb == Verb::map ? join_operands(call, arithmetic)
                                                    : reduce_operand(call, arithmetic);
  std::vector<Estimate> result = spread(call.problem, table, call.problem.output.labels);
  const Options& options = call.options;
  const std::vector<Estimate> old = load(call.c.value_or(call.output));
  for (std::size_t i = 0; i < result.size(); ++i) {
    result[i] = arithmetic.scale(options.alpha, result[i]);
    if (options.beta.is_zero()) continue;
    result[i] = arithmetic.join(Join::add, result[i], arithmetic.scale(options.beta, old[i]));
  }
  return result;
}

}  // namespace ricci::test
