#include "foreign.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <string>
#include <utility>

#include <ricci/core/error.hpp>

#include "arrays.hpp"
#include "dtypes.hpp"

namespace ricci::python {
namespace {

nb::dlpack::dtype dlpack_dtype(DType dtype) {
  using Code = nb::dlpack::dtype_code;
  Code code = Code::Bool;
  switch (kind_of(dtype)) {
    case Kind::boolean: break;
    case Kind::unsigned_integer: code = Code::UInt; break;
    case Kind::signed_integer: code = Code::Int; break;
    case Kind::real: code = dtype == DType::bfloat16 ? Code::Bfloat : Code::Float; break;
    case Kind::complex: code = Code::Complex; break;
  }
  return {.code = static_cast<std::uint8_t>(code),
          .bits = static_cast<std::uint8_t>(8 * size_of(dtype)),
          .lanes = 1};
}

DType dtype_from(nb::dlpack::dtype given) {
  for (std::size_t i = 0; i < dtype_count; ++i) {
    if (dlpack_dtype(static_cast<DType>(i)) == given) return static_cast<DType>(i);
  }
  throw DTypeError("there is no arithmetic for the DLPack dtype with code " +
                   std::to_string(given.code) + " and " + std::to_string(given.bits) + " bits");
}

Foreign borrow(nb::handle capsule, bool conjugate, bool always_writeable) {
  Foreign foreign;
  // Only a versioned capsule says whether its memory may be written.
  const bool may_write =
      always_writeable || PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned") != 0;
  nb::ndarray<> writeable;
  foreign.writeable = may_write && nb::try_cast(capsule, writeable, false);
  if (foreign.writeable) {
    foreign.owner = nb::ndarray<nb::ro>(writeable);
  } else if (!nb::try_cast(capsule, foreign.owner, false)) {
    throw DTypeError("__dlpack__ gave no usable DLPack capsule");
  }

  const nb::ndarray<nb::ro>& array = foreign.owner;
  Layout& layout = foreign.operand.layout;
  layout.dtype = dtype_from(array.dtype());
  for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
    layout.extents.push_back(static_cast<Index>(array.shape(axis)));
    layout.byte_strides.push_back(array.stride(axis) * size_of(layout.dtype));
  }
  if (array.data() == nullptr && std::ranges::count(layout.extents, 0) == 0) {
    throw DTypeError("the array has a shape but no elements in memory");
  }
  foreign.operand.data = array.data();
  foreign.operand.conjugate = conjugate;
  return foreign;
}

}  // namespace

void bind_foreign(nb::module_& module) {
  nb::class_<Foreign>(module, "Foreign", "A host array, borrowed from a DLPack capsule.",
                      nb::is_final())
      .def(
          "__init__",
          [](Foreign* self, nb::handle capsule, bool conjugate, bool always_writeable) {
            new (self) Foreign(borrow(capsule, conjugate, always_writeable));
          },
          nb::arg("capsule"), nb::arg("conjugate") = false, nb::arg("always_writeable") = false)
      .def_prop_ro("shape",
                   [](const Foreign& self) { return tuple_of(self.operand.layout.extents); })
      .def_prop_ro("dtype", [](const Foreign& self) {
        return checked(new_descr(self.operand.layout.dtype));
      });
  foreign_type = reinterpret_cast<PyTypeObject*>(nb::type<Foreign>().ptr());
}

nb::object export_dlpack(void* data, const Layout& layout, nb::handle owner, bool writeable) {
  SmallVector<std::size_t> extents;
  SmallVector<std::int64_t> strides;
  for (std::size_t axis = 0; axis < layout.extents.size(); ++axis) {
    extents.push_back(static_cast<std::size_t>(layout.extents[axis]));
    strides.push_back(layout.byte_strides[axis] / size_of(layout.dtype));
  }
  const auto exported = [&]<class... Access>() {
    return nb::cast(nb::ndarray<nb::array_api, Access...>(
        data, extents.size(), extents.data(), owner, strides.data(), dlpack_dtype(layout.dtype),
        nb::device::cpu::value));
  };
  return writeable ? exported.operator()<>() : exported.operator()<nb::ro>();
}

}  // namespace ricci::python
