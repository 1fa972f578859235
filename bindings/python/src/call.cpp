#include "call.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ricci/core/error.hpp>
#include <ricci/core/refusal.hpp>
#include <ricci/notation/assignment.hpp>
#include <ricci/runtime/devices.hpp>
#include <ricci/runtime/sparse_plan.hpp>
#include <ricci/verbs/erased.hpp>
#include <ricci/verbs/recipe.hpp>

#include "casts.hpp"
#include "foreign.hpp"
#include "gil.hpp"
#include "launch.hpp"
#include "results.hpp"
#include "sparse_tensor.hpp"
#include "tasks.hpp"

namespace ricci::python {
namespace {

/// With more operands, the search for an order can last long enough to release the GIL for.
constexpr std::size_t most_operands_planned_under_gil = 6;

/// As Python prints it, with the comma of `(3,)`.
std::string shape_text(std::span<const Index> extents) {
  return nb::repr(tuple_of(extents)).c_str();
}

bool any_array(Objects operands, const Settings& settings, bool (*has)(PyObject*)) {
  return std::ranges::any_of(operands, has) || (settings.out != nullptr && has(settings.out)) ||
         (settings.c != nullptr && has(settings.c));
}

bool is_assignment(const Formula& formula) {
  return formula.verb == Verb::contract && notation::read_assignment(formula.pattern).present;
}

class Call {
 public:
  Call(const Formula& formula, Objects operands, Settings& settings, const Planned* planned)
      : formula_(formula),
        operands_(operands),
        settings_(settings),
        options_(settings.options),
        planned_(planned),
        has_foreign_(any_array(operands, settings, is_foreign)),
        inputs_(operands.size()) {
    const bool moves = formula.verb == Verb::rearrange || formula.verb == Verb::repeat;
    options_.opaque = moves && are_opaque(operands, settings.out);
    on_behalf_of(name(), [&] {
      const std::size_t first = first_number(formula);
      for (std::size_t i = 0; i < operands.size(); ++i) {
        read_input(operands[i], {.noun = "operand", .number = first + i}, inputs_[i]);
      }
      if (settings.c != nullptr) read_input(settings.c, {.noun = "c"}, options_.c.emplace());
      if (settings.out != nullptr) read_output(settings.out, output_, options_.opaque);
    });
    if ((has_foreign_ || !sparse_.empty()) && !is_plain()) {
      options_.device = device_for(inputs_, options_, output_.residence);
    }
  }

  nb::object result() {
    const bool has_out = settings_.out != nullptr;
    const bool swaps = !options_.opaque && any_array(operands_, settings_, is_byte_swapped);
    if (planned_ != nullptr) check_planned_shapes();
    if (is_assignment(formula_) && !swaps) {
      erased::apply_assignment(formula_.pattern, inputs_, options_);
    }
    if (contracts()) {
      const Layout* output = has_out ? &output_.layout : nullptr;
      on_behalf_of(name(), [&] { check_casts(inputs_, output, settings_); });
      if (settings_.most_elements) limit_elements(inputs_, output, settings_);
    }
    if (is_sparse_call()) return swaps ? through_native_copies() : through_sparse_plan();
    if (nb::object view = try_view()) return view;
    if (settings_.copy == Copy::never) refuse_copy();
    if (swaps) return through_native_copies();
    if (!has_out) return into_new_array();
    run(plan_for_out(), settings_.out);
    return written_output(settings_.out);
  }

 private:
  std::string_view name() const { return name_of(formula_.verb); }
  bool contracts() const { return is_contraction(formula_); }
  bool is_sparse_call() const { return !sparse_.empty() || options_.format > Format::dense; }
  const Plan* dense_plan() const { return planned_ != nullptr ? planned_->dense() : nullptr; }

  bool is_plain() const {
    const auto plain = [](const Operand& input) { return input.residence.is_plain(); };
    return std::ranges::all_of(inputs_, plain) && output_.residence.is_plain() &&
           (!options_.c || plain(*options_.c));
  }

  Launch launch(PyObject* result) { return {operands_, settings_, inputs_, sparse_, result}; }

  void run(const Plan& plan, PyObject* result) {
    if (options_.device || settings_.submission != nullptr) {
      launch(result).run(plan, output_);
    } else {
      run_plan(plan, output_, inputs_, settings_);
    }
  }

  void read_input(PyObject* object, Role role, Operand& operand) {
    if (is_array(object)) {
      read_operand(object, role, operand, options_.opaque);
    } else {
      sparse_.reserve(operands_.size() + 1);
      operand = sparse_.emplace_back(as_sparse(object));
    }
  }

  std::span<const Index> operand_shape() const {
    const AxisValues& extents = inputs_[0].layout.extents;
    return {extents.data(), extents.size() - (options_.opaque ? 1 : 0)};
  }

  void check_planned_shapes() const {
    const std::span<const Operand> planned = planned_->inputs;
    for (std::size_t i = 0; i < planned.size(); ++i) {
      if (inputs_[i].layout.extents == planned[i].layout.extents) continue;
      throw Error("plan: operand " + std::to_string(i + 1) + " has shape " +
                  shape_text(inputs_[i].layout.extents) + ", but was planned with shape " +
                  shape_text(planned[i].layout.extents));
    }
  }

