#include "io/entry_reader.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <exception>
#include <limits>
#include <string>

#include "core/memory.hpp"
#include "io/casts.hpp"
#include "io/entry_parser.hpp"
#include "sparse/operations.hpp"

namespace ricci::io {
namespace {

/// About a millisecond of parsing.
constexpr Index piece_bytes = 256 * kibibyte;
constexpr double cycles_to_parse_a_byte = 4;

/// Where the phases of reading end, as shares of the whole.
constexpr double counted_share = 0.1;
constexpr double parsed_share = 0.8;

/// Whole lines of the body, which one thread parses.
struct TextPiece {
  std::string_view text;
  Index lines = 0;
  Index lines_before = 0;
  /// Where its entries go in the lists, and how many there turn out to be.
  Index start = 0;
  Index count = 0;
  std::exception_ptr failure = nullptr;
};

/// Every piece ends with a line end, so the parser needs no other bound. If the text has none,
/// its last line is copied to `last_line`.
std::vector<TextPiece> cut_into_pieces(std::string_view text, Index bytes, std::string& last_line) {
  const std::size_t whole = text.find_last_of("\r\n") + 1;
  last_line = text.substr(whole);
  text = text.substr(0, whole);
  std::vector<TextPiece> pieces;
  while (!text.empty()) {
    Lines tail(text.substr(std::min<std::size_t>(bytes, text.size())));
    tail.next();
    pieces.push_back({text.substr(0, text.size() - tail.rest().size())});
    text = tail.rest();
  }
  if (!last_line.empty()) pieces.push_back({last_line += '\n'});
  return pieces;
}

/// Closes the gaps that blank lines and comments have left in a list.
void close_gaps(const std::vector<TextPiece>& pieces, const sparse::Storage& list, Index bytes) {
  auto* data = static_cast<std::byte*>(list.get());
  Index filled = 0;
  for (const TextPiece& piece : pieces) {
    if (filled != piece.start) {
      std::memmove(data + (filled * bytes), data + (piece.start * bytes),
                   static_cast<std::size_t>(piece.count * bytes));
    }
    filled += piece.count;
  }
}

}  // namespace

Entries read_entries(const Lines& body, const EntryForm& form, sparse::Job& job) {
  std::string last_line;
  std::vector<TextPiece> pieces = cut_into_pieces(body.rest(), job.scaled(piece_bytes), last_line);
  const Index count = std::ssize(pieces);
  const int workers = job.workers(cycles_to_parse_a_byte * static_cast<double>(body.rest().size()));
  job.progress().enter(0, counted_share);
  job.run(count, workers,
          [&](Index i, int /*worker*/) { pieces[i].lines = count_line_ends(pieces[i].text); });

  Entries entries;
  entries.dtype = form.dtype;
  entries.lines = body.number();
  entries.wide =
      std::ranges::any_of(form.extents, [&](Index extent) { return job.needs_wide(extent); });
  Index room = 0;
  for (TextPiece& piece : pieces) {
    piece.lines_before = entries.lines;
    piece.start = room;
    entries.lines += piece.lines;
    // A field takes two bytes at least. The one more is for the line that is then refused.
    room += std::min(piece.lines, (std::ssize(piece.text) / (2 * fields_of(form))) + 1);
  }
  if (form.doubled) room *= 2;
  const Index index_bytes = entries.wide ? 8 : 4;
  entries.coordinates.resize(form.extents.size());
  for (sparse::Storage& list : entries.coordinates) list = job.allocate(room, index_bytes);
  entries.values = job.allocate(room, size_of(form.dtype));

  job.progress().enter(counted_share, parsed_share - counted_share);
  std::atomic<Index> failed = count;
  job.run(count, workers, [&](Index i, int /*worker*/) {
    TextPiece& piece = pieces[i];
    if (i > failed) return;
    try {
      piece.count =
          parse_entries(Lines(piece.text, piece.lines_before), form, entries, piece.start);
    } catch (...) {
      piece.failure = std::current_exception();
      failed = i;
    }
  });
  for (const TextPiece& piece : pieces) {
    if (piece.failure) std::rethrow_exception(piece.failure);
    entries.count += piece.count;
  }
  for (const sparse::Storage& list : entries.coordinates) close_gaps(pieces, list, index_bytes);
  close_gaps(pieces, entries.values, size_of(form.dtype));
  job.progress().enter(parsed_share, 1 - parsed_share);
  return entries;
}

Index line_of_entry(Lines body, Index entry) {
  while (auto line = body.next()) {
    if (!take_field(*line).empty() && entry-- == 0) break;
  }
  return body.number();
}

SparseTensor assemble_entries(const Entries& entries, std::span<const Index> extents, DType noted,
                              sparse::Job& job) {
  std::vector<sparse::ArrayView> coordinates(extents.size());
  for (std::size_t axis = 0; axis < extents.size(); ++axis)
    coordinates[axis] = entries.indices(axis);
  const Operand values = {entries.values.get(),
                          contiguous_layout(entries.dtype, {&entries.count, 1})};
  const std::optional<AnyTensor> narrow =
      narrowed(values, sparse::stored_dtype(noted), job.context());
  return sparse::assemble(coordinates, narrow ? Operand(*narrow) : values, extents, Format::sparse,
                          job);
}

}  // namespace ricci::io
