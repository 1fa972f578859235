#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <ricci/core/formula.hpp>
#include <ricci/runtime/plan.hpp>
#include <ricci/runtime/sparse_plan.hpp>

#include "settings.hpp"

namespace ricci::python {

/// All that a `SparsePlan` is kept for, since each call plans for the patterns of its own operands.
/// It stands in for one that was unpickled, which has no operands to be made from.
struct SparseFigures {
  const Path& path() const { return order; }
  std::size_t workspace_bytes() const { return workspace; }
  double flops() const { return operations; }
  double bytes_moved() const { return traffic; }
  const std::string& explain() const { return table; }

  Path order;
  std::size_t workspace = 0;
  double operations = 0;
  double traffic = 0;
  std::string table;
};

/// What a Python `Plan` holds.
struct Planned {
  Formula formula() const { return {text_of(pattern), verb, sizes}; }

  /// Null if the plan has sparse operands or a sparse result.
  const Plan* dense() const { return std::get_if<Plan>(&plan); }

  const Path& path() const {
    return std::visit([](const auto& any) -> const Path& { return any.path(); }, plan);
  }

  std::span<const Cut> cuts() const {
    return dense() != nullptr ? dense()->cuts() : std::span<const Cut>();
  }

  Index slices() const { return dense() != nullptr ? dense()->slices() : 1; }

  bool has_constants() const {
    return dense() != nullptr ? !dense()->constants().empty() : !kept.empty();
  }

  nb::str pattern;
  Verb verb = Verb::einsum;
  /// Their names borrow the keys of `size_names`.
  SmallVector<AxisSize> sizes;
  nb::dict size_names;
  /// The operands of a run, without their elements.
  std::vector<Operand> inputs;
  /// A `SparsePlan` takes no constants in. This has a copy of each, and None for other operands; or
  /// it is empty.
  nb::tuple kept;
  /// The settings that every call starts from, without `optimize`: `plan` has the order.
  Settings settings;
  int threads = 0;
  /// Where `plan` runs.
  Device device = {};
  std::variant<Plan, SparsePlan, SparseFigures> plan;
  /// A copy of `inputs` that one call at a time fills with addresses. The GIL guards it.
  std::vector<Operand> spare_inputs = {};
};

/// The keywords of `einsum` that every call of the plan has, apart from `optimize`.
nb::dict keywords_of(const Planned& planned);

}  // namespace ricci::python
