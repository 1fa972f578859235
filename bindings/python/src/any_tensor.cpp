// The methods of the class `AnyTensor`.

#include <array>
#include <cstdint>
#include <new>
#include <optional>
#include <string_view>
#include <utility>

#include <ricci/core/refusal.hpp>
#include <ricci/runtime/devices.hpp>
#include <ricci/runtime/task.hpp>

#include "dlpack.hpp"
#include "dtypes.hpp"
#include "handles.hpp"
#include "keepsake.hpp"
#include "results.hpp"
#include "settings.hpp"
#include "streams.hpp"
#include "tasks.hpp"

namespace ricci::python {
namespace {

constexpr const char* any_tensor_doc =
    R"(A handle to a row-major tensor that may have a copy on each device.

``AnyTensor(array, device=None)`` copies any dense array, by default on the device where that lies.

Every verb takes it as an operand and as `out`, and then gives an `AnyTensor`. A call makes the copy
that it needs, and a write leaves no stale one. Calls and tasks on it run in the order of submission.
)";

constexpr auto copies_names =
    std::to_array<std::string_view>({"keep", "move", "temporary", "drop"});

Copies read_copies(nb::handle value) { return read_named<Copies>("copies", value, copies_names); }

/// An array in native byte order, of anything dense.
nb::object adopt_source(nb::handle given, const char* role) {
  return nb::module_::import_("ricci._hosts").attr("adopt_native")(given, role);
}

AnyTensor copy_of_array(nb::handle given, nb::handle device) {
  const nb::object array = adopt_source(given, "AnyTensor: the array");
  return on_behalf_of("AnyTensor", [&] {
    const Operand source = resident_operand(array, {.noun = "the array"});
    const Device place = device.is_none() ? device_of(source.residence) : read_device(device);
    PyObject* const object = array.ptr();
    AnyTensor copy;
    run_in_stream({&object, 1}, place, unknown_work,
                  [&](const Context& context) { copy = AnyTensor(source, place, context); });
    return copy;
  });
}

Handle zero_tensor(nb::handle shape, nb::handle dtype, nb::handle device) {
  return on_behalf_of("zeros", [&] {
    const AxisValues extents = PyIndex_Check(shape.ptr()) != 0 && !PyArray_Check(shape.ptr())
                                   ? AxisValues{read_integer("shape", shape)}
                                   : read_integers("an extent", shape);
    const DType type = read_dtype(dtype);
    const Device place = read_device(device);
    const GilRelease release;
    return Handle{AnyTensor(type, extents, place), Copies::keep};
  });
}

Handle wrap_array(nb::handle given) {
  const nb::object array =
      nb::module_::import_("ricci._hosts").attr("adopt_output")(given, "wrap: the array");
  return on_behalf_of("wrap", [&] {
    const Operand source = resident_operand(array, {.noun = "the array"});
    if (source.residence.storage != nullptr) throw DTypeError("the array is an AnyTensor already");
    if (!is_writeable(array.ptr()) || !is_contiguous(source.layout, Order::row_major)) {
      throw Error("the array must be C-contiguous and writeable; AnyTensor(array) copies any");
    }
    PyObject* const object = array.ptr();
    const CallerStream stream({&object, 1}, std::nullopt);
    return Handle{
        AnyTensor::wrap(const_cast<void*>(source.data), source.layout.dtype, source.layout.extents,
                        source.residence.device, keepsake(array), stream.get()),
        Copies::keep};
  });
}

/// Runs a method that may wait for tasks and transfers.
template <class Method>
auto run_method(std::string_view name, const Method& method) {
  return on_behalf_of(name, [&] { return run_work(unknown_work, method); });
}

void place_tensor(const Handle& self, nb::handle device, nb::handle copies) {
  const auto [place, kept] =
      on_behalf_of("place", [&] { return std::pair(read_device(device), read_copies(copies)); });
  run_method("place", [&self, to = place, which = kept](const Context& context) {
    self.handle.place(to, which, context);
  });
}

nb::object submit_place(const Handle& self, nb::handle device, nb::handle copies) {
  return on_behalf_of("submit_place", [&] {
    note_submission();
    return object_of_task({submit_placement(self.handle, read_device(device), read_copies(copies)),
                           object_of_handle(self.handle)});
  });
}

void discard_copies(const Handle& self, nb::handle device) {
  std::optional<Device> place;
  if (!device.is_none()) place = on_behalf_of("discard", [&] { return read_device(device); });
  run_method("discard", [&](const Context& context) {
    place ? self.handle.discard(*place, context) : self.handle.discard_all(context);
  });
}

nb::list copies_of(const Handle& self) {
  nb::list names;
  const auto find = [&](const Context& context) { return self.handle.copies(context); };
  for (const Device device : run_method("copies", find)) names.append(str_of(name_of(device)));
  return names;
}

Output elements_of(const Handle& self, void* data, Device device = {}) {
  return {data, contiguous_layout(self.handle.dtype(), self.handle.extents()), {device}};
}

nb::object numpy_copy(const Handle& self) {
  Output output = elements_of(self, nullptr);
  nb::object array = new_result(output, {});
  on_behalf_of("numpy", [&] { copy_elements(output, self.handle.with(Copies::temporary), {}); });
  return array;
}

nb::object as_numpy(const Handle& self, nb::handle dtype, nb::handle copy) {
  const bool shares = read_copy(copy) == Copy::never;
  nb::object array;
  if (shares) {
    const Loan loan = lend(self.handle, Device::cpu(), Intent::write);
    array = ndarray_over(elements_of(self, loan.data), loan.owner, true);
  } else {
    array = numpy_copy(self);
  }
  if (dtype.is_none() || array.attr("dtype").equal(dtype)) return array;
  if (shares) throw Error("copy=False, but the dtype would change");
  return array.attr("astype")(dtype);
}

/// DLPack has 1 for the default stream, as CUDA does, and -1 for none.
void* read_dlpack_stream(nb::handle stream) {
  return stream.is_none() || read_integer("stream", stream) <= 1 ? nullptr : address_of(stream);
}

nb::object to_dlpack(const Handle& self, nb::handle stream, nb::handle max_version,
                     nb::handle dl_device, nb::handle copy) {
  AnyTensor tensor = self.handle;
  Device device = tensor.device();
  if (!dl_device.is_none()) {
    const auto number = [&](int i) {
      return static_cast<std::int32_t>(read_integer("dl_device", dl_device[i]));
    };
    device = device_from_dlpack({number(0), number(1)}, {.noun = "dl_device"});
  }
  if (read_copy(copy) == Copy::always) {
    tensor = run_method("__dlpack__", [&](const Context& context) {
      return AnyTensor(self.handle.with(Copies::temporary), device, context);
    });
  }
  const Loan loan =
      lend(tensor, device, Intent::write, device.is_cpu() ? nullptr : read_dlpack_stream(stream));
  return export_dlpack(elements_of(self, loan.data, device), loan.owner, true)
      .attr("__dlpack__")(nb::arg("max_version") = max_version);
}

nb::str describe_handle(const Handle& self) {
  const AnyTensor& tensor = self.handle;
  return nb::str("<ricci.AnyTensor {} {} on {}>")
      .format(str_of(name_of(tensor.dtype())), tuple_of(tensor.extents()),
              str_of(name_of(tensor.device())));
}

}  // namespace

