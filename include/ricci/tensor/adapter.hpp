#pragma once

// What the verbs accept as an operand or an output, and how its type is erased.

#include <array>
#include <concepts>
#include <type_traits>
#include <utility>
#include <vector>

#include <ricci/core/dtype.hpp>
#include <ricci/core/operand.hpp>
#include <ricci/tensor/tensor.hpp>
#include <ricci/tensor/view.hpp>

namespace ricci {

/// The one place where a type becomes an operand with a shape that the compiler checks: specialise
/// it with a static function `view` that returns a `View` of the object's own elements. The type is
/// also an output if that gives a writable view. A type whose rank and dtype are values has the
/// functions `operand` and, if it can be written, `output` instead.
template <class X>
struct Adapter {};

template <class T, Index... E>
struct Adapter<Tensor<T, E...>> {
  static constexpr auto view(auto& tensor) { return tensor.view(); }
};

template <class T, Index... E>
struct Adapter<View<T, E...>> {
  static constexpr View<T, E...> view(const View<T, E...>& itself) { return itself; }
};

/// A number is a tensor of rank 0.
template <Element T>
struct Adapter<T> {
  static constexpr View<const T> view(const T& number) { return View<const T>(&number); }
  static constexpr View<T> view(T& number) { return View<T>(&number); }
};

/// The view that the adapter gives of an expression of type `X`.
template <class X>
using ViewOf = decltype(Adapter<std::remove_cvref_t<X>>::view(std::declval<X>()));

/// An operand whose element type and rank are known to the compiler.
template <class X>
concept Typed = requires { typename ViewOf<const X&>; };

/// An operand whose adapter gives it with its type erased.
template <class X>
concept Erasable = requires(const X& x) { Adapter<X>::operand(x); };

/// Anything that a verb can read.
template <class X>
concept Readable = Typed<X> || Erasable<X> || std::is_convertible_v<const X&, Operand>;

/// Another library's sparse type, whose adapter has a `rank` and gives a `SparseTensor` over its
/// arrays from `wrap`. Only `einsum` and `contract` read it.
template <class X>
concept Wrappable = requires(const X& x) { Adapter<X>::wrap(x); };

/// Anything that a verb can write, as a forwarding reference deduces it. A temporary that owns its
/// elements is not, since the result would be lost.
template <class X>
concept Writable = std::is_convertible_v<X, Output> || std::is_convertible_v<ViewOf<X>, Output> ||
                   requires(X x) { Adapter<std::remove_cvref_t<X>>::output(x); };

/// A container or span of operands.
template <class X>
concept ReadableRange = !Readable<X> && requires(const X& range) {
  requires std::is_lvalue_reference_v<decltype(*range.begin())>;
  requires Readable<std::remove_cvref_t<decltype(*range.begin())>>;
  requires !Element<std::remove_cvref_t<decltype(*range.begin())>>;
  range.end();
};

/// The operands of a call with a run-time pattern: listed one by one, or in one range.
template <class... Xs>
concept OperandList = (Readable<Xs> && ...) || (sizeof...(Xs) == 1 && (ReadableRange<Xs> && ...));

/// Erases the type. The result borrows the elements. Ricci's own tensors also convert implicitly.
template <Readable X>
Operand as_operand(const X& x) {
  if constexpr (std::is_convertible_v<const X&, Operand>) {
    return x;
  } else if constexpr (Erasable<X>) {
    return Adapter<X>::operand(x);
  } else {
    return Adapter<X>::view(x);
  }
}

/// The same for an output.
template <Writable X>
Output as_output(X&& x) {
  if constexpr (std::is_convertible_v<X, Output>) {
    return std::forward<X>(x);
  } else if constexpr (Erasable<std::remove_cvref_t<X>>) {
    return Adapter<std::remove_cvref_t<X>>::output(x);
  } else {
    return Adapter<std::remove_cvref_t<X>>::view(std::forward<X>(x));
  }
}

class MixedTensor;

namespace detail {

/// Whether an argument's type lets it be sparse.
template <class X>
inline constexpr bool may_be_sparse =
    std::is_same_v<X, SparseTensor> || std::is_same_v<X, MixedTensor> || Wrappable<X>;
template <ReadableRange X>
inline constexpr bool may_be_sparse<X> =
    may_be_sparse<std::remove_cvref_t<decltype(*std::declval<const X&>().begin())>>;

template <Readable... Xs>
std::array<Operand, sizeof...(Xs)> erase(const Xs&... operands) {
  return {ricci::as_operand(operands)...};
}

template <ReadableRange X>
std::vector<Operand> erase(const X& range) {
  std::vector<Operand> operands;
  if constexpr (requires { range.size(); }) operands.reserve(range.size());
  for (const auto& operand : range) operands.push_back(ricci::as_operand(operand));
  return operands;
}

}  // namespace detail
}  // namespace ricci
