#pragma once

// Runs a `LoopNest` as plain loops that the compiler sees whole, by the engine's arithmetic rules.

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ricci/core/operators.hpp>
#include <ricci/verbs/arguments.hpp>
#include <ricci/verbs/cursors.hpp>
#include <ricci/verbs/elements.hpp>
#include <ricci/verbs/static_call.hpp>

namespace ricci::detail {

template <Join J, class P, class... Rest>
[[gnu::always_inline]] constexpr P joined(P first, Rest... rest) {
  ((first = apply_join<J>(first, rest)), ...);
  return first;
}

/// The loops of one call. `K` numbers its inputs.
template <const StaticCall& Call, Verb V, class Inputs = std::make_index_sequence<Call.inputs>>
struct Loops;

template <const StaticCall& Call, Verb V, std::size_t... K>
struct Loops<Call, V, std::index_sequence<K...>> {
  static constexpr const LoopNest& nest = Call.nest;
  /// Up to a product of 4 x 4 matrices, straight-line code keeps the factors in vector registers.
  /// Below -O3 the compiler has to be asked for it.
  static constexpr bool unrolls = sizeof...(K) > 1 && nest.turns <= 64;

  /// Writes the result, which overlaps no input.
  template <std::size_t Level = 0, class Result, class... Inputs>
  [[gnu::always_inline]] static constexpr void write(Result result, Inputs... inputs) {
    if constexpr (Level < nest.kept && unrolls) {
      constexpr LoopNest::Loop loop = nest.loops[Level];
      Index done = 0;
      if constexpr (has_vectors<Level, std::remove_reference_t<decltype(*result.view.data())>>) {
        if (!std::is_constant_evaluated())
          done = write_vectors<Level>(result.view.data() + result.offset, inputs...);
      }
#pragma GCC unroll 4
      for (Index i = done; i < loop.extent; ++i) {
        write<Level + 1>(
            result.template advanced<loop.result.axes, loop.result.factor>(i),
            inputs.template advanced<loop.inputs[K].axes, loop.inputs[K].factor>(i)...);
      }
    } else if constexpr (Level < nest.kept) {
      constexpr LoopNest::Loop loop = nest.loops[Level];
      for (Index i = 0; i < loop.extent; ++i) {
        write<Level + 1>(
            result.template advanced<loop.result.axes, loop.result.factor>(i),
            inputs.template advanced<loop.inputs[K].axes, loop.inputs[K].factor>(i)...);
      }
    } else {
      auto& element = result.view.data()[result.offset];
      element = value<std::remove_reference_t<decltype(element)>>(inputs...);
    }
  }

 private:
  /// Whether a loop runs along a row of sums that is long enough for a vector.
  template <std::size_t Level, class T>
  static constexpr bool has_vectors = std::is_floating_point_v<T> && Level + 1 == nest.kept &&
                                      nest.kept < nest.depth && nest.turns > 0 && !nest.has_gaps &&
                                      nest.loops[Level].extent >= vector_bytes / Index{sizeof(T)};

  /// Writes the whole vectors of a row, and returns how many elements that is. Left to itself, the
  /// compiler forms vectors across the ends of rows, which costs shuffles.
  template <std::size_t Level, class T, class... Inputs>
  [[gnu::always_inline]] static Index write_vectors(T* row, Inputs... inputs) {
    using Vector [[gnu::vector_size(vector_bytes)]] = T;
    constexpr LoopNest::Loop loop = nest.loops[Level];
    constexpr Index lanes = vector_bytes / Index{sizeof(T)};
#pragma GCC unroll 4
    for (Index i = 0; i < loop.extent / lanes; ++i) {
      const Vector sums = summed<nest.kept>(
          -Vector{},
          LaneCursor<Inputs, loop.inputs[K].axes, loop.inputs[K].factor>{
              inputs.template advanced<loop.inputs[K].axes, loop.inputs[K].factor>(i * lanes)}...);
      __builtin_memcpy(row + (i * lanes), &sums, sizeof sums);
    }
    return loop.extent / lanes * lanes;
  }

