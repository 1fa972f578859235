#include "objects.hpp"

#include <cstddef>
#include <vector>

#include <ricci/runtime/devices.hpp>

namespace ricci::python {

nb::tuple tuple_of(std::span<const Index> values) {
  nb::object tuple = checked(PyTuple_New(std::ssize(values)));
  for (std::size_t i = 0; i < values.size(); ++i) {
    PyTuple_SET_ITEM(tuple.ptr(), i, checked(PyLong_FromLongLong(values[i])).release().ptr());
  }
  return nb::steal<nb::tuple>(tuple.release());
}

nb::tuple tuple_of(std::span<const int> positions) {
  AxisValues values;
  values.assign(positions.begin(), positions.end());
  return tuple_of(values);
}

nb::list list_of(Objects objects) {
  nb::list list;
  for (PyObject* object : objects) list.append(nb::handle(object));
  return list;
}

nb::list list_of(const Path& path) {
  nb::list entries;
  for (const std::vector<int>& entry : path) entries.append(tuple_of(entry));
  return entries;
}

nb::list list_of(std::span<const Cut> cuts) {
  nb::list entries;
  for (const Cut& cut : cuts) entries.append(nb::make_tuple(cut.operand, cut.axis, cut.length));
  return entries;
}

nb::object device_keyword(const Options& options) {
  if (!options.device) return nb::none();
  nb::list names;
  names.append(str_of(name_of(*options.device)));
  for (const Device device : options.extra_devices) names.append(str_of(name_of(device)));
  return names;
}

}  // namespace ricci::python
