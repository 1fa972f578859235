#pragma once

// The types of results, and the making of new ones.

#include <array>
#include <cstddef>
#include <iosfwd>
#include <string_view>
#include <type_traits>
#include <utility>

#include <ricci/core/options.hpp>
#include <ricci/tensor/adapter.hpp>
#include <ricci/tensor/any_tensor.hpp>
#include <ricci/tensor/conj.hpp>
#include <ricci/tensor/tensor.hpp>
#include <ricci/verbs/shape_rules.hpp>

namespace ricci::detail {

template <Typed X>
using ValueOf = typename ViewOf<const X&>::value_type;

template <Typed X>
using ExtentsOf = typename ViewOf<const X&>::extents_type;

template <Typed X>
inline constexpr std::span<const Index> static_shape = ExtentsOf<X>::static_extents;

template <Typed... Xs>
inline constexpr DType promoted = promote(std::array{dtype_of<ValueOf<Xs>>...});

/// The types of the `Fitted` shape `Of`, whose type GCC 12 cannot bear to see named here.
template <auto Of, class Axes = std::make_index_sequence<Of.rank>>
struct Shaped;

template <auto Of, std::size_t... Axis>
struct Shaped<Of, std::index_sequence<Axis...>> {
  template <class T>
  using Owner = Tensor<T, Of.extents[Axis]...>;
  template <class T>
  using Viewer = View<T, Of.extents[Axis]...>;
};

template <auto Of, class T>
using ResultTensor = typename Shaped<Of>::template Owner<T>;
template <auto Of, class T>
using ResultView = typename Shaped<Of>::template Viewer<T>;

/// Throws `DTypeError` if the options have made a typed result another dtype than its type's.
void check_result_dtype(std::string_view verb, DType typed, DType actual);

/// Throws `Error` if the options would read a new result's old contents.
void check_new_result(std::string_view verb, const Options& options);

/// A `Tensor` or `AnyTensor` with a row-major layout, for a verb to write.
template <class Result>
Result allocate(std::string_view verb, const Options& options, const Layout& layout) {
  if constexpr (std::is_same_v<Result, AnyTensor>) {
    return {uninitialized, layout.dtype, layout.extents, options.context.allocator};
  } else {
    check_result_dtype(verb, dtype_of<typename Result::value_type>, layout.dtype);
    const typename Result::extents_type extents(layout.extents);
    // Elements that lie in the object may be copied as it is returned, and so need values.
    if constexpr (Result::is_inline) {
      return Result(extents);
    } else {
      return {uninitialized, extents, options.context.allocator};
    }
  }
}

/// The same for a verb that has no plan to check the options.
template <class Result>
Result new_result(std::string_view verb, const Options& options, const Layout& layout) {
  check_new_result(verb, options);
  return allocate<Result>(verb, options, layout);
}

/// The value of a call that has failed to compile. It accepts what is commonly done with a result,
/// so that the first error stays the only one.
struct Refused {
  template <class T>
    requires(!std::is_same_v<T, Options>)
  operator T() const;
  double& operator()(auto...) const;
  double* data() const;
  double* begin() const;
  double* end() const;
  Index extent(std::size_t axis) const;
  Index size() const;
};
std::ostream& operator<<(std::ostream& stream, const Refused& refused);

template <class X>
inline constexpr bool is_refused = std::is_same_v<X, Refused>;
template <class X>
inline constexpr bool is_refused<Conjugated<X>> = is_refused<std::remove_cvref_t<X>>;

/// An operand that a `View` can stand for after the call, as a forwarding reference deduces it: no
/// temporary that owns its elements, and nothing that has to be conjugated.
template <class X>
concept Viewable = requires { typename ViewOf<X>; } && !is_conjugated<std::remove_cvref_t<X>> &&
                   (std::is_lvalue_reference_v<X> || !(Element<X> || std::is_const_v<X>));

/// An operand that an `Operand` can stand for after the call, as a forwarding reference deduces it.
template <class X>
concept Lasting = Readable<std::remove_cvref_t<X>> &&
                  (std::is_lvalue_reference_v<X> || Viewable<X> || std::is_same_v<X, Operand>);

/// The view of a `Viewable`, which is writable if the operand is.
template <class X>
constexpr auto view(X& operand) {
  return Adapter<std::remove_const_t<X>>::view(operand);
}

}  // namespace ricci::detail
