#pragma once

// What the fuzzers run. A target gives any bytes to a parser, and checks what comes back.

#include <optional>
#include <source_location>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <ricci/core/error.hpp>

#include "support/folder.hpp"

namespace ricci::fuzz {

struct Target {
  std::string_view name;
  /// Returns whether the parser took the input. Any exception is a finding, even an `Error`.
  bool (*run)(std::string_view input);
  /// Inputs that it takes, from which a fuzzer starts.
  std::vector<std::string> seeds;
};

Target pattern_target();
Target talsh_target();
Target bench_target();
Target npy_target();
Target mtx_target();
Target tns_target();
Target network_target();

std::span<const Target> targets();

/// Throws `std::logic_error`, with the place of the call, unless the condition holds.
void require(bool condition, std::source_location place = std::source_location::current());

/// A message goes to a terminal or into a Python string: it must be UTF-8 without control codes.
void check_message(std::string_view message);

/// What `read` returns, or nothing if it refuses its input properly.
template <class Read>
auto unless_refused(Read read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const Error& error) {
    check_message(error.what());
    return std::nullopt;
  }
}

/// A folder that lasts as long as the process.
const test::Folder& scratch();

}  // namespace ricci::fuzz
