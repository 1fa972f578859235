#pragma once

#include <string>
#include <string_view>

#include <ricci/core/error.hpp>

namespace ricci {

/// Returns `check()`, and puts a call's name before the message of any refusal. So the code that
/// several verbs share need not know which of them it serves.
template <class Check>
decltype(auto) on_behalf_of(std::string_view call, Check check) {
  const auto named = [&](const Error& error) { return std::string(call) + ": " + error.what(); };
  try {
    return check();
  } catch (const Interrupted&) {
    throw;
  } catch (const DTypeError& error) {
    throw DTypeError(named(error));
  } catch (const Error& error) {
    throw Error(named(error));
  }
}

}  // namespace ricci
