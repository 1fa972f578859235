#include <stdexcept>

#include "emulation.hpp"

namespace ricci::test {

std::unique_ptr<const Backend> emulated_cuda_backend(const Tuning& /*tuning*/) {
  throw std::logic_error("the emulated GPU needs BLAS, and so a build with RICCI_BUILD_LINALG");
}

}  // namespace ricci::test
