#include "oracle.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <sstream>
#include <string>
#include <type_traits>

#include "word_oracle.hpp"

namespace ricci::test {
namespace {

using Complex = std::complex<double>;
using Tensors = std::vector<std::vector<Value>>;

/// The schoolbook product: `std::complex` would call a slow routine that rescues infinities.
template <class T>
T times(const T& a, const T& b) {
  if constexpr (std::is_same_v<T, Complex>) {
    return {(a.real() * b.real()) - (a.imag() * b.imag()),
            (a.real() * b.imag()) + (a.imag() * b.real())};
  } else {
    return a * b;
  }
}

/// How far each label moves in a row-major copy of a term's tensor.
std::vector<Index> steps_of(const Problem& problem, const Term& term) {
  const AxisValues shape = problem.shape_of(term);
  std::vector<Index> steps(problem.extents.size());
  Index step = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != 1) steps[term.labels[axis]] += step;
    step *= shape[axis];
  }
  return steps;
}

/// For each value of all labels: `result[output labels] += product of part(input[its labels])`.
template <class Part, class T = std::invoke_result_t<Part, Value>>
std::vector<T> loop_nest(Problem problem, const Tensors& inputs, Part part) {
  std::vector<T> result(static_cast<std::size_t>(count_of(problem.shape_of(problem.output))));
  if (count_of(problem.extents) == 0) return result;
  problem.add_label(1, "");  // so that scalars have a loop too
  const std::vector<Index>& extents = problem.extents;
  const auto inner = static_cast<Label>(std::ranges::max_element(extents) - extents.begin());

  struct Cursor {
    T* at;
    std::vector<Index> steps;
  };
  std::vector<std::vector<T>> factors(inputs.size());
  std::vector<Cursor> cursors;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    factors[i].resize(inputs[i].size());
    std::ranges::transform(inputs[i], factors[i].begin(), part);
    cursors.push_back({factors[i].data(), steps_of(problem, problem.inputs[i])});
  }
  cursors.push_back({result.data(), steps_of(problem, problem.output)});

  std::vector<Index> index(extents.size());
  const auto advance = [&] {
    for (Label label = 0; label < extents.size(); ++label) {
      if (label == inner) continue;
      const Index move = index[label] + 1 < extents[label] ? 1 : -index[label];
      index[label] += move;
      for (Cursor& cursor : cursors) cursor.at += move * cursor.steps[label];
      if (move == 1) return true;
    }
    return false;
  };

  const Index length = extents[inner];
  std::vector<T> products(static_cast<std::size_t>(length));
  T* product = products.data();
  for (bool more = true; more; more = advance()) {
    for (std::size_t t = 0; t < cursors.size(); ++t) {
      T* at = cursors[t].at;
      const Index step = cursors[t].steps[inner];
      if (t == 0) {
        for (Index i = 0; i < length; ++i) product[i] = at[i * step];
      } else if (t < inputs.size()) {
        for (Index i = 0; i < length; ++i) product[i] = times(product[i], at[i * step]);
      } else {
        for (Index i = 0; i < length; ++i) at[i * step] += product[i];
      }
    }
  }
  return result;
}

std::vector<Value> load(const Array& array, DType compute) {
  std::vector<Value> values = read(array);
  for (Value& value : values) {
    if (array.conjugate) value.number = std::conj(value.number);
    if (array.layout.dtype != compute) value = cast(value, compute);
  }
  return values;
}

Tensors load_inputs(const Case& call) {
  Tensors inputs;
  for (const Array& input : call.inputs) inputs.push_back(load(input, call.compute_dtype()));
  return inputs;
}

std::vector<Value> load_addend(const Case& call) {
  if (!call.options.beta.is_zero()) return load(call.c.value_or(call.output), call.compute_dtype());
  return std::vector<Value>(static_cast<std::size_t>(count_of(call.output.layout.extents)));
}

double magnitude(Complex number) { return std::abs(number.real()) + std::abs(number.imag()); }

bool is_whole(const Value& value) {
  return value.number == Complex(std::trunc(value.number.real()), std::trunc(value.number.imag()));
}

bool all_whole(const std::vector<Value>& values) { return std::ranges::all_of(values, is_whole); }

std::string index_text(std::size_t position, const AxisValues& extents) {
  std::string text;
  for (std::size_t axis = extents.size(); axis-- > 0;) {
    const auto extent = static_cast<std::size_t>(extents[axis]);
    text.insert(0, (axis == 0 ? "" : ", ") + std::to_string(position % extent));
    position /= extent;
  }
  return text;
}

}  // namespace

