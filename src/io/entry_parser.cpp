#include "io/entry_parser.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <system_error>
#include <type_traits>

#include <fmt/format.h>

#include <ricci/core/error.hpp>

#include "io/text_numbers.hpp"
#include "sparse/pattern.hpp"

namespace ricci::io {
namespace {

Index values_in(const EntryForm& form) {
  if (!form.has_values) return 0;
  return form.dtype == DType::complex128 ? 2 : 1;
}

bool is_space_or_tab(char c) { return c == ' ' || c == '\t'; }

[[noreturn]] void refuse_field_count(std::string_view line, const EntryForm& form) {
  constexpr std::string_view values[] = {"no value", "a value", "a real and an imaginary part"};
  const std::size_t rank = form.extents.size();
  const Index found = count_fields(line);
  throw Error(fmt::format(
      "{} {}, but {} has {} field{}{}",
      rank == 0
          ? "each line must hold one element, as"
          : fmt::format("an entry must have {} {} and", rank, rank == 1 ? "index" : "indices"),
      values[values_in(form)], quoted_text(line), found, found == 1 ? "" : "s",
      line.find_first_of(",;") == std::string_view::npos
          ? ""
          : "; only spaces and tabs separate fields, not commas or semicolons"));
}

[[noreturn]] void refuse_index(Index index, std::size_t axis, const EntryForm& form) {
  const std::string name = form.extents.size() == 2
                               ? fmt::format("{} index {}", axis == 0 ? "row" : "column", index)
                               : fmt::format("index {} in field {}", index, axis + 1);
  if (index < 1) throw Error(fmt::format("{} is out of range: indices start at 1", name));
  throw Error(fmt::format("{} is out of range: the extent is {}", name, form.extents[axis]));
}

/// `I` is the type of an index, and `Number` that of a value or of each of its two parts.
template <class I, class Number>
class EntryParser {
 public:
  EntryParser(const EntryForm& form, const Entries& lists)
      : form_(form),
        rank_(form.extents.size()),
        numbers_(values_in(form)),
        values_(static_cast<Number*>(lists.values.get())) {
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      coordinates_[axis] = static_cast<I*>(lists.coordinates[axis].get());
    }
  }

  Index parse(const Lines& lines, Index start) const {
    const char* next = lines.rest().data();
    const char* const end = next + lines.rest().size();
    Index position = start;
    for (Index number = lines.number() + 1; next != end; ++number) {
      if (const char* after = parse_plain(next, end, position)) {
        next = after;
        ++position;
        continue;
      }
      Lines rest({next, end});
      try {
        position += parse_any(*rest.next(), position) ? 1 : 0;
      } catch (const Error& error) {
        refuse_line(number, error.what());
      }
      next = rest.rest().data();
    }
    if (numbers_ == 0) std::fill(values_ + start, values_ + position, Number{1});
    return position - start;
  }

 private:
  /// Takes an entry as nearly every program writes it, and returns the start of the next line.
  /// Returns null for any other line, right or wrong.
  const char* parse_plain(const char* p, const char* end, Index position) const {
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      while (is_space_or_tab(*p)) ++p;
      const char* const first = p;
      std::uint64_t index = 0;
      for (unsigned digit = 0; (digit = static_cast<unsigned char>(*p) - unsigned{'0'}) < 10; ++p) {
        index = (index * 10) + digit;
      }
      const bool is_inside = index - 1 < static_cast<std::uint64_t>(form_.extents[axis]);
      if (!is_inside || p - first > std::numeric_limits<std::int64_t>::digits10) return nullptr;
      coordinates_[axis][position] = static_cast<I>(index - 1);
    }
    for (Index part = 0; part < numbers_; ++part) {
      if ((rank_ > 0 || part > 0) && !is_space_or_tab(*p)) return nullptr;
      while (is_space_or_tab(*p)) ++p;
      Number& value = values_[(position * numbers_) + part];
      const auto [after, error] = std::from_chars(p, end, value);
      if (error != std::errc{} || after[-1] == ')') return nullptr;
      p = after;
    }
    while (is_space_or_tab(*p)) ++p;
    if (*p == '\n') return p + 1;
    if (*p != '\r') return nullptr;
    return p + 1 != end && p[1] == '\n' ? p + 2 : p + 1;
  }

  /// Returns whether the line is an entry.
  bool parse_any(std::string_view line, Index position) const {
    std::string_view rest = line;
    const Index fields = count_fields(line);
    if (fields == 0) return false;
    if (fields != fields_of(form_)) refuse_field_count(line, form_);
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      const auto index = read_integer<Index>(take_field(rest));
      if (index < 1 || index > form_.extents[axis]) refuse_index(index, axis, form_);
      coordinates_[axis][position] = static_cast<I>(index - 1);
    }
    for (Index part = 0; part < numbers_; ++part) {
      Number& value = values_[(position * numbers_) + part];
      if constexpr (std::is_integral_v<Number>) {
        value = read_integer<Number>(take_field(rest));
      } else {
        value = read_real(take_field(rest));
      }
    }
    return true;
  }

  const EntryForm& form_;
  std::size_t rank_;
  Index numbers_;
  std::array<I*, max_rank> coordinates_ = {};
  Number* values_;
};

}  // namespace

Index fields_of(const EntryForm& form) { return std::ssize(form.extents) + values_in(form); }

Index parse_entries(const Lines& lines, const EntryForm& form, const Entries& lists, Index start) {
  // Only an array, which has no indices, can be of uint64.
  if (form.dtype == DType::uint64)
    return EntryParser<Index, std::uint64_t>(form, lists).parse(lines, start);
  return sparse::visit_index(lists.wide, [&]<class I>(std::type_identity<I>) {
    if (form.dtype == DType::int64)
      return EntryParser<I, std::int64_t>(form, lists).parse(lines, start);
    return EntryParser<I, double>(form, lists).parse(lines, start);
  });
}

}  // namespace ricci::io
