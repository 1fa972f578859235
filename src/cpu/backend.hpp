#pragma once

#include <memory>

#include <ricci/core/tuning.hpp>

#include "plan/backend.hpp"

namespace ricci::cpu {

/// The back end that plans for `threads` threads. Throws `Error` if the host lacks `tuning.isa`, or
/// if the thread count is out of range.
std::unique_ptr<const Backend> make_backend(const Tuning& tuning, int threads);

}  // namespace ricci::cpu
