#include <cstddef>
#include <exception>
#include <functional>
#include <new>
#include <string>
#include <string_view>
#include <vector>

#include <ricci/cluster/calls.hpp>
#include <ricci/core/refusal.hpp>

#include "arrays.hpp"
#include "casts.hpp"
#include "gil.hpp"
#include "mpi4py.hpp"
#include "planned.hpp"
#include "results.hpp"
#include "verbs.hpp"

namespace ricci::python {
namespace {

/// A Python exception as one that can reach other ranks.
[[noreturn]] void throw_portable(const nb::python_error& error) {
  if (error.matches(PyExc_MemoryError)) throw std::bad_alloc();
  if (error.matches(PyExc_KeyboardInterrupt)) throw Interrupted();
  const std::string text =
      nb::str("{}: {}").format(error.type().attr("__name__"), error.value()).c_str();
  if (error.matches(PyExc_TypeError)) throw DTypeError(text);
  throw Error(text);
}

/// One call on one rank. Whatever may fail here is done where the other ranks learn of it.
class CollectiveCall {
 public:
  explicit CollectiveCall(nb::handle communicator) : ranks_(communicator) {}

  /// `arguments()` gives a tuple that starts with the operands and the keywords. `read` takes the
  /// tuple, and `run` a context.
  template <class Read, class Run>
  nb::object result(std::string_view name, nb::handle arguments, Read read, Run run) {
    nb::object finished_result;
    try {
      together([&] {
        arguments_ = nb::tuple(arguments());
        on_behalf_of(name, [&] {
          read(arguments_);
          read_arrays_and_keywords();
        });
      });
      const std::exception_ptr late_failure = run_watched(run);
      together([&] {
        if (late_failure) std::rethrow_exception(late_failure);
        finished_result = finish();
      });
    } catch (...) {
      if (raised_) std::rethrow_exception(raised_);
      throw;
    }
    ranks_.close();
    return finished_result;
  }

  cluster::Communicator& ranks() { return ranks_; }

  Settings settings;
  std::vector<Operand> inputs;
  cluster::Destination destination;

 private:
  void together(const std::function<void()>& work) {
    const GilRelease release;
    cluster::together(ranks_, [&] { with_gil(work); });
  }

  /// Returns what `progress` raised on hearing of the end, which no other rank knows of yet.
  std::exception_ptr run_watched(const std::function<void(const Context&)>& run) const {
    bool has_ended = false;
    const auto run_to_end = [&](const Context& context) {
      run(context);
      has_ended = true;
    };
    try {
      run_work(unknown_work, run_to_end, settings.progress);
    } catch (...) {
      if (!has_ended) throw;
      return std::current_exception();
    }
    return nullptr;
  }

  nb::object finish() {
    if (settings.out != nullptr) return written_output(settings.out);
    if (model_ != nullptr) return finished(std::move(result_), model_);
    return scalar_of(std::move(result_));
  }

  void with_gil(const std::function<void()>& work) {
    const GilHold hold;
    try {
      work();
    } catch (const nb::python_error& error) {
      raised_ = std::current_exception();
      throw_portable(error);
    }
  }

  void read_arrays_and_keywords() {
    for (const auto [key, value] : nb::borrow<nb::dict>(arguments_[1])) {
      read_setting(text_of(key), value, settings);
    }
    const auto operands = nb::borrow<nb::tuple>(arguments_[0]);
    for (const nb::handle operand : operands) {
      inputs.push_back(native_operand(operand, {.noun = "operand", .number = inputs.size() + 1}));
    }
    model_ = model_of(items_of(operands));
    if (settings.out != nullptr) {
      native_operand(settings.out, {.noun = "out"});
      read_output(settings.out, destination.given.emplace(), false);
    }
    check_casts(inputs, destination.given ? &destination.given->layout : nullptr, settings);
    destination.make = [this](const Layout& layout) {
      Output output = {.layout = layout};
      with_gil([&] { result_ = new_result(output, {.model = model_}); });
      return output;
    };
  }

  Mpi4py ranks_;
  nb::tuple arguments_;
  PyObject* model_ = nullptr;
  nb::object result_;
  std::exception_ptr raised_;
};

nb::object mpi_run(nb::handle communicator, nb::handle arguments) {
  CollectiveCall call(communicator);
  const Plan* plan = nullptr;
  const auto read = [&](const nb::tuple& given) {
    const nb::handle object = given[2];
    if (!nb::isinstance<Planned>(object) || !nb::inst_ready(object)) {
      refuse<DTypeError>("the first argument", "a ricci.Plan", object);
    }
    const Planned& planned = *nb::inst_ptr<Planned>(object);
    plan = planned.dense();
    if (plan == nullptr) throw Error("a plan with sparse tensors has no slices to share out");
    call.settings = planned.settings;
  };
  return call.result("plan", arguments, read, [&](Context context) {
    context.threads = num_threads();
    const Options& options = call.settings.options;
    cluster::run_sliced(call.ranks(), *plan, call.destination, call.inputs,
                        {.alpha = options.alpha, .beta = options.beta, .context = context});
  });
}

nb::object mpi_einsum(nb::handle communicator, nb::handle arguments) {
  CollectiveCall call(communicator);
  std::string_view pattern;
  cluster::Split split;
  const auto read = [&](const nb::tuple& given) {
    const auto text = [](std::string_view name, nb::handle value) {
      if (!nb::isinstance<nb::str>(value)) refuse<DTypeError>(name, "a str", value);
      return text_of(value);
    };
    pattern = text("the pattern", given[2]);
    split.labels = text("split", given[3]);
    const AxisValues grid = read_integers("an extent of the grid", given[4]);
    split.grid.assign(grid.begin(), grid.end());
  };
  return call.result("einsum", arguments, read, [&](const Context& context) {
    call.settings.options.context = context;
    cluster::einsum_blocks(call.ranks(), pattern, split, call.destination, call.inputs,
                           call.settings.options);
  });
}

nb::tuple mpi_block_range(nb::handle extent, int rank, int ranks, nb::handle grid,
                          nb::handle axis) {
  const auto [begin, end] = cluster::block_range(read_integer("extent", extent), rank, ranks,
                                                 read_integers("an extent of the grid", grid),
                                                 read_integer("axis", axis));
  return nb::make_tuple(begin, end);
}

}  // namespace

void bind_mpi(nb::module_& module) {
  module.def("mpi_run", mpi_run, nb::arg("comm"), nb::arg("arguments"));
  module.def("mpi_einsum", mpi_einsum, nb::arg("comm"), nb::arg("arguments"));
  module.def("mpi_block_range", mpi_block_range, nb::arg("extent"), nb::arg("rank"),
             nb::arg("ranks"), nb::arg("grid"), nb::arg("axis"));
}

}  // namespace ricci::python
