#pragma once

// The verbs that take a pattern. Each has the eight forms of forms.hpp, and takes its operands,
// then any sizes. A static pattern gives a `Tensor` with every extent that can be known, unless an
// operand is not typed; a run-time pattern gives an `AnyTensor`. An output may overlap the
// operands, and a refused call leaves it untouched. A tiny, fully static call without options is
// inlined, allocates nothing and works in constant expressions.

#include <string_view>

#include <ricci/core/formula.hpp>
#include <ricci/notation/text.hpp>
#include <ricci/verbs/forms.hpp>
#include <ricci/verbs/patterned.hpp>

#define RICCI_PATTERN_VERB(name)                                          \
  RICCI_STATIC_FORMS(name, notation::Text, detail::Patterned<Verb::name>) \
  RICCI_RUN_TIME_FORMS(name, std::string_view, detail::Patterned<Verb::name>)

namespace ricci {

/// NumPy's einsum, with one character for each label. With a run-time pattern, this and the next
/// two also take their operands in one container or span. This and the next alone take
/// sparse operands, and then give a `MixedTensor`.
RICCI_PATTERN_VERB(einsum)

/// The same with words and groups. An assignment such as `D(a,b)+=L+(a,k)*R(k,b)` writes to its
/// first operand, and takes no beta or C.
RICCI_PATTERN_VERB(contract)

/// Joins one to three permuted and broadcast operands, each plain, `unary` or `scaled`. The `Join`,
/// by default `add`, follows a static pattern, or the operands of a run-time one.
RICCI_PATTERN_VERB(map)

/// Splits, permutes and merges axes. This and the next three take one operand, or a container of
/// operands, which they stack on a new first axis.
RICCI_PATTERN_VERB(rearrange)

/// Also drops axes. The `Reducer` follows a static pattern, or the operand of a run-time one.
RICCI_PATTERN_VERB(reduce)

/// Also adds axes, along which the elements repeat.
RICCI_PATTERN_VERB(repeat)

/// All of these at once, with the reducers in the pattern: `b (h max(p:2)) mean(w) -> h b copy:3`.
RICCI_PATTERN_VERB(einops)

}  // namespace ricci

#undef RICCI_PATTERN_VERB
