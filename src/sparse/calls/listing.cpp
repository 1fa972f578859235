#include "sparse/calls/listing.hpp"

#include <fmt/format.h>

#include <ostream>

#include <ricci/tensor/print.hpp>

#include "core/layout.hpp"
#include "sparse/lists.hpp"
#include "sparse/rows.hpp"

namespace ricci {

std::string sparse::list_entries(Index count, DType dtype, const EntryReader& read) {
  constexpr Index most_listed = 50;
  constexpr Index listed_at_each_end = 10;
  std::string text;
  for (Index entry = 0; entry < count; ++entry) {
    if (count > most_listed && entry == listed_at_each_end) {
      text += "\n  ...";
      entry = count - listed_at_each_end;
    }
    AxisValues element;
    const Operand value = {read(entry, element), {dtype, {}, {}}};
    text += fmt::format("\n  {}  {}", format_tuple(element), ricci::to_string(value));
  }
  return text;
}

std::string to_string(const SparseTensor& tensor) {
  const SparsePattern& pattern = *tensor.pattern();
  const auto read = [&](Index entry, AxisValues& element) {
    for (std::size_t axis = 0; axis < tensor.rank(); ++axis) {
      if (pattern.is_compressed() && axis == pattern.outer_axis()) {
        const sparse::ArrayView offsets = tensor.offsets();
        element.push_back(sparse::bisect(0, pattern.extents[axis],
                                         [&](Index row) { return offsets[row + 1] <= entry; }));
      } else {
        element.push_back(tensor.coordinates(axis)[entry]);
      }
    }
    return sparse::byte_at(tensor.values().data, entry * size_of(tensor.dtype()));
  };
  const char* compressed = pattern.format == Format::csr ? "csr" : "csc";
  return fmt::format("shape {}, {}, {}, {} {}{}", format_tuple(pattern.extents),
                     name_of(tensor.dtype()), pattern.is_compressed() ? compressed : "coo",
                     pattern.entries, pattern.entries == 1 ? "entry" : "entries",
                     sparse::list_entries(pattern.entries, tensor.dtype(), read));
}

std::ostream& operator<<(std::ostream& stream, const SparseTensor& tensor) {
  return tensor.is_null() ? stream << "null" : stream << to_string(tensor);
}

}  // namespace ricci
