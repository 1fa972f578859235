#pragma once

#include <cublas_v2.h>

#include <ricci/core/dtype.hpp>

namespace ricci::cuda {

/// A floating dtype as the toolkit's libraries name it.
inline cudaDataType data_type(DType dtype) {
  switch (dtype) {
    case DType::float16: return CUDA_R_16F;
    case DType::bfloat16: return CUDA_R_16BF;
    case DType::float32: return CUDA_R_32F;
    case DType::float64: return CUDA_R_64F;
    case DType::complex64: return CUDA_C_32F;
    default: return CUDA_C_64F;
  }
}

}  // namespace ricci::cuda
