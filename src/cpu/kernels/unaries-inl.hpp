// The unaries of a Map on vectors of real numbers. Highway's functions are within 4 ulp on a stated
// range, and say nothing of NaN, infinities or the sign of zero. A lane that is outside the range
// given here takes the scalar definition instead, so no result depends on its neighbours.

#if defined(RICCI_UNARIES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RICCI_UNARIES_INL
#undef RICCI_UNARIES_INL
#else
#define RICCI_UNARIES_INL
#endif

// Its include guard toggles, so it must be included for every target, wanted or not.
#include <hwy/contrib/math/math-inl.h>

#include <limits>

#include "cpu/kernels/joins-inl.hpp"

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128

HWY_BEFORE_NAMESPACE();
namespace ricci::cpu::HWY_NAMESPACE {

template <class T>
struct Unaries {
  using Tag = hn::ScalableTag<T>;
  using V = hn::Vec<Tag>;
  static constexpr Index lanes = hn::MaxLanes(Tag());

  template <Unary U>
  static HWY_NOINLINE void run(Source from, std::byte* target, Index count) {
    const T* x = elements<T>(from);
    T* to = reinterpret_cast<T*>(target);
    Index i = 0;
    for (; i + lanes <= count; i += lanes) {
      fetch(x + i, from.ahead);
      V v = hn::LoadU(Tag(), x + i);
      if constexpr (constexpr Range range = range_of(U); range.is_limited()) {
        const auto inside = hn::And(hn::Ge(v, set(range.low)), hn::Le(v, set(range.high)));
        const V result = apply<U>(hn::IfThenElse(inside, v, set(1)));
        v = HWY_LIKELY(hn::AllTrue(Tag(), inside)) ? result : patch(v, result, range, scalar<U>);
      } else {
        v = apply<U>(v);
      }
      hn::StoreU(v, Tag(), to + i);
    }
    if (i < count) finish(run<U>, x + i, to + i, count - i);
  }

  static void multiply(Source from, const std::byte* factor, std::byte* to, Index count) {
    const V number = set(read<T>(factor));
    Index i = 0;
    for (; i + lanes <= count; i += lanes) {
      const T* p = elements<T>(from) + i;
      fetch(p, from.ahead);
      Vectors<T>::store(to + (i * sizeof(T)), hn::Mul(number, hn::LoadU(Tag(), p)));
    }
    if (i == count) return;
    const Part<T> rest(count - i);
    rest.store(to + (i * sizeof(T)), hn::Mul(number, rest.load(from.data + (i * sizeof(T)))));
  }

 private:
  using Limits = std::numeric_limits<T>;

  struct Range {
    T low = -Limits::infinity();
    T high = Limits::infinity();

    constexpr bool is_limited() const { return high != Limits::infinity(); }
  };

  /// Below `-underflow` an exponential is 0, and up to `safe` it is finite.
  static constexpr T underflow = sizeof(T) == 4 ? 110 : 750;
  static constexpr T safe = sizeof(T) == 4 ? 87 : 700;
  static constexpr T max_angle = 39000;

  static constexpr Range range_of(Unary unary) {
    switch (unary) {
      case Unary::exp: return {.high = safe};
      case Unary::expm1: return {-safe, safe};
      case Unary::log: return {Limits::min(), Limits::max()};
      case Unary::log1p: return {0, Limits::max() / 4};
      case Unary::sin:
      case Unary::cos:
      case Unary::tan: return {-max_angle, max_angle};
      case Unary::sinh:
      case Unary::cosh: return {-safe, safe};
      case Unary::tanh:
      case Unary::sigmoid:
      case Unary::swish:
      case Unary::softplus:
      case Unary::mish:
      case Unary::gelu: return {Limits::lowest(), Limits::max()};
      default: return {};
    }
  }

  static HWY_INLINE V set(T value) { return hn::Set(Tag(), value); }
  static HWY_INLINE V exponential(V x) { return hn::Exp(Tag(), hn::Max(x, set(-underflow))); }

