// Tensors in files. The parsers get the bytes themselves, since the sanitizer cannot see a read
// past the end of a mapped file.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>

#include <ricci/io/files.hpp>
#include <ricci/io/npy.hpp>

#include "io/formats.hpp"
#include "io/npy_bytes.hpp"
#include "io/npy_header.hpp"
#include "targets.hpp"

namespace ricci::fuzz {
namespace {

/// A short file may rightly ask for gigabytes, as the offsets of a tall matrix.
constexpr std::size_t memory_for_a_file = std::size_t{1} << 20;

/// Bit for bit, except that text keeps no NaN's payload.
bool same_values(const void* left, const void* right, DType dtype, Index count) {
  return visit(dtype, [&]<class T>(std::type_identity<T>) {
    const auto same = [](const auto& a, const auto& b) {
      using Bytes = std::array<std::byte, sizeof a>;
      return std::bit_cast<Bytes>(a) == std::bit_cast<Bytes>(b) ||
             (std::isnan(static_cast<double>(a)) && std::isnan(static_cast<double>(b)));
    };
    const auto* first = static_cast<const T*>(left);
    return std::equal(first, first + count, static_cast<const T*>(right), [&](T a, T b) {
      if constexpr (detail::is_complex<T>) {
        return same(a.real(), b.real()) && same(a.imag(), b.imag());
      } else {
        return same(a, b);
      }
    });
  });
}

/// The indices of each entry. They must lie within the extents, in order, and none twice.
std::vector<std::vector<Index>> places_of(const SparseTensor& tensor) {
  std::vector<std::vector<Index>> places(tensor.entries());
  Index row = 0;
  for (Index k = 0; k < tensor.entries(); ++k) {
    for (std::size_t axis = 0; axis < tensor.rank(); ++axis) {
      const bool compressed = tensor.format() == Format::csr && axis == 0;
      while (compressed && tensor.offsets()[row + 1] <= k) ++row;
      places[k].push_back(compressed ? row : tensor.coordinates(axis)[k]);
      require(places[k].back() >= 0 && places[k].back() < tensor.extent(axis));
    }
    require(k == 0 || places[k - 1] < places[k]);
  }
  return places;
}

void check_same(const MixedTensor& left, const MixedTensor& right) {
  require(left.is_sparse() == right.is_sparse() && left.dtype() == right.dtype());
  require(std::ranges::equal(left.extents(), right.extents()));
  if (left.is_sparse()) {
    require(places_of(left) == places_of(right));
    require(same_values(left.sparse().values().data, right.sparse().values().data, left.dtype(),
                        left.sparse().entries()));
  } else {
    require(same_values(Operand(left).data, Operand(right).data, left.dtype(),
                        contiguous_bytes(DType::uint8, left.extents())));
  }
}

/// Reads the text whole, in the small pieces of a large file, and once more after saving it.
template <class Read>
bool run_text(const char* name, Read read) {
  const auto read_with = [&](std::uint32_t cache_bytes) {
    sparse::Job job({.threads = 1}, {.cache_bytes = cache_bytes}, memory_for_a_file);
    return unless_refused([&]() -> MixedTensor { return read(job); });
  };
  const std::optional<MixedTensor> whole = read_with(0);
  const std::optional<MixedTensor> in_pieces = read_with(64);
  if (!whole) return false;
  // Its indices may be wider, and so pass the limit on memory.
  if (in_pieces) check_same(*whole, *in_pieces);
  save(scratch() / name, *whole);
  check_same(*whole, load(scratch() / name));
  return true;
}

bool run_mtx(std::string_view input) {
  return run_text("saved.mtx", [&](sparse::Job& job) {
    return io::read_mtx(io::read_mtx_preamble(input), job);
  });
}

bool run_tns(std::string_view input) {
  return run_text("saved.tns",
                  [&](sparse::Job& job) { return io::read_tns(input, std::nullopt, job); });
}

bool run_npy(std::string_view input) {
  const auto parse = [](std::string_view file) {
    return io::parse_npy_header(file, NpyElements::fixed_size);
  };
  const std::optional<NpyHeader> header = unless_refused([&] { return parse(input); });
  require(unless_refused([&] { return io::parse_npy_header(input); }).has_value() ==
          (header && !header->opaque));
  if (!header) return false;

  const Layout& layout = header->layout;
  const Index bytes = contiguous_bytes(layout.dtype, layout.extents);
  require(header->data_offset + bytes <= std::ssize(input));
  Index last = 0;
  for (std::size_t axis = 0; bytes > 0 && axis < layout.extents.size(); ++axis) {
    last += (layout.extents[axis] - 1) * layout.byte_strides[axis];
  }
  require(bytes == 0 || last + size_of(layout.dtype) == bytes);

  const std::string written = header->opaque
                                  ? io::format_npy_header(*header->opaque, header->shape())
                                  : io::format_npy_header(layout.dtype, header->shape());
  const NpyHeader again = parse(written + std::string(bytes, '\0'));
  require(again.layout.dtype == layout.dtype &&
          std::ranges::equal(again.layout.extents, layout.extents));
  if (header->opaque) {
    check_message(header->opaque->name);
    require(again.opaque && again.opaque->descr == header->opaque->descr);
    return true;
  }
  const MixedTensor loaded = load(scratch().write("given.npy", input));
  save(scratch() / "saved.npy", loaded);
  check_same(loaded, load(scratch() / "saved.npy"));
  return true;
}

}  // namespace

Target npy_target() {
  const auto seed = [](const std::string& descr, const std::string& rest, char version) {
    return test::npy_bytes("{'descr': " + descr + ", 'fortran_order': " + rest + "}",
                           "0123456789abcdefghijklmnopqrstuvwxyz", version);
  };
  return {"npy",
          run_npy,
          {seed("'<f4'", "False, 'shape': (2, 3), ", 1), seed("'>c8'", "True, 'shape': (2L, 2)", 2),
           seed("'|b1'", "False, 'shape': (0, 4294967296)", 1),
           seed("u'<M8[25ns]'", "False, 'shape': ()", 1),
           seed("[(('t', 'a'), '<U2', (2,)), ('', [('b', 'V1')])]", "True, 'shape': (1,)", 3)}};
}

Target mtx_target() {
  const std::string banner = "%%MatrixMarket matrix ";
  return {"mtx",
          run_mtx,
          {banner + "coordinate real general\n% note\n3 4 3\n1 1 1.5\n3 4 -2e-3\n1 1 inf\n",
           banner + "coordinate complex hermitian\r\n2 2 2\r\n1 1 1 0\r\n2 1 nan 1D2",
           banner + "coordinate pattern symmetric\n3 3 2\n2 1\n1 3\n",
           banner + "coordinate unsigned-integer general\n2 4294967296 1\n2 4294967296 7\n",
           banner + "array integer skew-symmetric\n%ricci: dtype=int8\n3 3\n1\n-2\n3\n",
           banner + "array double general\n%ricci: dtype=float16 shape=(2)\n2 1\n0.5\n-0\n",
           "%%MatrixMarket vector coordinate integer general\n5 1\n2 9223372036854775807\n"}};
}

Target tns_target() {
  return {"tns",
          run_tns,
          {"1 2 3 1.5\n2 2 1 -1e300\n# note\n1 2 3 nan\n", "3\t4294967296\t.5\r\n1 1 -inf",
           "#ricci: dtype=complex64 shape=(2,3)\n2 3 1 -1\n", "#ricci: dtype=int64 shape=()\n7\n",
           "#ricci: dtype=float32 shape=(0,9223372036854775807,1)\n"}};
}

}  // namespace ricci::fuzz
