// CuPy's arrays, read from their attributes: its `__dlpack__` is slower, and rounds a stride that
// is no multiple of the element's size.

#include <ricci/core/error.hpp>

#include "dtypes.hpp"
#include "foreign.hpp"
#include "values.hpp"

namespace ricci::python {
namespace {

class CupyLibrary final : public Library {
 public:
  explicit CupyLibrary(nb::handle cupy)
      : ndarray_(cupy.attr("ndarray")), cuda_(cupy.attr("cuda")) {}

  void borrow(Foreign& array, Role role, bool /*written*/) const override {
    const nb::object& source = array.source;
    Operand& operand = array.operand;
    const nb::object dtype = nb::getattr(source, dtype_);
    auto* descr = reinterpret_cast<PyArray_Descr*>(dtype.ptr());
    if (!PyArray_DescrCheck(descr) || !PyArray_ISNBO(descr->byteorder)) {
      throw DTypeError(role.text() + " must have a dtype of NumPy in native byte order");
    }
    operand.layout.dtype = arithmetic_dtype(descr, role);
    operand.layout.extents = read_integers("an extent", nb::getattr(source, shape_));
    operand.layout.byte_strides = read_integers("a stride", nb::getattr(source, strides_));
    const nb::object memory = nb::getattr(source, data_);
    operand.data = address_of(nb::getattr(memory, ptr_));
    operand.residence.device = Device::cuda(nb::cast<int>(nb::getattr(memory, device_id_)));
  }

  void* current_stream(Device device) const override {
    return address_of(nb::getattr(get_current_stream_(device.index), ptr_));
  }

  nb::object new_array(Output& output, Order order) const override {
    const auto allocate = [&] {
      return ndarray_(tuple_of(output.layout.extents), checked(new_descr(output.layout.dtype)),
                      nb::none(), nb::none(), order == Order::row_major ? "C" : "F");
    };
    const nb::object array = on_device(output.residence.device, allocate);
    output.data = address_of(nb::getattr(nb::getattr(array, data_), ptr_));
    return array;
  }

  nb::object part(PyObject* array, const Layout& layout,
                  const ViewOptions& options) const override {
    const nb::object& whole = as_foreign(array).source;
    return ndarray_(tuple_of(layout.extents), nb::getattr(whole, dtype_),
                    nb::getattr(whole, data_) + nb::int_(options.byte_offset),
                    tuple_of(layout.byte_strides));
  }

 private:
  template <class Make>
  nb::object on_device(Device device, const Make& make) const {
    const int current = nb::cast<int>(get_device_());
    if (current == device.index) return make();
    const nb::object set_device = cuda_.attr("runtime").attr("setDevice");
    set_device(device.index);
    nb::object made;
    try {
      made = make();
    } catch (...) {
      set_device(current);
      throw;
    }
    set_device(current);
    return made;
  }

  nb::object ndarray_;
  nb::object cuda_;
  nb::object get_current_stream_ = cuda_.attr("get_current_stream");
  nb::object get_device_ = cuda_.attr("runtime").attr("getDevice");
  nb::object dtype_ = interned("dtype");
  nb::object shape_ = interned("shape");
  nb::object strides_ = interned("strides");
  nb::object data_ = interned("data");
  nb::object ptr_ = interned("ptr");
  nb::object device_id_ = interned("device_id");
};

}  // namespace

const Library* make_cupy_library(nb::handle cupy) { return new CupyLibrary(cupy); }

}  // namespace ricci::python
