#include "word_generator.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include <ricci/core/operators.hpp>

#include "generator.hpp"

namespace ricci::test {
namespace {

/// A floating-point product of more terms could overflow, in some orders only.
constexpr Index most_factors = 24;

/// Extents on both sides of every vector length, as long as the volume allows.
Labels add_labels(Problem& problem, Index count, Random& random) {
  const Index most = random.pick({200, 1500, 6000});
  Labels labels;
  for (Index i = 0; i < count; ++i) {
    Index extent = random.chance(0.5) ? random.pick({1, 2, 2, 2, 3, 3, 4, 6, 8, 16})
                                      : random.between(2, random.pick({12, 70, 300, 3000}));
    Index volume = extent;
    for (const Index other : problem.extents) volume *= std::max<Index>(other, 1);
    if (volume > most) extent = random.between(1, 2);
    if (random.chance(0.01)) extent = 0;
    labels.push_back(problem.add_label(extent, label_name(problem.extents.size())));
  }
  random.shuffle(labels);
  return labels;
}

Labels some_of(Labels labels, double share, Random& random) {
  std::erase_if(labels, [&](Label) { return !random.chance(share); });
  return labels;
}

template <class Operator>
Operator random_operator(DType& dtype, Random& random) {
  while (true) {
    const auto drawn = static_cast<Operator>(random.below(names_of<Operator>.size()));
    if (const std::optional<DType> result = result_dtype(drawn, dtype)) {
      dtype = *result;
      return drawn;
    }
  }
}

/// Returns the dtype of the result. The reducer changes at most once, so that no rounded value is
/// tested for zero.
DType draw_reducers(Case& call, DType dtype, Random& random) {
  const Problem& problem = call.problem;
  Words& words = *call.words;
  const Labels& labels = problem.inputs[0].labels;
  int draws = 0;
  for (const Label label : Labels(labels.rbegin(), labels.rend())) {
    if (has(problem.output.labels, label)) continue;
    const bool changes =
        draws == 0 || (draws == 1 && words.verb == Verb::einops && random.chance(0.6));
    for (bool refused = changes; refused;) {
      DType result = dtype;
      words.reducer = random_operator<Reducer>(result, random);
      const bool orders = words.reducer == Reducer::min || words.reducer == Reducer::max;
      const bool wraps = !is_float(dtype) && words.verb == Verb::reduce;
      const bool few = problem.sum_length() > 0 && problem.sum_length() <= most_factors;
      refused = (orders && problem.sum_length() == 0) ||
                (words.reducer == Reducer::prod && !wraps && !few);
      if (!refused) dtype = result;
    }
    draws += changes ? 1 : 0;
    words.reducers[label] = words.reducer;
  }
  return dtype;
}

DType draw_transforms(Words& words, std::vector<DType> dtypes, Random& random) {
  for (DType& dtype : dtypes) {
    words.transforms.push_back(
        {random.chance(0.4) ? Unary::identity : random_operator<Unary>(dtype, random)});
  }
  DType joined = promote(dtypes);
  words.join = random_operator<Join>(joined, random);
  return joined;
}

/// Writes a term with random groups and unit axes, and returns its shape.
AxisValues spell_term(Case& call, const Term& term, bool reduces, Random& random) {
  Words& words = *call.words;
  AxisValues shape;
  for (std::size_t i = 0; i < term.labels.size();) {
    const std::size_t count =
        std::min(random.pick<std::size_t>({0, 1, 1, 1, 1, 1, 2, 2, 3}), term.labels.size() - i);
    words.pattern += count == 1 ? " " : " (";
    shape.push_back(1);
    for (const std::size_t end = i + count; i < end; ++i) {
      const Label label = term.labels[i];
      const Index extent = call.problem.extents[label];
      const std::string axis = call.problem.names[label] + ':' + std::to_string(extent);
      const bool dropped = reduces && !has(call.problem.output.labels, label);
      words.pattern +=
          dropped ? std::string(name_of(words.reducers[label])) + '(' + axis + ") " : axis + ' ';
      shape.back() *= extent;
    }
    if (count != 1) words.pattern += ')';
  }
  return shape;
}

void draw_terms(Problem& problem, Verb verb, Random& random) {
  const Labels labels = add_labels(problem, random.between(0, 5), random);
  Labels kept = labels;
  if (verb == Verb::reduce || verb == Verb::einops) kept = some_of(labels, 0.5, random);
  problem.inputs = {{labels}};
  if (verb == Verb::repeat || (verb == Verb::einops && random.chance(0.4))) {
    for (const Label label : add_labels(problem, random.between(1, 2), random)) {
      kept.insert(kept.begin() + random.between(0, std::ssize(kept)), label);
    }
  }
  for (Index more = verb == Verb::map ? random.between(0, 2) : 0; more > 0; --more) {
    Labels others = some_of(labels, random.pick({0.5, 1.0}), random);
    if (random.chance(0.3)) random.shuffle(others);
    problem.inputs.insert(problem.inputs.begin() + random.between(0, 1), {others});
  }
  if (random.chance(0.4)) random.shuffle(kept);
  problem.output = {kept};
}

/// Integers span their range if all arithmetic is exact. `zeros` is the share of those.
void fill(const Array& array, bool exact, bool whole, double zeros, Random& random) {
  const DType dtype = array.layout.dtype;
  const auto part = [&] {
    const double size = whole || !is_float(dtype) ? static_cast<double>(random.between(1, 3))
                                                  : 0.5 + random.fraction();
    return kind_of(dtype) > Kind::unsigned_integer && random.chance(0.5) ? -size : size;
  };
  std::vector<Value> values(static_cast<std::size_t>(count_of(array.layout.extents)));
  for (Value& value : values) {
    if (random.chance(dtype == DType::boolean && zeros == 0 ? 0.5 : zeros)) continue;
    value = exact ? Value{1, random.bits()} : value_of({part(), part()});
  }
  if (kind_of(dtype) == Kind::real && !values.empty() && random.chance(0.15)) {
    values[random.below(values.size())] = value_of(std::numeric_limits<double>::quiet_NaN());
  }
  write(array, values);
}

}  // namespace

Case random_word_case(Random& random, Verb verb) {
  Case call;
  Problem& problem = call.problem;
  draw_terms(problem, verb, random);
  Words& words = call.words.emplace();
  words.verb = verb;
  words.reducers.resize(problem.extents.size());
  call.origin = name_of(verb);

  std::vector<DType> dtypes(problem.inputs.size(), random_dtype(random));
  if (random.chance(0.3)) std::ranges::generate(dtypes, [&] { return random_dtype(random); });
  const DType natural = verb == Verb::map ? draw_transforms(words, dtypes, random)
                                          : draw_reducers(call, dtypes[0], random);
  const bool wraps = words.reducer == Reducer::prod && !is_float(natural);
  words.dtype =
      wraps || random.chance(0.85)
          ? natural
          : promote(std::array{natural, random_dtype(random, Kind::complex), DType::float16});

  using enum Oddity;
  const Oddity oddest =
      random.pick({row_major, row_major, row_major, permuted, strided, unaligned, overlapping});
  const auto make = [&](const AxisValues& shape, DType dtype, bool written) {
    const Oddity oddity =
        random.chance(0.25) ? row_major : std::min(oddest, written ? unaligned : overlapping);
    const Layout layout = random_layout(dtype, shape, oddity, random);
    const Placement placement = random_placement(dtype, oddest, random);
    Array array = written ? allocate_output(layout, placement) : allocate(layout, placement);
    array.conjugate = !written && random.chance(0.2);
    return array;
  };
  for (std::size_t i = 0; i < dtypes.size(); ++i) {
    if (i > 0) words.pattern += ',';
    call.inputs.push_back(
        make(spell_term(call, problem.inputs[i], verb == Verb::einops, random), dtypes[i], false));
  }
  words.pattern += " ->";
  const AxisValues shape = spell_term(call, problem.output, false, random);
  call.output = make(shape, words.dtype, true);
  if (random.chance(0.15)) call.c = make(shape, words.dtype, false);
  call.workspace_margin = random.between(0, 63);
  draw_settings(call.options, random);
  call.options.optimize = {};

  const auto uses = [&](Reducer reducer) {
    return std::ranges::count(words.reducers, reducer) > 0;
  };
  const bool exact = words.exact = !is_float(words.dtype) &&
                                   std::ranges::none_of(dtypes, is_float) &&
                                   std::ranges::none_of(words.reducers, is_norm);
  const bool tests = uses(Reducer::any) || uses(Reducer::all);
  const bool whole = tests || random.chance(problem.sum_length() > 200 ? 0.8 : 0.3);
  // A reduction of truths should give both values.
  const double rare = 0.5 / static_cast<double>(std::max<Index>(1, problem.sum_length()));
  const double zeros = uses(Reducer::any) ? 1 - rare : uses(Reducer::all) ? rare : 0;
  for (const Array& input : call.inputs) fill(input, exact, whole, zeros, random);

  const auto factor = [&](DType dtype) {
    return is_float(dtype) || exact ? random_factor(dtype, Numbers::fractions, random) : Scalar(1);
  };
  for (Transform& transform : words.transforms) {
    if (random.chance(0.3)) transform.scale = factor(natural);
  }
  if (random.chance(0.25)) call.options.alpha = factor(words.dtype);
  if (random.chance(call.c ? 0.9 : 0.2)) call.options.beta = factor(words.dtype);
  if (!call.options.beta.is_zero()) fill(call.c.value_or(call.output), exact, whole, 0, random);
  return call;
}

}  // namespace ricci::test