  template <class T, class... Inputs>
  [[gnu::always_inline]] static constexpr T value(Inputs... inputs) {
    using P = Partial<T>;
    if constexpr (V == Verb::map) {
      return static_cast<T>(joined<Call.choices.join>(inputs.template load<P>()...));
    } else if constexpr (!is_product(V) && nest.stage_count > 0) {
      return static_cast<T>(reduced<0>(inputs...));
    } else if constexpr (nest.kept < nest.depth) {
      // Unlike 0, -0 changes no number that it is added to, so the first addition can be dropped.
      constexpr P start =
          std::is_floating_point_v<P> && nest.turns > 0 ? static_cast<P>(-0.0) : P{};
      return static_cast<T>(summed<nest.kept>(start, inputs...));
    } else if constexpr (sizeof...(Inputs) == 1) {
      return (inputs.template load<T>(), ...);
    } else {
      return static_cast<T>(joined<Join::multiply>(inputs.template load<P>()...));
    }
  }

  template <std::size_t Level, class P, class... Inputs>
  [[gnu::always_inline]] static constexpr P summed(P sum, Inputs... inputs) {
    if constexpr (Level == nest.depth) {
      return apply_join<Join::add>(sum, joined<Join::multiply>(inputs.template load<P>()...));
    } else {
      constexpr LoopNest::Loop loop = nest.loops[Level];
#pragma GCC unroll 4
      for (Index i = 0; i < loop.extent; ++i) {
        sum = summed<Level + 1>(
            sum, inputs.template advanced<loop.inputs[K].axes, loop.inputs[K].factor>(i)...);
      }
      return sum;
    }
  }

  /// What the stages from `Stage` inwards make of the only input.
  template <std::size_t Stage, class View, bool Conjugate>
  [[gnu::always_inline]] static constexpr auto reduced(Cursor<View, Conjugate> input) {
    if constexpr (Stage == nest.stage_count) {
      return input.template load<Partial<typename View::value_type>>();
    } else {
      constexpr Reducer reducer = nest.stages[Stage].reducer;
      using Term = decltype(reduced<Stage + 1>(input));
      using T = TypeOf<*result_dtype(reducer, dtype_of<Term>)>;
      using Addend = std::conditional_t<is_complex<Term> || std::is_same_v<T, bool>, Term, T>;
      Reduction<reducer, T> reduction;
      add<Stage, Stage == 0 ? nest.kept : nest.stages[Stage - 1].end, Addend>(reduction, input);
      return reduction.result();
    }
  }

  template <std::size_t Stage, std::size_t Level, class Addend, class Total, class Input>
  [[gnu::always_inline]] static constexpr void add(Total& total, Input input) {
    if constexpr (Level == nest.stages[Stage].end) {
      total.add(static_cast<Addend>(reduced<Stage + 1>(input)));
    } else {
      constexpr LoopNest::Loop loop = nest.loops[Level];
      for (Index i = 0; i < loop.extent; ++i) {
        add<Stage, Level + 1, Addend>(
            total, input.template advanced<loop.inputs[0].axes, loop.inputs[0].factor>(i));
      }
    }
  }
};

template <std::size_t K, class First, class... Rest>
[[gnu::always_inline]] constexpr const auto& nth(const First& first, const Rest&... rest) {
  if constexpr (K == 0) {
    return first;
  } else {
    return nth<K - 1>(rest...);
  }
}

/// The result of a tiny call, whose operands come first among its arguments.
template <const StaticCall& Call, Verb V, class Result, std::size_t... K, class... Args>
[[gnu::always_inline]] constexpr Result run_inline(std::index_sequence<K...> /*inputs*/,
                                                   const Args&... arguments) {
  Result result(uninitialized, {});
  if constexpr (Call.nest.has_gaps) result = Result();
  Loops<Call, V>::write(
      Cursor<ViewOf<Result&>>{result.view()},
      cursor_of<Call.conjugates(K)>(nth<K>(arguments...), view_inside(nth<K>(arguments...)))...);
  return result;
}

/// Whether an argument has no scale that a plan would refuse.
template <class X>
constexpr bool scale_fits(const X& argument, DType dtype) {
  if constexpr (is_transformed<X>) {
    return argument.scale.fits(dtype);
  } else {
    return true;
  }
}

}  // namespace ricci::detail
