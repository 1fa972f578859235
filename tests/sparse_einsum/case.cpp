#include "sparse_einsum/case.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <numeric>

#include <ricci/runtime/hold.hpp>

#include "support/elements.hpp"

namespace ricci::test {
namespace {

bool is_broadcast(char letter) { return letter < 'a'; }
int label_of(char letter) { return std::tolower(letter) - 'a'; }

Index size_of_shape(const std::vector<Index>& shape) {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies());
}

Table zeros(const std::vector<Index>& shape) {
  const auto size = static_cast<std::size_t>(size_of_shape(shape));
  return {shape, std::vector<Value>(size), std::vector<char>(size)};
}

std::string letters_of(const std::vector<Term>& terms) {
  std::string letters;
  for (const Term& term : terms) {
    for (const std::string& axis : term) {
      for (const char letter : axis) {
        if (!is_broadcast(letter) && letters.find(letter) == std::string::npos) letters += letter;
      }
    }
  }
  return letters;
}

Index offset_of(Index position, const Layout& layout) {
  Index offset = 0;
  for (std::size_t axis = layout.extents.size(); axis-- > 0; position /= layout.extents[axis]) {
    offset += position % layout.extents[axis] * layout.byte_strides[axis];
  }
  return offset;
}

void draw_extents(Contraction& contraction, Index volume, Random& random) {
  const std::string letters = letters_of(contraction.inputs);
  std::vector<char> order(letters.begin(), letters.end());
  random.shuffle(order);
  volume >>= order.size();
  for (const char letter : order) {
    const Index most = std::clamp<Index>(2 * volume, 2, random.pick<Index>({5, 12, 12, 80}));
    const Index extent = contraction.extents[label_of(letter)] = random.between(2, most);
    volume = 2 * volume / extent;
  }
}

}  // namespace

Contraction Contraction::parse(std::string_view pattern, Index volume, Random& random) {
  Contraction made;
  Term* term = &made.inputs.emplace_back();
  for (const char sign : pattern) {
    if (sign == ',') term = &made.inputs.emplace_back();
    if (sign == '>') term = &made.output;
    if (sign >= 'a') term->emplace_back(1, sign);
  }
  draw_extents(made, volume, random);
  return made;
}

Contraction Contraction::any(Random& random) {
  Contraction made;
  const Index labels = random.between(1, 6);
  made.inputs.resize(random.pick({1, 2, 2, 3, 3, 3, 4, 5}));
  const auto append = [&](Term& term, char letter) {
    const bool joins = !term.empty() && !is_broadcast(term.back()[0]) && random.chance(0.1);
    (joins ? term.back() : term.emplace_back()) += letter;
  };
  std::string seen;
  for (Term& term : made.inputs) {
    for (int uses = random.pick({0, 1, 1, 2, 2, 2, 2, 3, 3, 4}); uses > 0; --uses) {
      const auto letter = static_cast<char>('a' + random.below(labels));
      const bool repeats = letters_of({term}).find(letter) != std::string::npos;
      const auto is_capital = [&](const std::string& axis) {
        return axis[0] == std::toupper(letter);
      };
      if (std::ranges::any_of(term, is_capital) || (repeats && random.chance(0.7))) continue;
      if (!repeats && seen.find(letter) != std::string::npos && random.chance(0.05)) {
        term.emplace_back(1, static_cast<char>(std::toupper(letter)));
      } else {
        append(term, letter);
      }
    }
    seen = letters_of(made.inputs);
  }
  draw_extents(made, 600, random);
  std::vector<char> kept;
  for (const char letter : seen) {
    if (random.chance(0.06)) made.extents[label_of(letter)] = random.chance(0.8) ? 1 : 0;
    if (random.chance(0.5)) kept.push_back(letter);
  }
  if (!kept.empty() && made.extents[label_of(kept[0])] < 8 && random.chance(0.1))
    kept.push_back(kept[0]);
  random.shuffle(kept);
  for (const char letter : kept) append(made.output, letter);
  return made;
}

