#pragma once

#include "device/driver.hpp"

namespace ricci::device {

/// Waits for a stream, for a caller that cannot report a failure or has another one to report.
inline void drain(Driver& driver, Stream stream) noexcept {
  try {
    driver.synchronize_stream(stream);
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace ricci::device
