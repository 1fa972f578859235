#include "io/note.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ricci/core/error.hpp>

#include "io/text_file.hpp"
#include "io/text_numbers.hpp"

namespace ricci::io {
namespace {

constexpr std::string_view note_tag = "ricci:";

DType read_dtype(std::string_view name) {
  for (std::size_t i = 0; i < dtype_count; ++i) {
    if (name == name_of(static_cast<DType>(i))) return static_cast<DType>(i);
  }
  throw Error(fmt::format("{} is not a dtype", quoted_text(name)));
}

std::vector<Index> read_shape(std::string_view text) {
  const auto refuse = [text] {
    throw Error(fmt::format("{} is not a shape like (3,4,5)", quoted_text(text)));
  };
  if (!text.starts_with('(') || !text.ends_with(')')) refuse();
  std::vector<Index> shape;
  for (std::string_view rest = text.substr(1, text.size() - 2); !rest.empty();) {
    const std::string_view extent = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(rest.size(), extent.size() + 1));
    shape.push_back(read_integer<Index>(extent));
    if (shape.back() < 0) refuse();
    if (shape.size() > max_rank) throw Error(fmt::format("it has more than {} axes", max_rank));
  }
  return shape;
}

}  // namespace

void Note::read(std::string_view line) {
  const std::string_view first = take_word(line);
  if (first.empty() || lower_case(first.substr(1)) != note_tag) return;
  for (std::string_view word = take_word(line); !word.empty(); word = take_word(line)) {
    const std::string item = lower_case(word);
    const std::string_view value = std::string_view(item).substr(item.find('=') + 1);
    if (item.starts_with("dtype=")) dtype = read_dtype(value);
    if (item.starts_with("shape=")) shape = read_shape(value);
  }
}

std::string Note::with_comment(char mark, std::string_view comment) const {
  std::string text;
  if (dtype) text += fmt::format(" dtype={}", name_of(*dtype));
  if (shape) text += fmt::format(" shape=({})", fmt::join(*shape, ","));
  if (!text.empty()) text = fmt::format("{}{}{}\n", mark, note_tag, text);
  // The space keeps a comment from being taken for a note or a banner.
  Lines lines(comment);
  while (const auto line = lines.next()) text += fmt::format("{} {}\n", mark, *line);
  std::ranges::replace(text, '\0', ' ');
  return text;
}

}  // namespace ricci::io
