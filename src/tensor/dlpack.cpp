#include <cstddef>
#include <cstdint>

#include <fmt/format.h>

#include <ricci/core/error.hpp>
#include <ricci/core/refusal.hpp>
#include <ricci/tensor/foreign.hpp>

namespace ricci::detail {
namespace {

// The values of DLDataTypeCode and DLDeviceType, which are part of DLPack's ABI.
enum TypeCode {
  int_code = 0,
  uint_code = 1,
  float_code = 2,
  bfloat_code = 4,
  complex_code = 5,
  bool_code = 6
};
enum DeviceType { cpu = 1, cuda = 2, cuda_host = 3, rocm_host = 11, cuda_managed = 13 };
constexpr std::uint64_t read_only_flag = 1;

TypeCode code_of(DType dtype) {
  switch (kind_of(dtype)) {
    case Kind::boolean: return bool_code;
    case Kind::unsigned_integer: return uint_code;
    case Kind::signed_integer: return int_code;
    case Kind::real: return dtype == DType::bfloat16 ? bfloat_code : float_code;
    case Kind::complex: break;
  }
  return complex_code;
}

DType dtype_in(const DlpackTensor& tensor) {
  for (std::size_t i = 0; i < dtype_count && tensor.lanes == 1; ++i) {
    const auto dtype = static_cast<DType>(i);
    if (code_of(dtype) == tensor.code && 8 * size_of(dtype) == tensor.bits) return dtype;
  }
  throw DTypeError(fmt::format("no dtype has the type code {}, {} bits and {} lanes", tensor.code,
                               tensor.bits, tensor.lanes));
}

Device device_in(const DlpackTensor& tensor) {
  const int type = tensor.device_type;
  if (type == cpu || type == cuda_host || type == rocm_host) return Device::cpu();
  if (type == cuda || type == cuda_managed) return Device::cuda(tensor.device_index);
  throw Error(fmt::format(
      "the device type is {}, but the elements must be on the host or on a CUDA device", type));
}

Layout layout_of(const DlpackTensor& tensor) {
  const auto rank = static_cast<std::size_t>(tensor.rank);
  if (rank > max_rank)
    throw Error(fmt::format("the rank is {}, but must be from 0 to {}", tensor.rank, max_rank));
  if (rank > 0 && tensor.shape == nullptr) throw Error("the shape is null");
  if (tensor.strides == nullptr) return contiguous_layout(dtype_in(tensor), {tensor.shape, rank});
  Layout layout;
  fill_layout(layout, dtype_in(tensor), {tensor.shape, rank}, {tensor.strides, rank});
  return layout;
}

}  // namespace

Output from_dlpack(const DlpackTensor& tensor) {
  auto* base = static_cast<std::byte*>(tensor.data);
  return on_behalf_of("DLPack", [&]() -> Output {
    const Device device = device_in(tensor);
    return {base == nullptr ? nullptr : base + tensor.byte_offset, layout_of(tensor), {device}};
  });
}

void check_dlpack(std::uint32_t major_version, std::uint64_t flags, bool writes) {
  if (major_version != 1) {
    throw Error(fmt::format("DLPack: the major version is {}, but only 1 is known", major_version));
  }
  if (writes && (flags & read_only_flag) != 0) throw Error("DLPack: the output is read-only");
}

}  // namespace ricci::detail
