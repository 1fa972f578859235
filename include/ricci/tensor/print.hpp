#pragma once

#include <iosfwd>
#include <string>

#include <ricci/core/operand.hpp>
#include <ricci/tensor/any_tensor.hpp>
#include <ricci/tensor/tensor.hpp>
#include <ricci/tensor/view.hpp>

namespace ricci {

/// The elements in nested brackets and aligned columns, each with the fewest digits that identify
/// it. Of more than 1,000 elements only the ends of each axis are shown, and then the shape.
std::string to_string(const Operand& tensor);

std::ostream& operator<<(std::ostream& stream, const Operand& tensor);
std::ostream& operator<<(std::ostream& stream, const AnyTensor& tensor);

template <class T, Index... E>
std::ostream& operator<<(std::ostream& stream, const View<T, E...>& view) {
  return stream << static_cast<Operand>(view);
}

template <class T, Index... E>
std::ostream& operator<<(std::ostream& stream, const Tensor<T, E...>& tensor) {
  return stream << tensor.view();
}

}  // namespace ricci
