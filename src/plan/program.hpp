#pragma once

#include <memory>
#include <span>
#include <vector>

#include "plan/backend.hpp"
#include "plan/schedule.hpp"

namespace ricci {

/// What one run of a program works on, all of it checked.
struct RunData {
  std::span<const Operand> inputs;
  void* output;
  /// C, which is the output if the call has no other.
  const void* addend;
  const Scalar& alpha;
  const Scalar& beta;
  /// One for each operand of a map.
  const Scalar* scales;
  /// `Program::workspace_bytes()` bytes, at any alignment.
  std::byte* workspace;
};

/// A schedule that a back end has prepared. Its workspace is an arena of buffers, then the scratch
/// that all steps share.
class Program {
 public:
  /// Asks each step to do with `scratch_limit` bytes of scratch.
  Program(Schedule schedule, const Arena& arena, const Backend& backend, std::size_t scratch_limit);

  /// Allocates nothing. Throws `Interrupted` if the context's monitor says so.
  void run(const RunData& data, const Context& context) const;

  std::size_t arena_bytes() const { return arena_bytes_; }
  std::size_t scratch_bytes() const { return scratch_bytes_; }
  /// Both, and room to reach a cache line.
  std::size_t workspace_bytes() const {
    const std::size_t bytes = arena_bytes_ + scratch_bytes_;
    return bytes == 0 ? 0 : bytes + Allocator::alignment;
  }
  double flops() const;
  double bytes_moved() const;
  const std::vector<Stage>& stages() const { return stages_; }
  const PreparedStep& first_step(const Stage& stage) const {
    return *instructions_[stage.first_task].step;
  }
  /// The heap memory that this object holds.
  std::size_t footprint() const;

 private:
  struct Instruction {
    const PreparedStep* step;
    /// The offsets of buffers count from the start of the arena.
    Arguments arguments;
    /// Its part of the whole run's time.
    double share;
  };

  std::vector<std::unique_ptr<const PreparedStep>> steps_;
  std::vector<Instruction> instructions_;
  std::vector<Stage> stages_;
  std::size_t arena_bytes_;
  std::size_t scratch_bytes_ = 0;
};

}  // namespace ricci