Oracle::Oracle(const Case& call) : compute_(call.compute_dtype()), values_(load_addend(call)) {
  if (call.words) {
    values_.clear();
    for (const auto& [value, error] : evaluate_words(call)) {
      values_.push_back(value);
      if (is_float(compute_)) bounds_.push_back(error);
    }
  } else if (is_float(compute_)) {
    sum_floats(call);
  } else {
    sum_integers(call);
  }
}

void Oracle::sum_integers(const Case& call) {
  const auto sums = loop_nest(call.problem, load_inputs(call), [](Value v) { return v.bits; });
  const auto alpha = call.options.alpha.as<std::uint64_t>();
  const auto beta = call.options.beta.as<std::uint64_t>();
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const std::uint64_t bits = (alpha * sums[i]) + (beta * values_[i].bits);
    values_[i] = cast({static_cast<double>(bits), bits}, compute_);
  }
}

void Oracle::sum_floats(const Case& call) {
  const Problem& problem = call.problem;
  const Tensors inputs = load_inputs(call);
  const Complex alpha = call.options.alpha.value();
  const Complex beta = call.options.beta.value();
  const bool complex = kind_of(compute_) == Kind::complex;

  const bool wide = call.options.precision == Precision::float64 || compute_ == DType::float64 ||
                    compute_ == DType::complex128;
  const double roundoff = wide ? 0x1p-53 : 0x1p-24;
  const bool whole = std::ranges::all_of(inputs, all_whole) && all_whole(values_) &&
                     is_whole({alpha}) && is_whole({beta});
  // A term meets at most one rounding for each other term and two for each complex factor; alpha
  // and beta are themselves rounded, applied and added. The loop nest errs as much in double.
  const double operations =
      static_cast<double>(problem.sum_length()) + (2 * static_cast<double>(inputs.size())) + 4;
  const double relative = operations * (roundoff + 0x1p-53);

  bounds_ = loop_nest(problem, inputs, [](Value v) { return magnitude(v.number); });
  for (std::size_t i = 0; i < bounds_.size(); ++i) {
    const double total =
        (magnitude(alpha) * bounds_[i]) + (magnitude(beta) * magnitude(values_[i].number));
    bounds_[i] = whole && total * roundoff < 1 ? 0 : relative * total;
  }

  if (complex) {
    const auto sums = loop_nest(problem, inputs, [](Value v) { return v.number; });
    for (std::size_t i = 0; i < sums.size(); ++i) {
      values_[i] = value_of(times(alpha, sums[i]) + times(beta, values_[i].number));
    }
  } else {
    const auto sums = loop_nest(problem, inputs, [](Value v) { return v.number.real(); });
    for (std::size_t i = 0; i < sums.size(); ++i) {
      values_[i] = value_of((alpha.real() * sums[i]) + (beta.real() * values_[i].number.real()));
    }
  }
}

/// Whether `got` is the rounding of some number within `bound` of `wanted`. On its way to `dtype`
/// that number may be rounded to the compute dtype, if that is the narrower.
bool Oracle::within_bound(double got, double wanted, double bound, DType dtype) const {
  if (got == wanted) return true;
  if (!std::isfinite(wanted)) return std::isnan(wanted) && std::isnan(got);
  const auto round = [](double x, DType to) { return cast(value_of(x), to).number.real(); };
  const double low = wanted - bound;
  const double high = wanted + bound;
  return (got >= round(low, dtype) || got >= round(round(low, compute_), dtype)) &&
         (got <= round(high, dtype) || got <= round(round(high, compute_), dtype));
}

testing::AssertionResult Oracle::accepts(const Array& output) const {
  constexpr std::size_t most_shown = 6;
  const DType dtype = output.layout.dtype;
  const std::vector<Value> got = read(output);
  std::size_t wrong = 0;
  std::ostringstream text;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const Complex number = got[i].number;
    const Value wanted = bounds_.empty() ? cast(values_[i], dtype) : values_[i];
    const bool right =
        bounds_.empty() ? number == wanted.number && got[i].bits == wanted.bits
                        : within_bound(number.real(), wanted.number.real(), bounds_[i], dtype) &&
                              within_bound(number.imag(), wanted.number.imag(), bounds_[i], dtype);
    // Whether a NaN reaches the imaginary part depends on when a real number is made complex.
    const bool both_nan = std::isnan(wanted.number.real()) && std::isnan(number.real());
    if (right || both_nan || ++wrong > most_shown) continue;
    text << std::setprecision(17) << "  at (" << index_text(i, output.layout.extents) << "): got "
         << number << ", wanted " << wanted.number << " within " << std::setprecision(2)
         << (bounds_.empty() ? 0 : bounds_[i]) << '\n';
  }
  if (wrong == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << wrong << " of " << got.size() << " elements are wrong\n"
                                     << text.str();
}

}  // namespace ricci::test
