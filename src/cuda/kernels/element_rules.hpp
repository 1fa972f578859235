#pragma once

// What a step does to its elements, as data for the general kernels.

#include <ricci/core/operand.hpp>
#include <ricci/core/operator_kinds.hpp>

#include "cuda/kernels/launch.hpp"
#include "cuda/kernels/walk.hpp"

namespace ricci::cuda {

/// The way between a tensor's elements and the lane.
struct Port {
  /// The first two are inlined, and the third takes calls.
  enum class Form : std::uint8_t { native, half, general };

  friend bool operator==(const Port&, const Port&) = default;

  DType dtype = DType::float64;
  /// The dtype that narrows the values on their way, or else `dtype`.
  DType via = DType::float64;
  Unary unary = Unary::identity;
  bool conjugate = false;
  Form form = Form::native;
  std::uint8_t bytes = 8;
};

/// The first four are those of `Join`. The last sums squares under a root without overflowing.
enum class Fold : std::uint8_t { add, multiply, min, max, hypot };

struct Rules {
  bool need_calls() const {
    for (const Port& port : ports) {
      if (port.form == Port::Form::general || port.unary != Unary::identity) return true;
    }
    return kind_of(lane) < Kind::real || fold == Fold::hypot;
  }

  /// The dtype of the arithmetic.
  DType lane = DType::float64;
  /// For integers, the bits of a lane that it lacks.
  std::uint8_t spare_bits = 0;
  std::uint8_t inputs = 1;
  /// Among the inputs, and among the terms.
  Fold join = Fold::multiply;
  Fold fold = Fold::add;
  bool is_mean = false;
  Port ports[role_count] = {};
  /// What a mean is divided by.
  double terms = 1;
  /// A fold's value before its first term.
  Bits start = {};
};

}  // namespace ricci::cuda
