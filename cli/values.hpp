#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ricci/core/formula.hpp>
#include <ricci/core/options.hpp>
#include <ricci/verbs/erased.hpp>

namespace ricci::cli {

/// A command line that is wrong whatever the files hold.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using Sizes = std::vector<std::pair<std::string, Index>>;

/// The names borrow from `sizes`.
std::vector<AxisSize> axis_sizes(const Sizes& sizes);

/// The shape of one .tns file, or without a name of all.
struct FileShape {
  std::string file;
  std::vector<Index> extents;
};
using FileShapes = std::vector<FileShape>;

// Each parser throws `UsageError`, with the forms that it takes.

/// The position of the text among `names`.
std::size_t parse_position(std::string_view text, std::span<const std::string_view> names);

template <Named Enum>
Enum parse_named(std::string_view text) {
  return static_cast<Enum>(parse_position(text, names_of<Enum>));
}

/// For an enumeration without `names_of`: the value at the text's position among `names`.
template <class Enum>
auto parser_of(std::vector<std::string_view> names) {
  return [names = std::move(names)](std::string_view text) {
    return static_cast<Enum>(parse_position(text, names));
  };
}

/// Lists with commas between the items: "exp,identity", "2,-0.5" and "p=2,q=3".
std::vector<Unary> parse_unaries(std::string_view text);
std::vector<Scalar> parse_scalars(std::string_view text);
Sizes parse_sizes(std::string_view text);

Device parse_one_device(std::string_view text);
/// "cpu", or one or more GPUs: "cuda:0,cuda:1".
std::vector<Device> parse_devices(std::string_view text);

DType parse_dtype(std::string_view text);

/// The name of a search, or a path such as "(1,2),(0,1)".
Optimize parse_optimize(std::string_view text);

/// A finite number of at least 0.
double parse_amount(std::string_view text);
/// A whole number from 0 to 2^63 - 1.
Index parse_count(std::string_view text);
Index parse_count_between(std::string_view text, Index least, Index most);
inline constexpr Index greatest_count = std::numeric_limits<Index>::max();
std::uint64_t parse_seed(std::string_view text);

/// An integer, which keeps every bit, a real number, or a complex one such as "1-2j".
Scalar parse_scalar(std::string_view text);

/// A size such as "4096", "256MiB" or "1.5GB".
std::size_t parse_bytes(std::string_view text);

/// A shape such as "100x200", or "scalar". Gives no value for text that does not look like one.
std::optional<AxisValues> parse_shape(std::string_view text);

/// "a.tns=10x20x30", or "10x20x30".
FileShape parse_file_shape(std::string_view text);

/// A list of shapes such as "scalar,4x5,-1".
PackedShapes parse_packed_shapes(std::string_view text);

}  // namespace ricci::cli
