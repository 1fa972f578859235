#include "tasks.hpp"

#include <array>
#include <cmath>
#include <cstddef>
#include <string_view>
#include <utility>

#include <ricci/core/refusal.hpp>
#include <ricci/runtime/devices.hpp>

#include "gil.hpp"
#include "keepsake.hpp"
#include "settings.hpp"
#include "sparse_tensor.hpp"
#include "verbs.hpp"

namespace ricci::python {
namespace {

constexpr const char* task_doc =
    R"(Work that runs while its caller goes on; `Plan.submit` makes one.

It keeps its arrays alive, and goes on if this object is dropped. A task that writes an array comes
after the earlier ones that touch it, and one that reads it after those that write it.
)";

constexpr auto status_names = std::to_array<std::string_view>(
    {"scheduled", "started", "input_ready", "output_ready", "completed", "failed"});

bool has_submitted = false;

/// Returns `wait(monitor)`, and then lets go of the arrays that the tasks have kept.
template <class Wait>
auto wait_and_release(const Wait& wait) {
  struct Release {
    ~Release() { release_keepsakes(); }
  };
  const Release release;
  return run_work(unknown_work, [&](const Context& context) { return wait(context.monitor); });
}

bool wait_for_task(const Submitted& self, nb::handle timeout) {
  const double seconds = timeout.is_none() ? INFINITY : read_real("timeout", timeout);
  if (std::isnan(seconds) || seconds < 0) refuse<Error>("timeout", "at least 0", timeout);
  return wait_and_release([&](Monitor* monitor) {
    if (std::isfinite(seconds)) return self.task.wait_for(seconds, monitor);
    self.task.wait(monitor);
    return true;
  });
}

nb::object result_of_task(Submitted& self, nb::handle timeout) {
  if (!wait_for_task(self, timeout)) {
    PyErr_Format(PyExc_TimeoutError, "the task is not over after %S seconds", timeout.ptr());
    throw nb::python_error();
  }
  if (!self.output) self.output = object_of(*self.sparse);
  // The finisher may let another thread in, so it works on copies.
  const nb::object output = self.output;
  if (const nb::object finisher = self.finisher) {
    nb::object result = finisher(output);
    if (std::exchange(self.finisher, {})) self.output = std::move(result);
  }
  return self.output;
}

nb::object output_of_task(const Submitted& self) {
  return self.output && !self.finisher ? self.output : nb::none();
}

nb::object times_of_task(const Submitted& self) {
  const TaskTimes times = self.task.times();
  return nb::module_::import_("ricci._devices")
      .attr("TaskTimes")(times.queued, times.total, times.compute, times.matmul, times.transfer_in,
                         times.transfer_out);
}

nb::str status_of_task(const Submitted& self) {
  return str_of(status_names[static_cast<std::size_t>(self.task.status())]);
}

void wait_for_all(nb::handle given) {
  if (given.is_none()) {
    wait_and_release([](Monitor* monitor) { wait_all(monitor); });
    return;
  }
  const std::vector<Task> tasks =
      on_behalf_of("wait_all", [&] { return read_tasks("tasks", given); });
  wait_and_release([&](Monitor* monitor) { wait_all(tasks, monitor); });
}

/// No task may still use an array when the interpreter frees it.
void end_tasks() {
  if (has_submitted) {
    const GilRelease release;
    cancel_all();
    try {
      wait_all();
    } catch (...) {  // NOLINT(bugprone-empty-catch): nobody has asked for these tasks' results.
    }
  }
  close_keepsakes();
}

}  // namespace

void note_submission() { has_submitted = true; }

nb::object object_of_task(Submitted submitted) { return nb::cast(std::move(submitted)); }

std::vector<Task> read_tasks(std::string_view keyword, nb::handle tasks) {
  std::vector<Task> found;
  const auto add = [&](nb::handle task) {
    if (!nb::isinstance<Submitted>(task) || !nb::inst_ready(task)) {
      refuse<DTypeError>(keyword, "a Task or an iterable of them", tasks);
    }
    found.push_back(nb::inst_ptr<Submitted>(task)->task);
  };
  if (nb::isinstance<nb::iterable>(tasks)) {
    for (const nb::handle task : tasks) add(task);
  } else {
    add(tasks);
  }
  return found;
}

void bind_tasks(nb::module_& module) {
  using nb::arg;
  nb::class_<Submitted>(module, "Task", task_doc, nb::is_final())
      .def(
          "poll", [](const Submitted& self) { return self.task.poll(); },
          "Whether it has completed or failed. This never waits, and raises no error of the task.")
      .def("wait", wait_for_task, arg("timeout") = nb::none(),
           "Wait until it is over and raise its error, or give False after `timeout` seconds. "
           "Ctrl-C ends the wait, and the task goes on.")
      .def("result", result_of_task, arg("timeout") = nb::none(),
           "Wait, and give what the call would have given. Raises TimeoutError after `timeout`.")
      .def(
          "cancel", [](const Submitted& self) { self.task.cancel(); },
          "Ask it to fail as soon as it can. It may still complete.")
      .def_prop_ro("out", output_of_task,
                   "The array that it writes, without waiting, for later tasks to take. None for a "
                   "new result that is sparse, a scalar, or of a library known only by DLPack.")
      .def_prop_ro(
          "status", status_of_task,
          "'scheduled', 'started', 'input_ready', 'output_ready', 'completed' or 'failed'.")
      .def_prop_ro(
          "progress", [](const Submitted& self) { return self.task.progress(); },
          "An estimate that grows from 0 to 1.")
      .def_prop_ro(
          "device", [](const Submitted& self) { return str_of(name_of(self.task.device())); },
          "Where it runs: 'cpu' or 'cuda:N'.")
      .def_prop_ro("times", times_of_task, "Its `TaskTimes`, which are 0 until it is over.")
      .def("__repr__", [](const Submitted& self) {
        return nb::str("<ricci.Task on {}: {}>")
            .format(str_of(name_of(self.task.device())), status_of_task(self));
      });
  module.def("wait_all", wait_for_all, arg("tasks") = nb::none());
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(end_tasks));
}

}  // namespace ricci::python