  /// `x * Phi(x)`. The normal tail is `Phi(-a) = exp(-a^2 / 2) * t * P(t)` with `t = 1 / (1 + a /
  /// 4)`, where P is a minimax fit with a relative error of 7e-8 for `0 <= a <= 15`: enough for
  /// float.
  static HWY_INLINE V gelu_of(V x) {
    constexpr T fit[] = {0.0246498955, -0.147540648, 0.285115623,  -0.193029161, 0.192811939,
                         0.0368088643, 0.102732044,  0.0986627527, 0.0997886562};
    const V a = hn::Min(hn::Abs(x), set(15));
    const V t = hn::Div(set(1), hn::MulAdd(a, set(0.25), set(1)));
    V tail = hn::Zero(Tag());
    RICCI_UNROLL
    for (const T coefficient : fit) tail = hn::MulAdd(tail, t, set(coefficient));
    tail = hn::Mul(hn::Mul(tail, t), exponential(hn::Mul(hn::Mul(a, a), set(-0.5))));
    return hn::Mul(x, hn::IfThenElse(hn::Lt(x, set(0)), tail, hn::Sub(set(1), tail)));
  }

  template <Unary U>
  static HWY_INLINE V apply(V x) {
    using enum Unary;
    const Tag tag;
    const V one = set(1);
    // clang-format off
    if constexpr (U == neg) return hn::Neg(x);
    else if constexpr (U == abs) return hn::Abs(x);
    else if constexpr (U == square) return hn::Mul(x, x);
    else if constexpr (U == relu) return Joins<Join::max, T>::apply(x, set(0));
    else if constexpr (U == floor) return hn::Floor(x);
    else if constexpr (U == ceil) return hn::Ceil(x);
    else if constexpr (U == trunc) return hn::Trunc(x);
    else if constexpr (U == round) return hn::Round(x);
    else if constexpr (U == sqrt) return hn::Sqrt(x);
    else if constexpr (U == rsqrt) return hn::Div(one, hn::Sqrt(x));
    else if constexpr (U == reciprocal) return hn::Div(one, x);
    else if constexpr (U == softsign) return hn::Div(x, hn::Add(one, hn::Abs(x)));
    else if constexpr (U == exp) return exponential(x);
    else if constexpr (U == expm1) return hn::CopySign(hn::Expm1(tag, x), x);
    else if constexpr (U == log) return hn::Log(tag, x);
    else if constexpr (U == log1p) return hn::Log1p(tag, x);
    else if constexpr (U == sin) return hn::IfThenElse(hn::Eq(x, set(0)), x, hn::Sin(tag, x));
    else if constexpr (U == cos) return hn::Cos(tag, x);
    else if constexpr (U == tan) return hn::Div(apply<sin>(x), hn::Cos(tag, x));
    else if constexpr (U == sinh) return hn::Sinh(tag, x);
    else if constexpr (U == tanh) return hn::Tanh(tag, x);
    else if constexpr (U == swish) return hn::Mul(x, apply<sigmoid>(x));
    else if constexpr (U == mish) return hn::Mul(x, apply<tanh>(apply<softplus>(x)));
    else if constexpr (U == gelu) return gelu_of(x);
    else {
      const V small = exponential(hn::Neg(hn::Abs(x)));
      if constexpr (U == cosh) return hn::MulAdd(small, set(0.5), hn::Div(set(0.5), small));
      else if constexpr (U == softplus) return hn::Add(apply<relu>(x), hn::Log1p(tag, small));
      else return hn::Div(hn::IfThenElse(hn::Lt(x, set(0)), small, one), hn::Add(one, small));
    }
    // clang-format on
  }

  template <Unary U>
  static T scalar(T x) {
    return apply_unary<U>(x);
  }

  static HWY_NOINLINE V patch(V x, V result, Range range, T (*exact)(T)) {
    HWY_ALIGN T arguments[lanes];
    HWY_ALIGN T results[lanes];
    hn::Store(x, Tag(), arguments);
    hn::Store(result, Tag(), results);
    for (Index i = 0; i < lanes; ++i) {
      if (!(arguments[i] >= range.low && arguments[i] <= range.high))
        results[i] = exact(arguments[i]);
    }
    return hn::Load(Tag(), results);
  }

  /// Runs a kernel on less than a vector, padded with a number that is in every range.
  static HWY_NOINLINE void finish(UnaryKernel kernel, const T* from, T* to, Index count) {
    HWY_ALIGN T padded[lanes];
    auto* bytes = reinterpret_cast<std::byte*>(padded);
    hn::Store(set(1), Tag(), padded);
    std::memcpy(bytes, static_cast<const void*>(from), count * sizeof(T));
    kernel({bytes}, bytes, lanes);
    std::memcpy(static_cast<void*>(to), bytes, count * sizeof(T));
  }
};

}  // namespace ricci::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