  Order order() const {
    const auto is_column_major = [](const Operand& input) {
      return is_contiguous(input.layout, Order::column_major);
    };
    const bool column_major = settings_.order == OrderRequest::column_major ||
                              (settings_.order == OrderRequest::as_operands &&
                               std::ranges::all_of(inputs_, is_column_major));
    return column_major ? Order::column_major : Order::row_major;
  }

  bool is_bare_product() const {
    return settings_.out == nullptr && !options_.c && options_.alpha.is_one() &&
           options_.beta.is_zero();
  }

  /// Null unless the result can and may be a view of the only operand.
  nb::object try_view() {
    if (settings_.copy == Copy::always || inputs_.size() != 1 || !is_bare_product() ||
        !has_views(operands_[0]) || settings_.slices || settings_.submission != nullptr ||
        (dense_plan() != nullptr && planned_->has_constants())) {
      return {};
    }
    const std::size_t limit = std::exchange(options_.memory_limit, unlimited);
    const Plan& plan = fresh_.emplace(formula_, inputs_, nullptr, options_);
    options_.memory_limit = limit;
    const Layout* layout = plan.view_layout();
    if (layout == nullptr || (settings_.copy == Copy::if_needed && expects_copy(plan)) ||
        (settings_.order != OrderRequest::free && !is_contiguous(*layout, order()))) {
      if (limit != unlimited) fresh_.reset();
      return {};
    }
    nb::object view =
        make_view(operands_[0], *layout, {.opaque = options_.opaque, .read_only = plan.repeats()});
    const bool may_be_scalar = settings_.copy != Copy::never && !is_foreign(operands_[0]);
    if (may_be_scalar && is_scalar(view)) return scalar_of(std::move(view));
    return view;
  }

  /// A pattern that reduces or repeats gives a new array even where those axes have extent 1, so
  /// that a caller who writes to the result does not spoil the operand for some shapes only.
  bool expects_copy(const Plan& plan) const {
    if (contracts() || formula_.verb == Verb::rearrange) return false;
    if (plan.repeats()) return true;
    const erased::Recipe recipe = erased::recipe(formula_, operand_shape());
    return recipe.adds || !recipe.reducers.empty();
  }

  [[noreturn]] void refuse_copy() const {
    const std::string start = std::string(name()) + ": copy=False, but ";
    if (inputs_[0].residence.storage != nullptr) throw Error(start + "an AnyTensor has no views");
    if (!has_views(operands_[0]))
      throw Error(start + "the operand's library takes no read-only view");
    const std::span<const Index> shape = operand_shape();
    throw Error(start + "'" + std::string(formula_.pattern) + "' is no view of shape " +
                shape_text(shape) + " with strides of " +
                shape_text({inputs_[0].layout.byte_strides.data(), shape.size()}) + " bytes");
  }

  nb::object through_native_copies() {
    if (settings_.casting == Casting::no) {
      throw DTypeError(std::string(name()) +
                       ": a byte-swapped array needs a cast, which casting='no' forbids");
    }
    if (settings_.submission != nullptr && settings_.out != nullptr &&
        is_byte_swapped(settings_.out)) {
      throw DTypeError("submit: out must be in native byte order");
    }
    // The copy of an `out` that overlaps itself would no longer be refused.
    if (settings_.out != nullptr && is_sparse_call()) sparse_plan(&output_.layout);
    if (settings_.out != nullptr && !is_sparse_call()) plan_for_out();
    const auto native = [](PyObject* array) {
      return array != nullptr && is_byte_swapped(array) ? unswapped_copy(array) : nb::borrow(array);
    };
    nb::list copies;
    for (PyObject* operand : operands_) copies.append(native(operand));
    const nb::tuple operands(copies);
    const nb::object out = native(settings_.out);
    const nb::object c = native(settings_.c);
    Settings settings = settings_;
    settings.out = out.ptr();
    settings.c = c.ptr();
    settings.order =
        order() == Order::row_major ? OrderRequest::row_major : OrderRequest::column_major;
    nb::object result = Call(formula_, items_of(operands), settings, planned_).result();
    if (out.ptr() == settings_.out) return result;
    if (PyArray_CopyInto(as_ndarray(settings_.out), as_ndarray(out.ptr())) < 0) {
      throw nb::python_error();
    }
    return nb::borrow(settings_.out);
  }

  nb::object into_new_array() {
    const bool as_planned = is_as_planned();
    if (!as_planned && !fresh_) fresh_.emplace(plan_for_new_array());
    const Plan& row_major = as_planned ? *dense_plan() : *fresh_;
    row_major.check_new_result();
    nb::object result = new_array(row_major.result_layout());
    if (order() == Order::row_major) {
      run(row_major, result.ptr());
    } else {
      run(plan_for_out(), result.ptr());
    }
    return finish(std::move(result));
  }

