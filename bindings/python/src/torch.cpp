// PyTorch's tensors. A call on a GPU may last 5 microseconds, so each question to PyTorch counts.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include <ricci/core/error.hpp>

#include "dlpack.hpp"
#include "foreign.hpp"
#include "results.hpp"
#include "values.hpp"

namespace ricci::python {
namespace {

/// `DLPackExchangeAPI` of DLPack 1.3, which PyTorch has from 2.10 on. Its functions return 0, or
/// else set a Python error.
struct ExchangeApi {
  std::uint32_t major_version;
  std::uint32_t minor_version;
  const void* older;
  std::array<void (*)(), 3> owning_functions;
  int (*describe)(void* array, nb::dlpack::dltensor* tensor);
  int (*current_stream)(std::int32_t device_type, std::int32_t device_index, void** stream);
};

/// Null if the type has none that we can use.
const ExchangeApi* exchange_api_of(nb::handle type) {
  constexpr const char* name = "dlpack_exchange_api";
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), name) == 0) return nullptr;
  const auto* api = static_cast<const ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), name));
  return api->major_version == 1 && api->describe != nullptr ? api : nullptr;
}

bool answers_yes(nb::handle object, nb::handle method) {
  return checked(PyObject_CallMethodNoArgs(object.ptr(), method.ptr())).is(Py_True);
}

std::string printed_attribute(nb::handle object, const char* name) {
  return std::string(text_of(checked(PyObject_Str(nb::getattr(object, name).ptr()))));
}

nb::tuple strides_in_elements(const Layout& layout) {
  AxisValues strides = layout.byte_strides;
  for (Index& stride : strides) stride /= size_of(layout.dtype);
  return tuple_of(strides);
}

class TorchLibrary final : public Library {
 public:
  explicit TorchLibrary(nb::handle torch) : torch_(nb::borrow(torch)) {}

  void borrow(Foreign& array, Role role, bool written) const override {
    nb::object& tensor = array.source;
    if (is_differentiated(tensor)) {
      throw DTypeError(role.text() +
                       " requires a gradient, which this call does not compute; use its detach(), "
                       "or torch.no_grad()");
    }
    // DLPack carries neither of PyTorch's lazy bits. The kernels conjugate as they read.
    array.operand.conjugate = answers_yes(tensor, is_conj_);
    if (array.operand.conjugate || answers_yes(tensor, is_neg_)) {
      if (written) {
        throw Error(role.text() +
                    " is a lazily conjugated or negated tensor, which cannot be written");
      }
      if (array.operand.conjugate) tensor = tensor.attr("conj")();
      tensor = tensor.attr("resolve_neg")();
    }
    describe(array, role);
  }

  bool tracks(PyObject* array) const override {
    // Fake and functional tensors, which the compiler traces with, have a dispatcher of their own.
    const nb::handle type = nb::handle(array).type();
    return (!type.is(tensor_type_) && !nb::getattr(type, dispatch_).is(plain_dispatch_)) ||
           is_differentiated(array);
  }

  bool tracks_all() const override {
    return std::ranges::any_of(observers_, [](const nb::object& is_active) {
      return PyObject_IsTrue(checked(PyObject_CallNoArgs(is_active.ptr())).ptr()) == 1;
    });
  }

  // Lets autograd notice that a tensor it saved has been overwritten.
  void note_write(const Foreign& array) const override { increment_version_(array.source); }

  void* current_stream(Device device) const override {
    if (exchange_ == nullptr) {
      const nb::object stream = torch_.attr("cuda").attr("current_stream")(device.index);
      return address_of(stream.attr("cuda_stream"));
    }
    void* stream = nullptr;
    if (exchange_->current_stream(nb::device::cuda::value, device.index, &stream) != 0) {
      throw nb::python_error();
    }
    return stream;
  }

  nb::object new_array(Output& output, Order /*order*/) const override {
    const Device device = output.residence.device;
    // On the host our pool spares a large result its page faults. A bare capsule spares PyTorch its
    // questions about devices and streams.
    if (device.is_cpu()) return from_dlpack_(new_pooled_dlpack(output).attr("__dlpack__")());
    const nb::tuple extents = tuple_of(output.layout.extents);
    const nb::tuple strides = strides_in_elements(output.layout);
    const std::array arguments = {extents.ptr(), strides.ptr(), dtype_object(output.layout.dtype),
                                  device_object(device)};
    Foreign array = {.source = checked(PyObject_Vectorcall(empty_strided_.ptr(), arguments.data(),
                                                           2, empty_keywords_.ptr()))};
    describe(array, {.noun = "the result"});
    output.data = const_cast<void*>(array.operand.data);
    return array.source;
  }

