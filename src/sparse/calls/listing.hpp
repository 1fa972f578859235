#pragma once

#include <functional>
#include <string>

#include <ricci/core/operand.hpp>

namespace ricci::sparse {

/// Writes an entry's indices, and returns the address of its value.
using EntryReader = std::function<const void*(Index entry, AxisValues& element)>;

/// A line for each entry, or for the first and the last of many. Each starts with a line break.
std::string list_entries(Index count, DType dtype, const EntryReader& read);

}  // namespace ricci::sparse
