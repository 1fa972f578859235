#pragma once

#include <cstddef>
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

// Each parser throws `UsageError`, with the forms that it takes.

/// The position of the text among `names`.
std::size_t parse_position(std::string_view text, std::span<const std::string_view> names);

template <Named Enum>
Enum parse_named(std::string_view text) {
  return static_cast<Enum>(parse_position(text, names_of<Enum>));
}

/// Lists with commas between the items: "exp,identity", "2,-0.5" and "p=2,q=3".
std::vector<Unary> parse_unaries(std::string_view text);
std::vector<Scalar> parse_scalars(std::string_view text);
Sizes parse_sizes(std::string_view text);

DType parse_dtype(std::string_view text);
Precision parse_precision(std::string_view text);

/// The name of a search, or a path such as "(1,2),(0,1)".
Optimize parse_optimize(std::string_view text);

/// An integer, which keeps every bit, a real number, or a complex one such as "1-2j".
Scalar parse_scalar(std::string_view text);

/// A size such as "4096", "256MiB" or "1.5GB".
std::size_t parse_bytes(std::string_view text);

/// A shape such as "100x200", or "scalar". Gives no value for text that does not look like one.
std::optional<AxisValues> parse_shape(std::string_view text);

/// A list of shapes such as "scalar,4x5,-1".
PackedShapes parse_packed_shapes(std::string_view text);

}  // namespace ricci::cli
