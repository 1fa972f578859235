#pragma once

#include <ricci/runtime/task.hpp>

namespace ricci::test {

/// Waits for all tasks at its end, as a caller must who has lent them tensors.
class TaskScope {
 public:
  TaskScope() = default;
  TaskScope(const TaskScope&) = delete;
  TaskScope& operator=(const TaskScope&) = delete;
  ~TaskScope() {
    try {
      wait_all();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the scope is ending with another error.
    }
  }
};

}  // namespace ricci::test
