#pragma once

#include "io/entry_reader.hpp"
#include "io/text_file.hpp"

namespace ricci::io {

/// How many numbers an entry has.
Index fields_of(const EntryForm& form);

/// Parses lines, of which the last has a line end too, into the lists from position `start` on.
/// Returns how many entries they held. Throws `Error` with the line that is wrong.
Index parse_entries(const Lines& lines, const EntryForm& form, const Entries& lists, Index start);

}  // namespace ricci::io
