#include "turns.hpp"

#include <chrono>
#include <thread>

#include <ricci/core/error.hpp>

#include "gil.hpp"

namespace ricci::python {
namespace {

/// Threads seldom meet here, and one that polls can answer Ctrl-C.
constexpr std::chrono::microseconds poll_interval{200};

thread_local const Turns::Turn* innermost_turn = nullptr;

void wait_a_moment() {
  {
    const GilRelease release;
    std::this_thread::sleep_for(poll_interval);
  }
  if (PyErr_CheckSignals() < 0) throw nb::python_error();
}

}  // namespace

Turns::Turn::Turn(Turns& turns, bool alone) : turns_(turns), alone_(alone), outer_(innermost_turn) {
  bool inside = false;
  for (const Turn* turn = outer_; turn != nullptr; turn = turn->outer_) {
    if (&turn->turns_ != &turns) continue;
    if (alone || turn->alone_) throw Error("the object is in use by an unfinished call");
    inside = true;
  }
  while (turns.claimed_ && !inside) wait_a_moment();
  innermost_turn = this;
  if (!alone) {
    ++turns.sharing_;
    return;
  }
  turns.claimed_ = true;
  try {
    while (turns.sharing_ > 0) wait_a_moment();
  } catch (...) {
    leave();
    throw;
  }
}

Turns::Turn::~Turn() { leave(); }

void Turns::Turn::leave() noexcept {
  innermost_turn = outer_;
  if (alone_) {
    turns_.claimed_ = false;
  } else {
    --turns_.sharing_;
  }
}

}  // namespace ricci::python
