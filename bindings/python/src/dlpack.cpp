#include "dlpack.hpp"

#include <cstddef>
#include <cstdint>
#include <string>

#include <ricci/core/error.hpp>

#include "handles.hpp"
#include "results.hpp"
#include "values.hpp"

namespace ricci::python {
namespace {

/// DLPack's number for CUDA's default stream.
constexpr int default_stream_number = 1;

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

DType dtype_from(nb::dlpack::dtype given, Role role) {
  for (std::size_t i = 0; i < dtype_count; ++i) {
    if (dlpack_dtype(static_cast<DType>(i)) == given) return static_cast<DType>(i);
  }
  throw DTypeError(role.text() + ": there is no arithmetic for the DLPack dtype with code " +
                   std::to_string(given.code) + " and " + std::to_string(given.bits) + " bits");
}

nb::object capsule_from(nb::handle array, Device device) {
  nb::dict keywords;
  if (!device.is_cpu()) keywords["stream"] = default_stream_number;
  const nb::object method = array.attr("__dlpack__");
  try {
    return method(nb::arg("max_version") = nb::make_tuple(1, 0), **keywords);
  } catch (const nb::python_error& error) {
    // The protocol's way to tell that a library predates DLPack 1.0.
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return method(**keywords);
}

class DlpackLibrary final : public Library {
 public:
  void borrow(Foreign& array, Role role, bool /*written*/) const override {
    const nb::object pair = array.source.attr("__dlpack_device__")();
    const auto number = [&](int i) {
      return static_cast<std::int32_t>(read_integer("a DLPack device", pair[i]));
    };
    const Device device = device_from_dlpack({number(0), number(1)}, role);
    read_capsule(capsule_from(array.source, device), role, array);
  }

  Ordering ordering() const override { return Ordering::waiting; }

  nb::object new_array(Output& output, Order /*order*/) const override {
    const Device device = output.residence.device;
    if (device.is_cpu()) return new_pooled_dlpack(output);
    const AnyTensor memory(uninitialized, output.layout.dtype, output.layout.extents, nullptr,
                           device);
    const Loan loan = lend(memory, device, Intent::write);
    output.data = loan.data;
    return export_dlpack(output, loan.owner, true);
  }

  nb::object importer(const Foreign& model) const override {
    return nb::module_::import_("ricci._hosts")
        .attr("importer_for")(model.source, model.operand.residence.device.is_cpu());
  }

  // One that speaks only the unversioned DLPack cannot be handed read-only memory.
  bool has_views(const Foreign& array) const override { return array.writeable; }

  nb::object part(PyObject* array, const Layout& layout,
                  const ViewOptions& options) const override {
    const Foreign& whole = as_foreign(array);
    auto* data = static_cast<std::byte*>(const_cast<void*>(whole.operand.data));
    return importer(whole)(
        export_dlpack({data + options.byte_offset, layout, whole.operand.residence}, array,
                      whole.writeable && !options.read_only));
  }
};

}  // namespace

Device device_from_dlpack(nb::dlpack::device device, Role role) {
  switch (device.device_type) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value: return Device::cpu();
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value: return Device::cuda(device.device_id);
    default: break;
  }
  throw Error(role.text() + " is on DLPack device type " + std::to_string(device.device_type) +
              ", which is neither the CPU nor CUDA");
}

nb::dlpack::device dlpack_device(Device device) {
  if (device.is_cpu()) return {nb::device::cpu::value, 0};
  return {nb::device::cuda::value, device.index};
}

void read_dlpack(const nb::dlpack::dltensor& tensor, Role role, Operand& operand) {
  operand.residence.device = device_from_dlpack(tensor.device, role);
  Layout& layout = operand.layout;
  layout.dtype = dtype_from(tensor.dtype, role);
  layout.extents.assign(tensor.shape, tensor.shape + tensor.ndim);
  layout.byte_strides.assign(tensor.strides, tensor.strides + tensor.ndim);
  for (Index& stride : layout.byte_strides) stride *= size_of(layout.dtype);
  if (tensor.data != nullptr)
    operand.data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
}

void read_capsule(nb::handle capsule, Role role, Foreign& array, bool always_writeable) {
  const bool may_write =
      always_writeable || PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned") != 0;
  nb::ndarray<> writeable;
  array.writeable = may_write && nb::try_cast(capsule, writeable, false);
  if (array.writeable) {
    array.loan = nb::ndarray<nb::ro>(writeable);
  } else if (!nb::try_cast(capsule, array.loan, false)) {
    throw DTypeError(role.text() + ": __dlpack__ gave no usable DLPack capsule");
  }
  const nb::ndarray<nb::ro>& loan = array.loan;
  read_dlpack({.data = const_cast<void*>(loan.data()),
               .device = {loan.device_type(), loan.device_id()},
               .ndim = static_cast<std::int32_t>(loan.ndim()),
               .dtype = loan.dtype(),
               .shape = const_cast<std::int64_t*>(loan.shape_ptr()),
               .strides = const_cast<std::int64_t*>(loan.stride_ptr())},
              role, array.operand);
}

nb::object export_dlpack(const Output& elements, nb::handle owner, bool writeable) {
  const Layout& layout = elements.layout;
  SmallVector<std::size_t> extents;
  SmallVector<std::int64_t> strides;
  for (std::size_t axis = 0; axis < layout.extents.size(); ++axis) {
    extents.push_back(static_cast<std::size_t>(layout.extents[axis]));
    strides.push_back(layout.byte_strides[axis] / size_of(layout.dtype));
  }
  const nb::dlpack::device device = dlpack_device(elements.residence.device);
  const auto exported = [&]<class... Access>() {
    return nb::cast(nb::ndarray<nb::array_api, Access...>(
        elements.data, extents.size(), extents.data(), owner, strides.data(),
        dlpack_dtype(layout.dtype), device.device_type, device.device_id));
  };
  return writeable ? exported.operator()<>() : exported.operator()<nb::ro>();
}

const Library& dlpack_library() {
  static const DlpackLibrary library;
  return library;
}

}  // namespace ricci::python
