#include <ricci/ricci.h>

#include <array>
#include <memory>
#include <new>
#include <stdexcept>

#include "heap.hpp"
#include "sweep.hpp"

namespace ricci::test {
namespace {

/// Turns a status into what the sweep expects of C++.
void require(ricci_status status) {
  if (status == RICCI_OK) return;
  if (status == RICCI_ERROR_MEMORY) throw std::bad_alloc();
  const Respite respite;
  throw std::logic_error(std::string(ricci_status_name(status)) + ": " + ricci_error_message());
}

/// The handle that `make` writes to its argument, which a failure must leave null.
template <class Handle, class Make>
auto made(void (*destroy)(Handle*), Make make) {
  Handle* handle = nullptr;
  const ricci_status status = make(&handle);
  if ((status == RICCI_OK) != (handle != nullptr)) require(RICCI_ERROR_INTERNAL);
  require(status);
  return std::unique_ptr<Handle, void (*)(Handle*)>(handle, destroy);
}

ricci_view view_of(const Array& array) {
  ricci_view view{};
  view.data = array.values.data();
  view.dtype = RICCI_FLOAT64;
  view.rank = static_cast<std::int32_t>(array.layout.extents.size());
  view.extents = array.layout.extents.data();
  return view;
}

class CShortage : public testing::Test {
 protected:
  /// `call` writes the product to a view. The C library has a cache and a pool of its own.
  testing::AssertionResult survives(const std::function<void(const ricci_view&)>& call) const {
    return survives_shortages(product.values, [&] {
      const std::shared_ptr<void> clearing(nullptr, [](void* /*none*/) {
        ricci_clear_plan_cache();
        ricci_release_memory(RICCI_CPU);
      });
      const Array out(product.layout.extents);
      call(view_of(out));
      return out.values;
    });
  }

  const Array a{{5, 7}};
  const Array b{{7, 6}};
  const Array product = einsum_by_loops("ij,jk->ik", {a, b});
  const std::array<ricci_view, 2> inputs{view_of(a), view_of(b)};
};

TEST_F(CShortage, APlan) {
  ricci_formula formula{};
  formula.pattern = "ij,jk->ik";
  EXPECT_TRUE(survives([&](const ricci_view& out) {
    const auto plan = made(ricci_plan_destroy, [&](ricci_plan** handle) {
      return ricci_plan_create(&formula, &out, 2, inputs.data(), nullptr, handle);
    });
    const char* text = nullptr;
    require(ricci_plan_explain(plan.get(), &text));
    require(ricci_plan_run(plan.get(), &out, 2, inputs.data(), nullptr));
  }));
}

TEST_F(CShortage, ATaskOnATensor) {
  EXPECT_TRUE(survives([&](const ricci_view& out) {
    const auto tensor = made(ricci_tensor_destroy, [&](ricci_tensor** handle) {
      return ricci_tensor_create(RICCI_FLOAT64, 2, out.extents, RICCI_CPU, handle);
    });
    ricci_view whole{};
    whole.tensor = tensor.get();
    const auto task = made(ricci_task_destroy, [&](ricci_task** handle) {
      ricci_options options{};
      options.task = handle;
      return ricci_einsum("ij,jk->ik", &whole, 2, inputs.data(), &options);
    });
    require(ricci_task_wait(task.get()));
    require(ricci_copy(&out, &whole, nullptr));
  }));
}

TEST_F(CShortage, ASparseOperand) {
  EXPECT_TRUE(survives([&](const ricci_view& out) {
    const auto matrix = made(ricci_sparse_destroy, [&](ricci_sparse** handle) {
      return ricci_sparse_from_dense(inputs.data(), nullptr, handle);
    });
    std::array mixed{ricci_view{}, inputs[1]};
    mixed[0].sparse = matrix.get();
    require(ricci_einsum("ij,jk->ik", &out, 2, mixed.data(), nullptr));
  }));
}

}  // namespace
}  // namespace ricci::test