  nb::object part(PyObject* array, const Layout& layout,
                  const ViewOptions& options) const override {
    const nb::object& tensor = as_foreign(array).source;
    const auto first = nb::cast<Index>(tensor.attr("storage_offset")());
    return tensor.attr("as_strided")(tuple_of(layout.extents), strides_in_elements(layout),
                                     first + (options.byte_offset / size_of(layout.dtype)));
  }

 private:
  bool is_differentiated(nb::handle tensor) const {
    if (nb::getattr(tensor, requires_grad_).is(Py_True) && is_grad_enabled_().is(Py_True)) {
      return true;
    }
    // No tensor has a tangent outside `dual_level`, and this spares the call.
    const nb::object level = nb::getattr(forward_ad_, current_level_, nb::none());
    if (int number = 0; nb::try_cast(level, number) && number < 0) return false;
    return !forward_ad_.attr("unpack_dual")(tensor).attr("tangent").is_none();
  }

  void describe(Foreign& array, Role role) const {
    const nb::object& tensor = array.source;
    if (exchange_ != nullptr) {
      nb::dlpack::dltensor described;
      if (exchange_->describe(tensor.ptr(), &described) != 0) {
        PyErr_Clear();
      } else if (described.data != nullptr &&
                 (described.strides != nullptr || described.ndim == 0)) {
        read_dlpack(described, role, array.operand);
        return;
      }
    }
    if (!tensor.attr("is_cpu").is(Py_True) && !tensor.attr("is_cuda").is(Py_True)) {
      throw Error(role.text() + " is on the device " + printed_attribute(tensor, "device") +
                  ", which is neither the CPU nor CUDA");
    }
    if (!tensor.attr("layout").is(torch_.attr("strided"))) {
      throw DTypeError(role.text() + " has the layout " + printed_attribute(tensor, "layout") +
                       "; use its to_dense()");
    }
    if (!torch_.attr("_C").attr("_has_storage")(tensor).is(Py_True)) {
      throw DTypeError(role.text() +
                       " is a wrapper without memory, which this call cannot see through. In place "
                       "of is_grads_batched=True or vectorize=True, use torch.func");
    }
    read_capsule(torch_.attr("utils").attr("dlpack").attr("to_dlpack")(tensor), role, array, true);
  }

  PyObject* dtype_object(DType dtype) const {
    nb::object& found = dtypes_[static_cast<std::size_t>(dtype)];
    if (!found) found = nb::getattr(torch_, str_of(name_of(dtype)));
    return found.ptr();
  }

  PyObject* device_object(Device device) const {
    nb::object& found = gpus_[device.index];
    if (!found) found = torch_.attr("device")("cuda", device.index);
    return found.ptr();
  }

  nb::object torch_;
  nb::object tensor_type_ = torch_.attr("Tensor");
  const ExchangeApi* exchange_ = exchange_api_of(tensor_type_);
  nb::object dispatch_ = interned("__torch_dispatch__");
  nb::object plain_dispatch_ = nb::getattr(tensor_type_, dispatch_);
  /// Of the transforms of `torch.func`, of dispatch modes, and of `torch.jit.trace`.
  std::array<nb::object, 3> observers_ = {
      torch_.attr("_C").attr("_are_functorch_transforms_active"),
      torch_.attr("_C").attr("_len_torch_dispatch_stack"), torch_.attr("_C").attr("_is_tracing")};
  nb::object is_grad_enabled_ = torch_.attr("is_grad_enabled");
  nb::object forward_ad_ = torch_.attr("autograd").attr("forward_ad");
  nb::object increment_version_ = torch_.attr("autograd").attr("graph").attr("increment_version");
  nb::object from_dlpack_ = torch_.attr("from_dlpack");
  nb::object empty_strided_ = torch_.attr("empty_strided");
  nb::tuple empty_keywords_ = nb::make_tuple(interned("dtype"), interned("device"));
  nb::object requires_grad_ = interned("requires_grad");
  nb::object current_level_ = interned("_current_level");
  nb::object is_conj_ = interned("is_conj");
  nb::object is_neg_ = interned("is_neg");
  // The GIL guards these.
  mutable std::array<nb::object, dtype_count> dtypes_;
  mutable std::map<int, nb::object> gpus_;
};

}  // namespace

const Library* make_torch_library(nb::handle torch) { return new TorchLibrary(torch); }

}  // namespace ricci::python
