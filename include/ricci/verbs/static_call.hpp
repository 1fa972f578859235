#pragma once

// What the compiler works out about a call with a static pattern.

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include <ricci/core/formula.hpp>
#include <ricci/core/operators.hpp>
#include <ricci/notation/assignment.hpp>
#include <ricci/notation/check.hpp>
#include <ricci/notation/parse.hpp>
#include <ricci/notation/text.hpp>
#include <ricci/verbs/arguments.hpp>
#include <ricci/verbs/loop_nest.hpp>
#include <ricci/verbs/result.hpp>

namespace ricci::detail {

/// What the type of an argument tells.
struct StaticArgument {
  enum class Role : std::uint8_t { typed, untyped, sizes, other };

  Role role = Role::other;
  notation::Shape shape = {};
  DType dtype = DType::float64;
  Unary unary = Unary::identity;
  std::span<const AxisSize> sizes = {};
  /// Whether `shape` holds, which it may even if the dtype is not known.
  bool has_shape = role == Role::typed;
};

/// As many extents as a tensor may have, none of them known.
inline constexpr auto dynamic_extents = [] {
  std::array<Index, max_rank> extents = {};
  for (Index& extent : extents) extent = dyn;
  return extents;
}();

template <class X>
inline constexpr StaticArgument static_argument = {Readable<X> || std::is_same_v<X, AnyTransformed>
                                                       ? StaticArgument::Role::untyped
                                                       : StaticArgument::Role::other};
template <Checked X>
inline constexpr StaticArgument static_argument<X> = {StaticArgument::Role::typed, static_shape<X>,
                                                      dtype_of<ValueOf<X>>};
template <Wrappable X>
inline constexpr StaticArgument static_argument<X> = {
    .role = StaticArgument::Role::untyped,
    .shape = {dynamic_extents.data(), Adapter<X>::rank},
    .has_shape = true};
template <class X, Unary U>
inline constexpr StaticArgument static_argument<Transformed<X, U>> = {
    static_argument<std::remove_cvref_t<X>>.role, static_argument<std::remove_cvref_t<X>>.shape,
    static_argument<std::remove_cvref_t<X>>.dtype, U};  // NOLINT(google-readability-casting)
template <const auto& Static>
inline constexpr StaticArgument static_argument<Sizes<Static>> = {
    .role = StaticArgument::Role::sizes, .sizes = Static};

template <class X, Unary U>
inline constexpr bool brings_handle<Transformed<X, U>> = Resident<std::remove_cvref_t<X>>;

/// The template arguments that may follow a pattern.
struct Choices {
  Reducer reducer = Reducer::sum;
  Join join = Join::add;

  constexpr Choices() = default;
  constexpr explicit Choices(Reducer chosen) : reducer(chosen) {}
  constexpr explicit Choices(Join chosen) : join(chosen) {}
};

struct StaticCall {
  notation::Fault fault = {};
  /// The text that the fault is about, and the number that the caller gives the first input.
  std::string_view subject = {};
  std::size_t first_operand = 1;
  Choices choices = {};
  std::size_t inputs = 0;
  /// Whether every operand is typed. If not, the rest has no meaning.
  bool typed = false;
  /// The result's. None if an operator does not take its operands' dtype.
  std::optional<DType> dtype = std::nullopt;
  Fitted result = {};
  /// The axis of the result that `*` stands for.
  std::size_t star = 0;
  /// What an assignment says, for a tiny call: `+=`, and a bit for each input to conjugate.
  bool accumulates = false;
  unsigned conjugated = 0;
  LoopNest nest = {};

  constexpr bool conjugates(std::size_t input) const { return ((conjugated >> input) & 1U) != 0; }
};

/// Whether a verb multiplies its operands and sums, in one dtype. To move elements is a case of it.
constexpr bool is_product(Verb verb) {
  return verb != Verb::reduce && verb != Verb::einops && verb != Verb::map;
}

/// Fills a `StaticCall`.
class StaticChecker {
 public:
  using Arguments = std::initializer_list<StaticArgument>;

  constexpr StaticChecker(const notation::Pattern& pattern, Arguments arguments, StaticCall& call)
      : pattern_(&pattern), call_(&call) {
    call.typed = true;
    call.first_operand = pattern.number_of(0);
    for (const StaticArgument& argument : arguments) {
      for (const AxisSize& size : argument.sizes) sizes_.push_back(size);
      if (argument.role > StaticArgument::Role::untyped) continue;
      if (!argument.has_shape) shapeless_.push_back(shapes_.size());
      shapes_.push_back(argument.shape);
      dtypes_.push_back(argument.dtype);
      call.typed = call.typed && argument.role == StaticArgument::Role::typed;
      if (argument.unary == Unary::identity) continue;
      const std::optional<DType> dtype = result_dtype(argument.unary, argument.dtype);
      defined_ = defined_ && dtype;
      dtypes_.back() = dtype.value_or(argument.dtype);
    }
    call.inputs = shapes_.size();
  }

