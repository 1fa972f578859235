#pragma once

// Ricci's pool of host memory, for new results.

#include <cstddef>

#include "numpy_api.hpp"

namespace ricci::python {

/// While it lives, NumPy takes this thread's new arrays from the pool.
class PoolScope {
 public:
  PoolScope();
  PoolScope(const PoolScope&) = delete;
  PoolScope& operator=(const PoolScope&) = delete;
  ~PoolScope();

 private:
  nb::object previous_;
};

/// A capsule that owns so many unwritten bytes, at its `data()`.
nb::capsule pooled_block(std::size_t bytes);

}  // namespace ricci::python
