#include "plan_call.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ricci/core/refusal.hpp>

#include "dtypes.hpp"
#include "evaluate.hpp"
#include "launch.hpp"
#include "results.hpp"
#include "tasks.hpp"
#include "tracking.hpp"

namespace ricci::python {
namespace {

constexpr auto run_keywords =
    std::to_array<std::string_view>({"out", "alpha", "beta", "c", "order", "progress"});

/// One slice, or a `range` of them.
SliceRange read_slices(nb::handle value, Index count) {
  SliceRange range;
  if (PyRange_Check(value.ptr())) {
    if (read_integer("a step", value.attr("step")) != 1) {
      refuse<Error>("slices", "a range with a step of 1", value);
    }
    range = {read_integer("a start", value.attr("start")),
             read_integer("a stop", value.attr("stop"))};
  } else {
    if (PyIndex_Check(value.ptr()) == 0)
      refuse<DTypeError>("slices", "an integer or a range", value);
    range.begin = read_integer("slices", value);
    range.end = std::min(range.begin, count) + 1;
  }
  if (range.begin < 0 || range.end <= range.begin || range.end > count) {
    refuse<Error>("slices", "one or more of range(" + std::to_string(count) + ")", value);
  }
  return range;
}

/// Points `input` at a NumPy array that has its very layout, or returns false.
bool point_at(PyObject* object, Operand& input) {
  if (!PyArray_CheckExact(object)) return false;
  PyArrayObject* array = as_ndarray(object);
  const Layout& layout = input.layout;
  const std::size_t rank = layout.extents.size();
  if (static_cast<std::size_t>(PyArray_NDIM(array)) != rank || PyArray_ISBYTESWAPPED(array) ||
      find_dtype(PyArray_DESCR(array)) != layout.dtype) {
    return false;
  }
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (PyArray_DIMS(array)[axis] != layout.extents[axis] ||
        PyArray_STRIDES(array)[axis] != layout.byte_strides[axis]) {
      return false;
    }
  }
  input.data = PyArray_DATA(array);
  return true;
}

/// The usual call, on which a network of small tensors would otherwise spend much of its time
/// describing them anew. Null if the operands are not just like the planned ones.
nb::object call_as_planned(Planned& planned, Objects operands, const Settings& settings) {
  const Plan* plan = planned.dense();
  // The result of a single operand may be a view.
  if (plan == nullptr || operands.size() < 2 || planned.threads != num_threads() ||
      !planned.device.is_cpu())
    return {};
  std::vector<Operand> inputs = std::exchange(planned.spare_inputs, {});
  if (inputs.empty()) inputs = planned.inputs;
  nb::object result;
  if (std::ranges::equal(operands, inputs, point_at)) {
    plan->check_new_result();
    Output output = {.layout = plan->result_layout()};
    result = new_result(output, {});
    run_plan(*plan, output, inputs, settings);
    result = scalar_of(std::move(result));
  }
  planned.spare_inputs = std::move(inputs);
  return result;
}

nb::tuple with_kept_constants(const Planned& planned, Objects operands) {
  nb::list all;
  auto next = operands.begin();
  for (const nb::handle kept : planned.kept)
    all.append(kept.is_none() ? nb::handle(*next++) : kept);
  return nb::tuple(all);
}

nb::object evaluate_plan(const Planned& planned, Objects operands, Settings& settings) {
  if (planned.kept.empty()) return evaluate(planned.formula(), operands, settings, &planned);
  return evaluate(planned.formula(), items_of(with_kept_constants(planned, operands)), settings,
                  &planned);
}

}  // namespace

void read_run_keywords(const Planned& planned, const nb::dict& keywords, Settings& settings) {
  for (const auto [key, value] : keywords) {
    const std::string_view name = text_of(key);
    if (std::ranges::count(run_keywords, name) > 0) {
      read_setting(name, value, settings);
    } else if (name != "slices") {
      throw DTypeError("unexpected keyword argument '" + std::string(name) + "'");
    } else if (!value.is_none()) {
      const SliceRange range = read_slices(value, planned.slices());
      if (range.end - range.begin == planned.slices()) continue;
      if (planned.dense() == nullptr) refuse<Error>("slices", "0 for a sparse plan", value);
      settings.slices = range;
    }
  }
}

void check_count(const Planned& planned, std::size_t given) {
  const auto kept = static_cast<std::size_t>(
      std::ranges::count_if(items_of(planned.kept), [](PyObject* x) { return x != Py_None; }));
  const std::size_t wanted = planned.inputs.size() - kept;
  if (given == wanted) return;
  throw Error("plan: planned for " + std::to_string(wanted) + " operands" +
              (planned.has_constants() ? " besides its constants" : "") + ", but given " +
              std::to_string(given));
}

nb::object call_plan(Planned& planned, Objects operands, PyObject* keywords) {
  check_count(planned, operands.size());
  Settings settings = planned.settings;
  if (keywords != nullptr && PyDict_GET_SIZE(keywords) > 0) {
    on_behalf_of("plan",
                 [&] { read_run_keywords(planned, nb::borrow<nb::dict>(keywords), settings); });
  } else if (nb::object result = call_as_planned(planned, operands, settings)) {
    return result;
  }
  if (is_tracked(operands) || is_tracked(std::array{settings.out, settings.c})) {
    return call_tracked(planned, operands, keywords);
  }
  return evaluate_plan(planned, operands, settings);
}

nb::object submit_plan(Planned& planned, Objects operands, const nb::dict& keywords) {
  check_count(planned, operands.size());
  Settings settings = planned.settings;
  Submission submission;
  settings.submission = &submission;
  on_behalf_of("submit", [&] {
    for (const auto [key, value] : keywords) {
      const std::string_view name = text_of(key);
      if (name != "progress" && std::ranges::count(run_keywords, name) > 0) {
        read_setting(name, value, settings);
      } else if (name != "after") {
        throw DTypeError("unexpected keyword argument '" + std::string(name) + "'");
      } else if (!value.is_none()) {
        submission.after = read_tasks(name, value);
      }
    }
  });
  nb::object output = evaluate_plan(planned, operands, settings);
  if (!submission.submitted.sparse) submission.submitted.output = std::move(output);
  return object_of_task(std::move(submission.submitted));
}

}  // namespace ricci::python
