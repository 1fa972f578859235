#include <ricci/core/error.hpp>
#include <ricci/linalg/decompositions.hpp>

namespace ricci::detail {

const Lapack& system_lapack() {
  throw Error(
      "decompositions need LAPACK, but none was found when Ricci was built. Install one, such as "
      "Debian's libopenblas-openmp-dev, and build Ricci again");
}

}  // namespace ricci::detail
