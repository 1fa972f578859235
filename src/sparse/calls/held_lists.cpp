#include "sparse/calls/held_lists.hpp"

#include <algorithm>

#include "sparse/checks.hpp"
#include "sparse/lists.hpp"

namespace ricci::sparse {

HeldLists::HeldLists(Device device, std::span<const ArrayView> lists, const Context& context)
    : lists_(lists) {
  hold(device, context);
}

HeldLists::HeldLists(Device device, std::span<const ArrayView> coordinates, const ArrayView& values,
                     const Context& context)
    : lists_(coordinates) {
  lists_.push_back(values);
  hold(device, context);
}

void HeldLists::hold(Device device, const Context& context) {
  const auto is_plain = [](const ArrayView& list) { return list.residence.is_plain(); };
  if (device.is_cpu() && std::ranges::all_of(lists_, is_plain)) return;
  operands_.reserve(lists_.size());
  for (const ArrayView& list : lists_) {
    check_list(list, "indices or values");
    operands_.push_back(operand_of(list));
  }
  const Hold& held = hold_.emplace(device, operands_, std::span<const Output>(), context);
  std::ranges::copy(held.inputs(), lists_.begin());
}

}  // namespace ricci::sparse
