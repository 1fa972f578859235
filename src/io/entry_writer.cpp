#include "io/entry_writer.hpp"

#include <algorithm>
#include <cstdint>

#include "core/memory.hpp"
#include "core/rounding.hpp"
#include "io/casts.hpp"
#include "io/text_numbers.hpp"
#include "sparse/pattern.hpp"

namespace ricci::io {
namespace {

/// The room for one thread's lines, which then stay in its cache until they are written.
constexpr Index batch_bytes = 512 * kibibyte;
constexpr Index batches_per_worker = 4;
constexpr double cycles_to_write_a_number = 80;

template <class Number>
char* write_lines(char* text, const Listing& listing, const void* values, Index parts, Index begin,
                  Index end) {
  for (Index entry = begin; entry < end; ++entry) {
    if (listing.least_depth &&
        listing.index(0, entry) - listing.index(1, entry) < *listing.least_depth) {
      continue;
    }
    for (std::size_t axis = 0; axis < listing.coordinates.size(); ++axis) {
      text = write_number(text, listing.index(axis, entry) + 1);
      *text++ = ' ';
    }
    for (Index part = 0; part < parts; ++part) {
      text = write_number(text, static_cast<const Number*>(values)[(entry * parts) + part]);
      *text++ = ' ';
    }
    text[-1] = '\n';
  }
  return text;
}

}  // namespace

Listing::Listing(const SparseTensor& tensor, bool conjugate, sparse::Job& job)
    : count(tensor.entries()), wide(tensor.pattern()->wide), coordinates(tensor.rank()) {
  for (std::size_t axis = 0; axis < tensor.rank(); ++axis) {
    coordinates[axis] = sparse::expand_axis(*tensor.pattern(), axis, job);
  }
  const Operand stored = {tensor.values().data, contiguous_layout(tensor.dtype(), {&count, 1}),
                          conjugate};
  values = converted(stored, text_dtype(tensor.dtype()), job.context());
}

void write_entries(PendingFile& file, const Listing& listing, sparse::Job& job) {
  const bool has_values = !listing.values.is_null();
  const DType dtype = has_values ? listing.values.dtype() : DType::float64;
  const void* values = has_values ? Operand(listing.values).data : nullptr;
  const Index parts = has_values ? size_of(dtype) / 8 : 0;
  const auto write = dtype == DType::int64    ? write_lines<std::int64_t>
                     : dtype == DType::uint64 ? write_lines<std::uint64_t>
                                              : write_lines<double>;

  const Index fields = std::ssize(listing.coordinates) + parts;
  const Index line_bytes = fields * (longest_number + 1);
  const Index lines =
      std::max<Index>(1, std::min(listing.count, job.scaled(batch_bytes) / line_bytes));
  const Index batches = divide_up(listing.count, lines);
  const int workers =
      job.workers(cycles_to_write_a_number * static_cast<double>(fields * listing.count));
  const Index round = std::min(batches, batches_per_worker * workers);
  const sparse::Array<char> room = job.allocate<char>(round * lines * line_bytes);
  std::vector<std::string_view> texts(round);
  for (Index first = 0; first < batches; first += round) {
    const Index count = std::min(round, batches - first);
    job.progress().enter(static_cast<double>(first) / static_cast<double>(batches), 0);
    job.run(count, workers, [&](Index i, int /*worker*/) {
      char* text = room.get() + (i * lines * line_bytes);
      const Index begin = (first + i) * lines;
      texts[i] = {
          text, write(text, listing, values, parts, begin, std::min(listing.count, begin + lines))};
    });
    for (Index i = 0; i < count; ++i) file.append(texts[i]);
  }
}

}  // namespace ricci::io
