// For the command and the Python package, most of whose uses should not pay for loading LAPACK.

#include <dlfcn.h>

#include <string>

#include <ricci/core/error.hpp>

#include "linalg/lapack/routines.hpp"

namespace ricci::detail {
namespace {

/// The plug-in is found through the run path of the binary that this file is linked into.
const Lapack& load_plugin() {
  void* plugin = dlopen(RICCI_LAPACK_PLUGIN, RTLD_NOW | RTLD_LOCAL);
  void* entry = plugin != nullptr ? dlsym(plugin, "ricci_lapack_routines") : nullptr;
  if (entry == nullptr) {
    throw Error(std::string("decompositions need LAPACK, which could not be loaded: ") + dlerror());
  }
  return *reinterpret_cast<decltype(&ricci_lapack_routines)>(entry)();
}

}  // namespace

const Lapack& system_lapack() {
  static const Lapack& loaded = load_plugin();
  return loaded;
}

}  // namespace ricci::detail
