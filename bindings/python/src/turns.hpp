#pragma once

#include "numpy_api.hpp"

namespace ricci::python {

/// Orders the Python threads that use one object: many that share it, or one alone. The GIL guards
/// this state, so a turn begins and ends with the GIL, and may release it in between.
class Turns {
 public:
  /// Waits for the turn, or throws what a signal handler raises meanwhile. Throws `Error` on a
  /// thread that has a turn already, as in a callback, unless both turns are shared.
  class Turn {
   public:
    Turn(Turns& turns, bool alone);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    void leave() noexcept;

    Turns& turns_;
    bool alone_;
    /// The turn that this thread was in when it began this one.
    const Turn* outer_;
  };

  Turn shared() { return {*this, false}; }
  Turn alone() { return {*this, true}; }

 private:
  int sharing_ = 0;
  /// Whether a thread is alone, or waits for those that share to finish.
  bool claimed_ = false;
};

}  // namespace ricci::python
