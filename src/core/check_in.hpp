#pragma once

#include <ricci/core/error.hpp>

#include "core/progress.hpp"

namespace ricci {

/// For work that cannot say how far it is. Throws `Interrupted` if the monitor wants it to stop.
inline void check_in(Progress& progress) {
  progress.report(0);
  if (progress.cancelled()) throw Interrupted();
}

}  // namespace ricci