std::string Contraction::pattern() const {
  std::string text;
  const auto spell = [&](const Term& term, bool sized) {
    for (const std::string& axis : term) {
      text += axis.size() > 1 ? " (" : "";
      for (const char letter : axis) {
        text += ' ';
        text += static_cast<char>(std::tolower(letter));
        if (!sized || axis.size() == 1) continue;
        text += ':';
        text += std::to_string(extents[label_of(letter)]);
      }
      text += axis.size() > 1 ? ")" : "";
    }
  };
  for (const Term& term : inputs) {
    spell(term, true);
    text += &term == &inputs.back() ? " ->" : ",";
  }
  spell(output, false);
  return text;
}

std::vector<Index> Contraction::shape_of(const Term& term) const {
  std::vector<Index> shape(term.size(), 1);
  for (std::size_t axis = 0; axis < term.size(); ++axis) {
    for (const char letter : term[axis]) {
      if (!is_broadcast(letter)) shape[axis] *= extents[label_of(letter)];
    }
  }
  return shape;
}

Table Contraction::evaluate(const std::vector<Table>& tables) const {
  Table result = zeros(shape_of(output));
  const std::string letters = letters_of(inputs);
  // For each tensor, how far a step in each letter moves. The result comes last.
  std::vector<std::vector<Index>> steps(inputs.size() + 1, std::vector<Index>(letters.size()));
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Term& term = i < inputs.size() ? inputs[i] : output;
    std::string all = std::accumulate(term.begin(), term.end(), std::string());
    std::ranges::reverse(all);
    Index step = 1;
    for (const char letter : all) {
      if (is_broadcast(letter)) continue;
      steps[i][letters.find(letter)] += step;
      step *= extents[label_of(letter)];
    }
  }
  std::vector<Index> places(steps.size());
  const std::function<void(std::size_t)> loop = [&](std::size_t depth) {
    if (depth == letters.size()) {
      Value product = 1;
      for (std::size_t i = 0; i < tables.size(); ++i) {
        if (tables[i].present[places[i]] == 0) return;
        product *= tables[i].values[places[i]];
      }
      result.values[places.back()] += product;
      result.present[places.back()] = 1;
      return;
    }
    const Index extent = extents[label_of(letters[depth])];
    for (Index value = 0; value < extent; ++value) {
      loop(depth + 1);
      for (std::size_t i = 0; i < steps.size(); ++i) places[i] += steps[i][depth];
    }
    for (std::size_t i = 0; i < steps.size(); ++i) places[i] -= extent * steps[i][depth];
  };
  loop(0);
  return result;
}

bool Contraction::is_sparse(const std::vector<char>& sparse) const {
  if (output.size() < 2) return false;
  if (std::ranges::count(sparse, 0) == 0) return true;
  const auto mask_of = [](const Term& term) {
    unsigned mask = 0;
    for (const std::string& axis : term) {
      for (const char letter : axis) mask |= 1U << label_of(letter);
    }
    return mask;
  };
  const std::string kept = std::accumulate(output.begin(), output.end(), std::string());
  for (std::size_t start = 0; start < inputs.size(); ++start) {
    unsigned reached = sparse[start] != 0 ? mask_of(inputs[start]) : 0;
    for (std::size_t turn = 0; turn < inputs.size() * inputs.size(); ++turn) {
      const std::size_t i = turn % inputs.size();
      if (sparse[i] != 0 && (mask_of(inputs[i]) & reached) != 0) reached |= mask_of(inputs[i]);
    }
    const auto is_reached = [&](char letter) { return ((reached >> label_of(letter)) & 1U) != 0; };
    if (std::ranges::count_if(kept, is_reached) >= 2) return true;
  }
  return false;
}

Table random_table(const std::vector<Index>& shape, DType dtype, double fill, Random& random) {
  Table table = zeros(shape);
  const auto number = [&] { return static_cast<double>(random.between(-3, 3)); };
  for (std::size_t i = 0; i < table.values.size(); ++i) {
    if (!random.chance(fill)) continue;
    table.present[i] = 1;
    table.values[i] = number();
    if (kind_of(dtype) == Kind::complex) table.values[i].imag(number());
  }
  return table;
}

