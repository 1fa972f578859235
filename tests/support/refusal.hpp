#pragma once

#include <gmock/gmock.h>

#include <string>
#include <string_view>

#include <ricci/core/error.hpp>

namespace ricci::test {

inline constexpr std::string_view not_refused = "no error";

/// The message of the `Refusal` that `call` throws, or `not_refused`.
template <class Refusal = Error, class Call>
std::string refusal_of(const Call& call) {
  try {
    call();
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
  return std::string(not_refused);
}

/// Matches a callable that throws a `Refusal` with `reason` in its message.
template <class Refusal = Error>
auto refuses(const std::string& reason) {
  return testing::ThrowsMessage<Refusal>(testing::HasSubstr(reason));
}

}  // namespace ricci::test
