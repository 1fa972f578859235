#include "evaluate.hpp"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <ricci/core/error.hpp>

#include "arrays.hpp"
#include "casts.hpp"
#include "gil.hpp"
#include "results.hpp"

namespace ricci::python {
namespace {

/// With more operands, the search for an order can last long enough to release the GIL for.
constexpr std::size_t most_operands_planned_under_gil = 6;

std::string shape_text(const AxisValues& extents) {
  nb::list shape;
  for (const Index extent : extents) shape.append(extent);
  return nb::repr(nb::tuple(shape)).c_str();
}

bool any_array(Objects operands, const Settings& settings, bool (*has)(PyObject*)) {
  return std::ranges::any_of(operands, has) || (settings.out != nullptr && has(settings.out)) ||
         (settings.c != nullptr && has(settings.c));
}

/// One call whose operands, `out` and `c` are all arrays.
class Call {
 public:
  Call(std::string_view pattern, Objects operands, Settings& settings, const Planned* planned)
      : pattern_(pattern),
        operands_(operands),
        settings_(settings),
        options_(settings.options),
        planned_(planned),
        inputs_(operands.size()) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      read_operand(operands[i], {.noun = "operand", .number = i + 1}, inputs_[i]);
    }
    if (settings.c != nullptr) read_operand(settings.c, {.noun = "c"}, options_.c.emplace());
    if (settings.out != nullptr) read_output(settings.out, output_);
  }

  nb::object result() {
    const bool has_out = settings_.out != nullptr;
    if (planned_ != nullptr) check_planned_shapes();
    check_casts(inputs_, has_out ? &output_.layout : nullptr, settings_);
    if (nb::object view = try_view()) return view;
    if (any_array(operands_, settings_, is_byte_swapped)) return through_native_copies();
    if (!has_out) return into_new_array();
    run_plan(plan_for_out(), output_, inputs_);
    return nb::borrow(settings_.out);
  }

 private:
  void check_planned_shapes() const {
    const std::span<const Layout> layouts = planned_->layouts;
    if (inputs_.size() != layouts.size()) {
      throw Error("plan: planned for " + std::to_string(layouts.size()) + " operands, but given " +
                  std::to_string(inputs_.size()));
    }
    for (std::size_t i = 0; i < layouts.size(); ++i) {
      if (inputs_[i].layout.extents == layouts[i].extents) continue;
      throw Error("plan: operand " + std::to_string(i + 1) + " has shape " +
                  shape_text(inputs_[i].layout.extents) + ", but was planned with shape " +
                  shape_text(layouts[i].extents));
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

  /// Null unless the result can be a view of the only operand.
  nb::object try_view() const {
    if (inputs_.size() != 1 || !is_bare_product() || !has_views(operands_[0])) return {};
    Options options = options_;
    options.memory_limit = unlimited;
    const Plan plan(pattern_, inputs_, nullptr, options);
    const Layout* layout = plan.view_layout();
    if (layout == nullptr) return {};
    if (settings_.order != OrderRequest::free && !is_contiguous(*layout, order())) return {};
    return scalar_if_rank_0(make_view(operands_[0], *layout));
  }

  nb::object through_native_copies() {
    if (settings_.casting == Casting::no) {
      throw DTypeError("einsum: a byte-swapped array needs a cast, which casting='no' forbids");
    }
    // The copy of an `out` that overlaps itself would no longer be refused.
    if (settings_.out != nullptr) plan_for_out();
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
    nb::object result = Call(pattern_, items_of(operands), settings, planned_).result();
    if (out.ptr() == settings_.out) return result;
    if (PyArray_CopyInto(as_ndarray(settings_.out), as_ndarray(out.ptr())) < 0) {
      throw nb::python_error();
    }
    return nb::borrow(settings_.out);
  }

  nb::object into_new_array() {
    std::optional<Plan> fresh;
    const Plan& row_major = is_as_planned() ? planned_->plan : fresh.emplace(plan_for_new_array());
    row_major.check_new_result();
    output_.layout = row_major.result_layout();
    const Order result_order = order();
    if (result_order == Order::column_major) make_column_major();

    nb::object result = any_array(operands_, settings_, is_foreign)
                            ? new_dlpack(output_)
                            : new_ndarray(output_, result_order);
    if (result_order == Order::row_major) {
      run_plan(row_major, output_, inputs_);
    } else {
      run_plan(plan_for_out(), output_, inputs_);
    }
    return scalar_if_rank_0(std::move(result));
  }

  /// From here on the result counts as a given output, so its bytes come off the limit.
  void make_column_major() {
    Layout& layout = output_.layout;
    std::ranges::reverse(layout.extents);
    layout = contiguous_layout(layout.dtype, layout.extents);
    std::ranges::reverse(layout.extents);
    std::ranges::reverse(layout.byte_strides);
    if (options_.memory_limit == unlimited) return;
    const auto bytes = static_cast<std::size_t>(contiguous_bytes(layout.dtype, layout.extents));
    options_.memory_limit -= std::min(bytes, options_.memory_limit);
  }

  bool is_as_planned() const {
    const auto same = [](const Operand& input, const Layout& layout) {
      return !input.conjugate && input.layout.dtype == layout.dtype &&
             input.layout.byte_strides == layout.byte_strides;
    };
    return planned_ != nullptr && is_bare_product() && planned_->threads == num_threads() &&
           std::ranges::equal(inputs_, planned_->layouts, same);
  }

  template <class Planner>
  Plan plan_with(Planner planner) {
    if (planned_ != nullptr && inputs_.size() > 2) options_.optimize = planned_->plan.path();
    if (inputs_.size() <= most_operands_planned_under_gil) return planner();
    const GilRelease release;
    return planner();
  }

  Plan plan_for_new_array() {
    return plan_with([&] { return Plan(pattern_, inputs_, nullptr, options_); });
  }

  Plan plan_for_out() {
    return plan_with([&] { return plan_for_output(pattern_, inputs_, output_, options_); });
  }

  static nb::object scalar_if_rank_0(nb::object array) {
    if (is_foreign(array.ptr()) || PyArray_NDIM(as_ndarray(array.ptr())) > 0) return array;
    return checked(PyArray_Return(as_ndarray(array.release().ptr())));
  }

  std::string_view pattern_;
  Objects operands_;
  Settings& settings_;
  Options& options_;
  const Planned* planned_;
  SmallVector<Operand, 4> inputs_;
  Output output_;
};

nb::handle or_none(PyObject* object) { return object == nullptr ? Py_None : object; }

PyObject* or_null(nb::handle object) { return object.is_none() ? nullptr : object.ptr(); }

}  // namespace

nb::object evaluate(std::string_view pattern, Objects operands, Settings& settings,
                    const Planned* planned) {
  if (!any_array(operands, settings, [](PyObject* object) { return !is_array(object); })) {
    return Call(pattern, operands, settings, planned).result();
  }
  nb::list given;
  for (PyObject* operand : operands) given.append(nb::handle(operand));
  const nb::object adopted =
      nb::module_::import_("ricci._hosts")
          .attr("Adopted")(given, or_none(settings.out), or_none(settings.c));
  const auto arrays = nb::borrow<nb::tuple>(adopted.attr("operands"));
  settings.out = or_null(adopted.attr("out"));
  settings.c = or_null(adopted.attr("c"));
  return adopted.attr("hand_back")(Call(pattern, items_of(arrays), settings, planned).result());
}

}  // namespace ricci::python
