#pragma once

#include <filesystem>
#include <string_view>

#include <fmt/format.h>

#include <ricci/core/error.hpp>

namespace ricci::io {

/// Calls `action`, and adds the path to its errors.
template <class Action>
auto trying_to(std::string_view verb, const std::filesystem::path& path, Action action) {
  const auto message = [&](const Error& error) {
    return fmt::format("cannot {} '{}': {}", verb, path.native(), error.what());
  };
  try {
    return action();
  } catch (const Interrupted&) {
    throw;
  } catch (const DTypeError& error) {
    throw DTypeError(message(error));
  } catch (const Error& error) {
    throw Error(message(error));
  }
}

}  // namespace ricci::io