SparseTensor as_sparse(const Table& table, DType dtype, Random& random) {
  std::vector<std::vector<Index>> lists(table.shape.size());
  std::vector<std::byte> values;
  Index entries = 0;
  for (Index position = 0; position < std::ssize(table.values); ++position) {
    if (table.present[position] == 0) continue;
    Index rest = position;
    for (std::size_t axis = lists.size(); axis-- > 0; rest /= table.shape[axis]) {
      lists[axis].push_back(rest % table.shape[axis]);
    }
    values.resize(++entries * size_of(dtype));
    write_number(values.data(), dtype, std::ssize(values) - size_of(dtype), table.values[position]);
  }
  const std::vector<sparse::ArrayView> coordinates(lists.begin(), lists.end());
  const Format format = lists.size() == 2
                            ? random.pick({Format::csr, Format::csr, Format::csc, Format::coo})
                            : Format::coo;
  const SparseTensor tensor = sparse::from_triplets(coordinates, {values.data(), dtype, entries},
                                                    table.shape, {.format = format});
  return random.chance(0.2) ? sparse::with_index_dtype(tensor, DType::int64) : tensor;
}

StridedArray::StridedArray(const Table& table, DType dtype, Random& random)
    : layout_(contiguous_layout(dtype, table.shape)) {
  const bool plain = random.chance(0.5);
  std::vector<std::size_t> axes(table.shape.size());
  std::iota(axes.rbegin(), axes.rend(), 0);
  if (!plain) random.shuffle(axes);
  Index stride = size_of(dtype);
  start_ = !plain && random.chance(0.2) ? 1 : 0;
  for (const std::size_t axis : axes) {
    const Index extent = std::max<Index>(table.shape[axis], 1);
    if (!plain && random.chance(0.2)) stride += size_of(dtype);
    const bool reversed = !plain && random.chance(0.2);
    layout_.byte_strides[axis] = reversed ? -stride : stride;
    if (reversed) start_ += (extent - 1) * stride;
    stride *= extent;
  }
  bytes_.resize(stride + 1, std::byte{0xFF});
  for (Index position = 0; position < std::ssize(table.values); ++position) {
    write_number(bytes_.data(), dtype, start_ + offset_of(position, layout_),
                 table.values[position]);
  }
}

Table table_of(const Operand& given) {
  const OnHost held(given);
  const Operand& tensor = held.operand();
  const Layout& layout = tensor.layout;
  Table table = zeros({layout.extents.begin(), layout.extents.end()});
  if (tensor.sparse == nullptr) {
    for (Index position = 0; position < std::ssize(table.values); ++position) {
      table.values[position] = read_number(tensor.data, layout.dtype, offset_of(position, layout));
      table.present[position] = 1;
    }
    return table;
  }
  const SparseTensor& sparse = *tensor.sparse;
  const bool by_columns = sparse.format() == Format::csc;
  Index outer = 0;
  Index last_key = -1;
  for (Index entry = 0; entry < sparse.entries(); ++entry) {
    Index position = 0;
    Index key = 0;
    if (sparse.format() == Format::coo) {
      for (std::size_t axis = 0; axis < sparse.rank(); ++axis) {
        key = position = (position * table.shape[axis]) + sparse.coordinates(axis)[entry];
      }
    } else {
      while (sparse.offsets()[outer + 1] <= entry) ++outer;
      const Index inner = sparse.indices()[entry];
      key = (outer * table.shape[by_columns ? 0 : 1]) + inner;
      position = by_columns ? (inner * table.shape[1]) + outer : key;
    }
    EXPECT_GT(key, last_key);
    last_key = key;
    table.values.at(position) =
        read_number(sparse.values().data, layout.dtype, entry * size_of(layout.dtype));
    table.present.at(position) = 1;
  }
  return table;
}

}  // namespace ricci::test