  constexpr void run(Verb verb, const StaticArgument& output) {
    if (!call_->typed && (!is_contraction(verb) || !assume_ranks()))
      return refuse(notation::check_without_shapes(*pattern_, call_->inputs, sizes_));
    const bool has_output = output.role == StaticArgument::Role::typed;
    const notation::Resolved resolved = notation::check(
        *pattern_, {shapes_, has_output ? std::optional(output.shape) : std::nullopt, std::nullopt,
                    sizes_, true, !call_->typed});
    if (resolved.fault || !call_->typed) return refuse(resolved.fault);

    call_->result.rank = resolved.result.size();
    for (std::size_t axis = 0; axis < call_->result.rank; ++axis) {
      call_->result.extents[axis] = resolved.axes[resolved.result.begin + axis].extent;
    }
    if (pattern_->dialect.star != notation::Star::none) {
      call_->star = pattern_->star_axes(call_->result.rank).begin;
      call_->dtype = promote(dtypes_);
      return;
    }
    const auto reducers = notation::reducers_of(*pattern_, resolved, call_->choices.reducer);
    if (has_output && is_product(verb)) dtypes_.push_back(output.dtype);
    if (defined_) call_->dtype = dtypes_.size() == 1 ? dtypes_[0] : promote(dtypes_);
    if (!is_product(verb)) apply_operators(resolved, reducers);
    if (!is_tiny(resolved) || has_dynamic_size()) return;
    NestBuilder(resolved, call_->nest).run(reducers);
    if (pattern_->is_assignment) read_signs();
  }

 private:
  /// Gives each input without a shape the rank of its term, so that the others can be checked.
  /// Returns false if a term leaves that open.
  constexpr bool assume_ranks() {
    if (pattern_->fault || pattern_->inputs.size() != shapes_.size()) return false;
    for (const std::size_t input : shapeless_) {
      const notation::Term& term = pattern_->inputs[input];
      if (term.has_ellipsis || term.named_axes() > max_rank) return false;
      shapes_[input] = {dynamic_extents.data(), term.named_axes()};
    }
    return true;
  }

  constexpr void refuse(const notation::Fault& fault) {
    call_->fault = fault;
    call_->subject = fault.kind == notation::FaultKind::unused_size
                         ? sizes_[fault.first.axis].name
                         : pattern_->text_at(fault.first.place);
  }

  constexpr void apply_operators(const notation::Resolved& resolved,
                                 std::span<const Reducer> reducers) {
    std::optional<DType>& dtype = call_->dtype;
    if (dtype && call_->inputs > 1) dtype = result_dtype(call_->choices.join, *dtype);
    SmallVector<bool> kept(reducers.size());
    for (std::size_t at = resolved.result.begin; at < resolved.result.end; ++at) {
      for (const std::size_t label : resolved.labels_of(resolved.axes[at])) kept[label] = true;
    }
    for (std::size_t label = reducers.size(); dtype && label-- > 0;) {
      if (!kept[label]) dtype = result_dtype(reducers[label], *dtype);
    }
  }

  /// Such a size has to be checked at run time, even where the shapes settle it.
  constexpr bool has_dynamic_size() const {
    bool found = false;
    for (const AxisSize& size : sizes_) found = found || size.extent == dyn;
    return found;
  }

  constexpr void read_signs() {
    const notation::Assignment assignment = notation::read_assignment(pattern_->text);
    call_->accumulates = assignment.accumulates;
    for (std::size_t i = 0; i < call_->inputs; ++i) {
      if (assignment.conjugated[i]) call_->conjugated |= 1U << i;
    }
  }

  const notation::Pattern* pattern_;
  StaticCall* call_;
  SmallVector<notation::Shape, 2> shapes_;
  SmallVector<std::size_t, 1> shapeless_;
  SmallVector<DType, 3> dtypes_;
  SmallVector<AxisSize, 1> sizes_;
  bool defined_ = true;
};

constexpr StaticCall check_call(const notation::Pattern& pattern, Verb verb, Choices choices,
                                const StaticArgument& output, StaticChecker::Arguments arguments) {
  StaticCall call{.choices = choices};
  StaticChecker(pattern, arguments, call).run(verb, output);
  return call;
}

/// Stands for the output of a call that has none.
struct NoOutput {};

// NOLINTBEGIN(google-readability-casting): a substituted enumerator is no cast.
template <notation::Text Pattern, Verb V, Choices How, class Out, class... Args>
inline constexpr StaticCall static_call =
    check_call(notation::parse(Pattern.view(), notation::dialect_of(V)), V, How,
               static_argument<Out>, {static_argument<Args>...});
// NOLINTEND(google-readability-casting)

/// For the verbs whose pattern has one term. Their loops have no meaning.
template <notation::Text Pattern, const notation::Dialect& Dialect, class Out, class... Args>
inline constexpr StaticCall static_term =
    check_call(notation::parse(Pattern.view(), Dialect), Verb::rearrange, {}, static_argument<Out>,
               {static_argument<Args>...});

}  // namespace ricci::detail