void bind_handles(nb::module_& module) {
  using nb::arg;
  nb::class_<Handle>(module, "AnyTensor", any_tensor_doc, nb::is_final(),
                     nb::is_weak_referenceable())
      .def(
          "__init__",
          [](Handle* self, nb::handle array, nb::handle device) {
            new (self) Handle{copy_of_array(array, device), Copies::keep};
          },
          arg("array"), arg("device") = nb::none())
      .def_static("zeros", zero_tensor, arg("shape"), arg("dtype") = "float64",
                  arg("device") = "cpu", "A tensor of zeros.")
      .def_static(
          "wrap", wrap_array, arg("array"),
          "A handle whose copy on the array's device is that C-contiguous array itself. "
          "After a write on another device the array is stale, until `place` names its own.")
      .def_prop_ro(
          "shape", [](const Handle& self) { return tuple_of(self.handle.extents()); },
          "The extent of each axis.")
      .def_prop_ro(
          "ndim", [](const Handle& self) { return self.handle.rank(); }, "The number of axes.")
      .def_prop_ro(
          "size", [](const Handle& self) { return self.handle.size(); }, "The number of elements.")
      .def_prop_ro(
          "dtype", [](const Handle& self) { return checked(new_descr(self.handle.dtype())); },
          "As NumPy's. bfloat16 needs the package ml_dtypes.")
      .def_prop_ro(
          "device", [](const Handle& self) { return str_of(name_of(self.handle.device())); },
          "Where calls on it run: where it was made, or last placed, moved or computed.")
      .def("copies", copies_of, "The devices that hold a valid copy once its tasks are over.")
      .def("place", place_tensor, arg("device"), arg("copies") = "keep",
           "Make it live on a device. With copies='move' the other copies go.")
      .def("submit_place", submit_place, arg("device"), arg("copies") = "keep",
           "Do `place` as a `Task`.")
      .def("discard", discard_copies, arg("device") = nb::none(),
           "Let go of the copy on a device, unless it is the only one. Without a device every copy "
           "goes, and any error, and the tensor has no values until it is written.")
      .def(
          "with_copies",
          [](const Handle& self, nb::handle copies) {
            return self.handle.with(
                on_behalf_of("with_copies", [&] { return read_copies(copies); }));
          },
          arg("copies"),
          "A handle to the same tensor, after whose calls the copies are left as this says: 'keep' "
          "all, 'move' to the call's device, 'temporary' as they were, or 'drop' all.")
      .def(
          "wait",
          [](const Handle& self) {
            run_method("wait", [&](const Context& context) { self.handle.wait(context); });
          },
          "Wait for all work on it.")
      .def("numpy", numpy_copy, "A new NumPy array of its values. Its copies stay as they are.")
      .def("__array__", as_numpy, arg("dtype") = nb::none(), arg("copy") = nb::none())
      .def("__dlpack__", to_dlpack, nb::kw_only(), arg("stream") = nb::none(),
           arg("max_version") = nb::none(), arg("dl_device") = nb::none(), arg("copy") = nb::none())
      .def("__dlpack_device__",
           [](const Handle& self) {
             const nb::dlpack::device device = dlpack_device(self.handle.device());
             return nb::make_tuple(device.device_type, device.device_id);
           })
      .def("__repr__", describe_handle);
}

}  // namespace ricci::python
