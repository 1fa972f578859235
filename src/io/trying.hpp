#pragma once

#include <filesystem>
#include <string_view>
#include <type_traits>

#include <fmt/format.h>

#include <ricci/core/error.hpp>
#include <ricci/core/refusal.hpp>

namespace ricci::io {

/// Calls `action`, and adds the path to its errors. That text is made only for an error, since a
/// tiled call comes here for each of its reads and writes.
template <class Action>
auto trying_to(std::string_view verb, const std::filesystem::path& path, Action action) {
  try {
    return action();
  } catch (const Error&) {
    return on_behalf_of(fmt::format("cannot {} '{}'", verb, path.native()),
                        []() -> std::invoke_result_t<Action&> { throw; });
  }
}

}  // namespace ricci::io
