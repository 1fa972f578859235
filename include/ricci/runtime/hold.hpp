#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include <ricci/core/context.hpp>
#include <ricci/core/device.hpp>
#include <ricci/core/operand.hpp>

namespace ricci {

/// What a call does with the old contents of an output.
enum class Old : std::uint8_t { overwritten, read };

/// Lets code of any kind use tensors of any residence on one device, for one scope.
///
/// It waits for the tasks that the tensors' handles take part in, brings the elements to the
/// device, and gives them as borrowed tensors with the same layouts. On a GPU they are ready for
/// work in the context's stream. Borrowed tensors that are on the device already, and sparse ones,
/// pass as they are. Only the thread that made it may use it.
class Hold {
 public:
  /// Throws the error of a task that failed to write a tensor that is read, `Error` if the device
  /// has no room, and `Interrupted` if the context's monitor ends a wait.
  Hold(Device device, std::span<const Operand> inputs, std::span<const Output> outputs = {},
       const Context& context = {}, Old old = Old::overwritten);
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  /// Without `finish`, outputs that had to be brought to the device keep their old contents.
  ~Hold();

  /// The tensors on the device, in the order given. They are valid while this object lives.
  std::span<const Operand> inputs() const { return inputs_; }
  std::span<const Output> outputs() const { return outputs_; }

  /// Says that the work is done, or is in the stream. Borrowed outputs go back to where they came
  /// from, and each handle's `Copies` apply. It waits only if something has to go back.
  void finish();

 private:
  struct State;

  /// Null if every tensor passes as it is.
  std::unique_ptr<State> state_;
  std::span<const Operand> inputs_;
  std::span<const Output> outputs_;
};

/// A `Hold` on the host of one tensor that is only read.
class OnHost {
 public:
  explicit OnHost(const Operand& operand, const Context& context = {})
      : given_(operand), hold_(Device::cpu(), {&given_, 1}, {}, context) {}

  const Operand& operand() const { return hold_.inputs()[0]; }

 private:
  Operand given_;
  Hold hold_;
};

}  // namespace ricci
