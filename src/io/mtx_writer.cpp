#include <algorithm>
#include <complex>
#include <string>
#include <vector>

#include <fmt/format.h>

#include <ricci/core/error.hpp>

#include "core/layout.hpp"
#include "io/casts.hpp"
#include "io/entry_writer.hpp"
#include "io/formats.hpp"
#include "io/mirror.hpp"
#include "io/note.hpp"

namespace ricci::io {
namespace {

/// Whether `across` is what a reader will make of `value`. Any NaN stands for any other.
template <class T>
bool is_image(T value, T across, Symmetry symmetry, DType dtype) {
  if (symmetry == Symmetry::skew_symmetric && has_no_negative(value, dtype)) return false;
  const T image = mirror_image(value, symmetry);
  if constexpr (std::is_integral_v<T>) {
    return image == across;
  } else {
    const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    return same(std::real(image), std::real(across)) && same(std::imag(image), std::imag(across));
  }
}

[[noreturn]] void refuse_asymmetry(Symmetry symmetry, Index i, Index j) {
  throw Error(fmt::format("the matrix is not {0}: see its elements ({1}, {2}) and ({2}, {1})",
                          name_of(symmetry), i, j));
}

/// A skew-symmetric file has no diagonal, so not even NaN may be there.
template <class T>
void check_pair(T value, T across, Index i, Index j, Symmetry symmetry, DType dtype) {
  const bool is_lost = i == j && symmetry == Symmetry::skew_symmetric && value != T{};
  if (is_lost || !is_image(value, across, symmetry, dtype)) refuse_asymmetry(symmetry, i, j);
}

/// Returns how many entries the lower triangle has.
Index check_entries(const SparseTensor& matrix, const Listing& listing, const SaveOptions& options,
                    Progress& progress) {
  constexpr Index entries_between_looks = 1 << 16;
  const DType dtype = listing.values.dtype();
  return visit_text_value(dtype, [&]<class T>(std::type_identity<T>) {
    const auto* values = static_cast<const T*>(Operand(listing.values).data);
    Index lower = 0;
    for (Index k = 0; k < listing.count; ++k) {
      if (k % entries_between_looks == 0) progress.report(0);
      if (progress.cancelled()) throw Interrupted();
      const Index i = listing.index(0, k);
      const Index j = listing.index(1, k);
      const Index across = matrix.find({j, i});
      if (!options.pattern) {
        check_pair(values[k], across < 0 ? T{} : values[across], i, j, options.symmetry, dtype);
      } else if (across < 0) {
        refuse_asymmetry(options.symmetry, i, j);
      }
      lower += i - j >= first_depth(options.symmetry) ? 1 : 0;
    }
    return lower;
  });
}

/// The columns one after the other, or their parts in the lower triangle.
Listing list_array(Operand dense, Symmetry symmetry, const Context& context) {
  std::ranges::reverse(dense.layout.extents);
  std::ranges::reverse(dense.layout.byte_strides);
  AnyTensor columns = converted(dense, text_dtype(dense.layout.dtype), context);
  if (symmetry == Symmetry::general) return {columns, columns.size()};
  return visit_text_value(columns.dtype(), [&]<class T>(std::type_identity<T>) {
    const Index side = columns.extent(0);
    const DType dtype = columns.dtype();
    auto* elements = static_cast<T*>(Output(columns).data);
    // The list grows over columns that are done with.
    Index count = 0;
    for (Index j = 0; j < side; ++j) {
      for (Index i = j; i < side; ++i) {
        const T value = elements[(j * side) + i];
        check_pair(value, elements[(i * side) + j], i, j, symmetry, dtype);
        if (i - j >= first_depth(symmetry)) elements[count++] = value;
      }
    }
    return Listing(columns, count);
  });
}

void check_request(const Operand& tensor, const SaveOptions& options) {
  const AxisValues& shape = tensor.layout.extents;
  if (shape.empty() || shape.size() > 2) {
    throw Error(fmt::format(
        "Matrix Market holds matrices and vectors, but the shape is {}; use .tns or .npy",
        format_tuple(shape)));
  }
  if (options.symmetry != Symmetry::general && (shape.size() != 2 || shape[0] != shape[1])) {
    throw Error(fmt::format("a {} matrix must be square, but the shape is {}",
                            name_of(options.symmetry), format_tuple(shape)));
  }
  if (options.pattern && tensor.sparse == nullptr)
    throw Error("a dense tensor has no pattern to write");
  if (options.pattern && options.symmetry > Symmetry::symmetric) {
    throw Error(
        fmt::format("a pattern has no values, so it cannot be {}", name_of(options.symmetry)));
  }
}

/// The banner, the comments and the size line. `entries` is for a sparse tensor.
std::string preamble_of(const Layout& layout, std::optional<Index> entries,
                        const SaveOptions& options) {
  const Kind kind = kind_of(layout.dtype);
  const Field of_values =
      kind == Kind::complex ? Field::complex : (kind == Kind::real ? Field::real : Field::integer);
  const bool is_real_hermitian = options.symmetry == Symmetry::hermitian && kind != Kind::complex;
  Note note;
  if (!options.pattern && layout.dtype != text_dtype(layout.dtype)) note.dtype = layout.dtype;
  // Other programs read `integer` as int64.
  const std::string_view field = layout.dtype == DType::uint64
                                     ? "unsigned-integer"
                                     : name_of(options.pattern ? Field::pattern : of_values);
  // Few programs read `vector` objects, so a vector goes as a matrix of one column.
  const bool is_vector = layout.extents.size() == 1;
  if (is_vector) note.shape = std::vector{layout.extents[0]};
  return fmt::format(
      "%%MatrixMarket matrix {} {} {}\n{}{} {}{}\n", entries ? "coordinate" : "array", field,
      name_of(is_real_hermitian ? Symmetry::symmetric : options.symmetry),
      note.with_comment('%', options.comment), layout.extents[0], is_vector ? 1 : layout.extents[1],
      entries ? fmt::format(" {}", *entries) : "");
}

}  // namespace

void write_mtx(PendingFile& file, const Operand& tensor, const SaveOptions& options,
               sparse::Job& job) {
  check_request(tensor, options);
  if (tensor.sparse == nullptr) {
    const Listing listing = list_array(tensor, options.symmetry, job.context());
    file.append(preamble_of(tensor.layout, std::nullopt, options));
    return write_entries(file, listing, job);
  }
  Listing listing(*tensor.sparse, tensor.conjugate, job);
  listing.coordinates.resize(2);
  Index entries = listing.count;
  if (options.symmetry != Symmetry::general) {
    entries = check_entries(*tensor.sparse, listing, options, job.progress());
    listing.least_depth = first_depth(options.symmetry);
  }
  if (options.pattern) listing.values = {};
  file.append(preamble_of(tensor.layout, entries, options));
  write_entries(file, listing, job);
}

}  // namespace ricci::io
