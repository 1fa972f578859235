#include "settings.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <ricci/core/error.hpp>

namespace ricci::python {
namespace {

template <class T>
struct Choice {
  std::string_view name;
  T value;
};

constexpr auto castings = std::to_array<Choice<Casting>>({{"no", Casting::no},
                                                          {"equiv", Casting::equiv},
                                                          {"safe", Casting::safe},
                                                          {"same_kind", Casting::same_kind},
                                                          {"unsafe", Casting::unsafe}});
constexpr auto orders = std::to_array<Choice<OrderRequest>>({{"C", OrderRequest::row_major},
                                                             {"F", OrderRequest::column_major},
                                                             {"A", OrderRequest::as_operands},
                                                             {"K", OrderRequest::free},
                                                             {"c", OrderRequest::row_major},
                                                             {"f", OrderRequest::column_major},
                                                             {"a", OrderRequest::as_operands},
                                                             {"k", OrderRequest::free}});
constexpr auto searches = std::to_array<Choice<Search>>(
    {{"auto", Search::automatic}, {"greedy", Search::greedy}, {"optimal", Search::optimal}});
constexpr auto objectives = std::to_array<Choice<Objective>>(
    {{"time", Objective::time}, {"flops", Objective::flops}, {"size", Objective::size}});
constexpr auto formats = std::to_array<Choice<Format>>({{"auto", Format::automatic},
                                                        {"dense", Format::dense},
                                                        {"sparse", Format::sparse},
                                                        {"csr", Format::csr},
                                                        {"csc", Format::csc},
                                                        {"coo", Format::coo}});

template <class T, std::size_t Count>
T choose(std::string_view keyword, nb::handle value, const std::array<Choice<T>, Count>& choices) {
  std::array<std::string_view, Count> names;
  for (std::size_t i = 0; i < Count; ++i) names[i] = choices[i].name;
  return choices[read_position(keyword, value, names)].value;
}

/// nanobind's constructor would turn any exception into a MemoryError.
nb::tuple tuple_from(nb::handle sequence) {
  return nb::borrow<nb::tuple>(checked(PySequence_Tuple(sequence.ptr())));
}

Path read_path(Objects entries) {
  Path path;
  path.reserve(entries.size());
  for (const nb::handle entry : entries) {
    if (!is_sequence(entry)) {
      refuse<DTypeError>("a step of optimize", "a tuple of positions", entry);
    }
    path.push_back(read_positions("a position in optimize", entry));
  }
  return path;
}

void read_optimize(nb::handle value, Settings& settings) {
  Optimize& optimize = settings.options.optimize;
  if (nb::isinstance<nb::str>(value)) {
    optimize.search = choose("optimize", value, searches);
  } else if (value.is_none() || is_bool(value)) {
    optimize.search = PyObject_IsTrue(value.ptr()) == 1 ? Search::greedy : Search::none;
  } else if (is_sequence(value)) {
    const nb::tuple items = tuple_from(value);
    const bool named = !items.empty() && nb::isinstance<nb::str>(items[0]);
    if (!named || text_of(items[0]) == "einsum_path") {
      optimize.path = read_path(items_of(items).subspan(named ? 1 : 0));
    } else if (items.size() == 2 && PyNumber_Check(items[1].ptr()) != 0) {
      optimize.search = choose("optimize", items[0], searches);
      settings.most_elements = read_real("the size in optimize", items[1]);
    } else {
      refuse<DTypeError>("optimize", "a path or a pair (name, size)", value);
    }
  } else if (const nb::object path = nb::getattr(value, "path", nb::none()); is_sequence(path)) {
    optimize.path = read_path(items_of(tuple_from(path)));
    optimize.cuts = read_cuts(nb::getattr(value, "cuts", nb::tuple()));
  } else {
    refuse<DTypeError>("optimize", "a bool, a name or a path", value);
  }
}

/// Any integer will do, since only its low bits count.
std::uint64_t read_seed(nb::handle value) {
  if (PyIndex_Check(value.ptr()) == 0) refuse<DTypeError>("seed", "an integer", value);
  return PyLong_AsUnsignedLongLongMask(checked(PyNumber_Index(value.ptr())).ptr());
}

std::size_t read_memory_limit(nb::handle value) {
  if (PyFloat_Check(value.ptr()) || PyArray_IsScalar(value.ptr(), Floating)) {
    const double bytes = read_real("memory_limit", value);
    if (bytes >= static_cast<double>(unlimited)) return unlimited;
    if (bytes >= 0) return static_cast<std::size_t>(bytes);
  } else if (const Py_ssize_t bytes = read_integer("memory_limit", value); bytes >= 0) {
    return static_cast<std::size_t>(bytes);
  }
  refuse<Error>("memory_limit", "a number of bytes", value);
}

/// One device, or a list of GPUs that share the work.
void read_devices(nb::handle value, Options& options) {
  if (!nb::isinstance<nb::list>(value) && !nb::isinstance<nb::tuple>(value)) {
    options.device = read_device(value);
    return;
  }
  std::vector<Device> all;
  for (const nb::handle item : tuple_from(value)) all.push_back(read_device(item));
  const auto unfit = [&](Device one) { return one.is_cpu() || std::ranges::count(all, one) > 1; };
  if (all.empty() || (all.size() > 1 && std::ranges::any_of(all, unfit))) {
    refuse<Error>("device", "one device, or a list of different GPUs", value);
  }
  options.device = all.front();
  options.extra_devices.assign(all.begin() + 1, all.end());
}

}  // namespace

PyObject* read_progress(nb::handle value) {
  if (value.is_none()) return nullptr;
  if (is_bool(value)) return PyObject_IsTrue(value.ptr()) == 1 ? Py_True : nullptr;
  if (PyCallable_Check(value.ptr()) == 0) {
    refuse<DTypeError>("progress", "a bool or a callable", value);
  }
  return value.ptr();
}

Copy read_copy(nb::handle value) {
  if (value.is_none()) return Copy::if_needed;
  if (!is_bool(value)) refuse<DTypeError>("copy", "None, True or False", value);
  return PyObject_IsTrue(value.ptr()) == 1 ? Copy::always : Copy::never;
}

void read_setting(std::string_view name, nb::handle value, Settings& settings) {
  Options& options = settings.options;
  const bool given = !value.is_none();
  if (name == "out") {
    if (given) settings.out = value.ptr();
  } else if (name == "c") {
    if (given) settings.c = value.ptr();
  } else if (name == "optimize") {
    read_optimize(value, settings);
  } else if (name == "alpha") {
    options.alpha = read_factor(name, value);
  } else if (name == "beta") {
    options.beta = read_factor(name, value);
  } else if (name == "dtype") {
    if (given) options.dtype = read_dtype(value);
  } else if (name == "order") {
    if (given) settings.order = choose(name, value, orders);
  } else if (name == "casting") {
    settings.casting = choose(name, value, castings);
  } else if (name == "precision") {
    if (given) options.precision = read_named<Precision>(name, value);
  } else if (name == "memory_limit") {
    if (given) options.memory_limit = read_memory_limit(value);
  } else if (name == "device") {
    if (given) read_devices(value, options);
  } else if (name == "format") {
    if (given) options.format = choose(name, value, formats);
  } else if (name == "progress") {
    settings.progress = read_progress(value);
  } else {
    throw DTypeError("unexpected keyword argument '" + std::string(name) + "'");
  }
}

Settings read_settings(const nb::dict& keywords) {
  Settings settings;
  Optimize& optimize = settings.options.optimize;
  for (const auto [key, value] : keywords) {
    const std::string_view name = text_of(key);
    if (name == "minimize") {
      optimize.minimize = choose(name, value, objectives);
    } else if (name == "seconds") {
      if (!value.is_none()) optimize.seconds = read_real(name, value);
      if (!std::isfinite(optimize.seconds) || optimize.seconds < 0) {
        refuse<Error>(name, "finite and at least 0", value);
      }
    } else if (name == "seed") {
      optimize.seed = read_seed(value);
    } else if (name == "min_slices") {
      optimize.min_slices = read_integer(name, value);
      if (optimize.min_slices < 1) refuse<Error>(name, "at least 1", value);
    } else if (name == "constants") {
      settings.options.constants = read_positions("a position in constants", value);
    } else {
      read_setting(name, value, settings);
    }
  }
  return settings;
}

std::string_view name_of(Format format) { return formats[static_cast<std::size_t>(format)].name; }

std::string_view name_of(Casting casting) {
  return castings[static_cast<std::size_t>(casting)].name;
}

std::string_view name_of(Objective objective) {
  return objectives[static_cast<std::size_t>(objective)].name;
}

}  // namespace ricci::python