  nb::object through_sparse_plan() {
    if (dense_plan() != nullptr && (planned_->has_constants() || settings_.slices)) {
      throw Error("plan: it was made for dense operands, and has constants or is run in slices");
    }
    const bool has_out = settings_.out != nullptr;
    SparsePlan plan = sparse_plan(has_out ? &output_.layout : nullptr);
    nb::object result = nb::borrow(settings_.out);
    if (!has_out) {
      plan.check_new_result();
      if (plan.format() != Format::dense) return launch(nullptr).run(plan);
      result = new_array(plan.result_layout());
      if (order() == Order::column_major) plan = sparse_plan(&output_.layout);
    }
    launch(result.ptr()).run(plan, output_);
    return has_out ? written_output(settings_.out) : finish(std::move(result));
  }

  /// Makes the result in the order that was asked for, and describes it in `output_`.
  nb::object new_array(const Layout& row_major) {
    output_.layout = row_major;
    const Order result_order = order();
    if (result_order == Order::column_major) make_column_major();
    ResultKind kind = {.order = result_order, .opaque = options_.opaque ? operands_[0] : nullptr};
    if (has_foreign_) {
      kind.model = model_ = model_of(std::array{model_of(operands_), settings_.c});
      kind.home = result_device(inputs_, options_);
    }
    return new_result(output_, kind);
  }

  /// Gives a new array the form that the caller gets, or leaves that to the end of the task.
  nb::object finish(nb::object array) const {
    if (settings_.submission != nullptr) {
      nb::object& finisher = settings_.submission->submitted.finisher;
      finisher = finisher_for(model_);
      if (model_ == nullptr && is_scalar(array)) finisher = nb::cpp_function(scalar_of);
      return array;
    }
    if (model_ != nullptr) return finished(std::move(array), model_);
    if (is_scalar(array)) return scalar_of(std::move(array));
    return array;
  }

  void make_column_major() {
    Layout& layout = output_.layout;
    std::ranges::reverse(layout.extents);
    layout = contiguous_layout(layout.dtype, layout.extents);
    std::ranges::reverse(layout.extents);
    std::ranges::reverse(layout.byte_strides);
  }

  bool is_as_planned() const {
    const auto same = [](const Operand& input, const Operand& planned) {
      return !input.conjugate && input.layout.dtype == planned.layout.dtype &&
             input.layout.byte_strides == planned.layout.byte_strides;
    };
    return dense_plan() != nullptr && is_bare_product() && planned_->threads == num_threads() &&
           planned_->device == options_.device.value_or(Device::cpu()) &&
           std::ranges::equal(inputs_, planned_->inputs, same);
  }

  template <class Planner>
  auto plan_with(const Planner& planner) {
    if (planned_ != nullptr && inputs_.size() > 2) options_.optimize.path = planned_->path();
    if (inputs_.size() <= most_operands_planned_under_gil) return planner();
    auto plan = run_work(unknown_work, [&](const Context& context) {
      options_.context.monitor = context.monitor;
      return planner().with_context({});
    });
    options_.context.monitor = nullptr;
    return plan;
  }

  Plan plan_for_new_array() {
    return plan_with([&] {
      return dense_plan() != nullptr ? dense_plan()->adapted(inputs_, nullptr, options_)
                                     : plan_for_call(formula_, inputs_, options_);
    });
  }

  Plan plan_for_out() {
    return plan_with([&] {
      return dense_plan() != nullptr ? dense_plan()->adapted(inputs_, &output_, options_)
                                     : plan_for_output(formula_, inputs_, output_, options_);
    });
  }

  SparsePlan sparse_plan(const Layout* output) {
    return plan_with([&] { return SparsePlan(formula_, inputs_, output, options_); });
  }

  /// Whether a NumPy result is given as a scalar. As in einops, elements that were only moved stay
  /// an array.
  bool is_scalar(nb::handle array) const {
    if (PyArray_NDIM(as_ndarray(array.ptr())) > 0) return false;
    const bool reshapes = !contracts() && formula_.verb != Verb::map;
    return !reshapes || std::ranges::count(operand_shape(), 1) != std::ssize(operand_shape()) ||
           !erased::recipe(formula_, operand_shape()).reducers.empty();
  }

  const Formula& formula_;
  Objects operands_;
  Settings& settings_;
  Options& options_;
  const Planned* planned_;
  bool has_foreign_;
  SmallVector<Operand, 4> inputs_;
  /// Copies of the sparse inputs, which no other thread can write to while the GIL is released.
  std::vector<SparseTensor> sparse_;
  Output output_;
  /// Of a new result, as `model_of` gives it.
  PyObject* model_ = nullptr;
  /// The plan for a new row-major result, once it has been looked up.
  std::optional<Plan> fresh_;
};

}  // namespace

std::size_t first_number(const Formula& formula) { return is_assignment(formula) ? 2 : 1; }

nb::object run_call(const Formula& formula, Objects operands, Settings& settings,
                    const Planned* planned) {
  return Call(formula, operands, settings, planned).result();
}

}  // namespace ricci::python
