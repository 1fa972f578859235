#pragma once

#include <exception>
#include <stdexcept>
#include <string>

namespace ricci::talsh {

/// As in talsh.f90 and tensor_algebra.f90.
enum Status : int {
  success = 0,
  failure = -666,
  not_available = -888,
  not_initialized = 1000000,
  already_initialized = 1000001,
  invalid_args = 1000002,
  integer_overflow = 1000003,
  object_not_empty = 1000004,
  object_is_empty = 1000005,
  in_progress = 1000006,
  not_allowed = 1000007,
  not_found = 1000009,
  task_error = 1999999,
  task_empty = 2000000,
  task_scheduled = 2000001,
  task_completed = 2000005,
  not_clean = -192837465,
  device_unable = -546372819,
};

class Refusal : public std::runtime_error {
 public:
  Refusal(Status status, const std::string& reason) : std::runtime_error(reason), status_(status) {}

  Status status() const { return status_; }

 private:
  Status status_;
};

/// In a handler, the status for the exception. Its reason goes to standard error, since a status
/// cannot carry one, and many programs never look at it.
Status report(const char* procedure) noexcept;

/// Runs the body of one of the module's procedures.
template <class Work>
int status_of(const char* procedure, Work work) noexcept {
  try {
    work();
    return success;
  } catch (const std::exception&) {
    return report(procedure);
  }
}

/// An optional argument, or its default.
template <class T>
T value_or(const T* given, T absent) {
  return given != nullptr ? *given : absent;
}

}  // namespace ricci::talsh
