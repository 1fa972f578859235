#include "host_openmp.hpp"

#include <dlfcn.h>

#include <memory>
#include <string>

#include <ricci/core/error.hpp>

#include "core/adaptive_team.hpp"
#include "values.hpp"

namespace ricci::python {
namespace {

/// The threads of the OpenMP runtime that a loaded library uses. A wheel carries its own copy of
/// the runtime, whose idle threads spin for milliseconds, and would hold up a second team.
class HostOpenMp final : public AdaptiveTeam {
 public:
  explicit HostOpenMp(const char* library)
      : library_(dlopen(library, RTLD_NOW | RTLD_NOLOAD), dlclose) {
    if (!library_) throw Error(std::string(library) + " is not loaded");
    // This is how GCC compiles a parallel region, and LLVM's and Intel's runtimes serve it too.
    parallel_ = reinterpret_cast<Parallel>(dlsym(library_.get(), "GOMP_parallel"));
    thread_number_ = reinterpret_cast<int (*)()>(dlsym(library_.get(), "omp_get_thread_num"));
    if (parallel_ == nullptr || thread_number_ == nullptr) {
      throw Error(std::string(library) + " uses no OpenMP runtime with GCC's interface");
    }
  }

 private:
  using Parallel = void (*)(void (*region)(void*), void* data, unsigned threads, unsigned flags);

  void run_region(int threads, Work work, void* state) override {
    auto region = [&] { work(state, thread_number_()); };
    parallel_([](void* body) { (*static_cast<decltype(region)*>(body))(); }, &region,
              static_cast<unsigned>(threads), 0);
  }

  std::unique_ptr<void, int (*)(void*)> library_;
  Parallel parallel_ = nullptr;
  int (*thread_number_)() = nullptr;
};

}  // namespace

Executor* read_executor(nb::handle value) {
  if (value.is_none()) return nullptr;
  if (!nb::isinstance<HostOpenMp>(value)) refuse<DTypeError>("_executor", "a HostOpenMp", value);
  return nb::cast<HostOpenMp*>(value);
}

void bind_host_openmp(nb::module_& module) {
  nb::class_<HostOpenMp>(module, "HostOpenMp", nb::is_final())
      .def(
          "__init__",
          [](HostOpenMp* self, const nb::bytes& library) {
            new (self) HostOpenMp(library.c_str());
          },
          nb::arg("library"));
}

}  // namespace ricci::python
