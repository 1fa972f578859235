#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "plan/arena.hpp"
#include "plan/problem.hpp"

namespace ricci {

/// An address, relative to something that a run is given.
struct Place {
  enum class Base : std::uint8_t { none, input, addend, output, buffer };

  Base base = Base::none;
  /// Which input, or which buffer.
  int index = 0;
  Index offset = 0;
};

enum class Beta : std::uint8_t { zero, one, callers };

/// What `StepData` will hold, in terms of what a run is given.
struct Arguments {
  SmallVector<Place, 2> inputs;
  Place output;
  Place addend;
  /// Whether alpha is the caller's rather than 1.
  bool scaled = false;
  Beta beta = Beta::zero;
};

/// One row of `explain()`: a step, which may run in pieces.
struct Stage {
  enum class Role : std::uint8_t { compute, fill, copy };

  struct Source {
    /// Whether `index` counts stages rather than operands.
    bool is_stage = false;
    int index = 0;
    Labels labels;
  };

  Role role = Role::compute;
  SmallVector<Source, 2> sources;
  Labels result;
  std::size_t first_task = 0;
  int pieces = 0;
  double flops = 0;
  double bytes = 0;
};

struct Task {
  Step step;
  Arguments arguments;
};

/// Steps in the order in which they run, before a back end has prepared them.
struct Schedule {
  std::vector<Task> tasks;
  std::vector<Stage> stages;
  /// Their lifetimes count tasks.
  std::vector<Buffer> buffers;

  Place add_buffer(std::size_t bytes);
  /// Returns its index.
  int add_stage(Stage stage);
  /// Throws `Error` if the step has too many terms to count.
  void add_task(int stage, Task task);
};

}  // namespace ricci
