#pragma once

#include <stdexcept>

namespace ricci {

/// A refused call. Its outputs are untouched, and `what()` names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A call refused for its dtypes, such as a complex result into a real output.
class DTypeError : public Error {
 public:
  using Error::Error;
};

/// A run stopped by its `Monitor`. The output's contents are unspecified.
class Interrupted : public Error {
 public:
  Interrupted() : Error("interrupted") {}
};

}  // namespace ricci
