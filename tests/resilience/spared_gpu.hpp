#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <optional>

#include <ricci/runtime/plan.hpp>

#include "device/registry.hpp"
#include "heap.hpp"
#include "simulated_device.hpp"

namespace ricci::test {

/// A simulated `cuda:0` that a shortage passes over, as it would over a real driver's memory.
class SparedGpu final : device::Driver {
 public:
  using Event = device::Event;
  using Stream = device::Stream;

  explicit SparedGpu(std::size_t bytes) {
    const Respite respite;
    drivers_.list = {this};
    gpu_ = &simulation_.emplace(bytes)[0];
    device::replace_drivers(&drivers_);
  }
  SparedGpu(const SparedGpu&) = delete;
  SparedGpu& operator=(const SparedGpu&) = delete;
  ~SparedGpu() override {
    const Respite respite;
    gpu_->drain();
    clear_plan_cache();
    EXPECT_EQ(gpu_->used_bytes(), 0U);
    simulation_.reset();
  }

 private:
  template <class Member, class... Arguments>
  decltype(auto) spared(Member member, Arguments... arguments) const {
    const Respite respite;
    return std::invoke(member, gpu_, arguments...);
  }

  std::string model() const override { return spared(&Driver::model); }
  std::size_t total_bytes() const override { return gpu_->total_bytes(); }
  std::size_t free_bytes() const override { return gpu_->free_bytes(); }
  std::byte* allocate(std::size_t bytes, Stream stream) override {
    return spared(&Driver::allocate, bytes, stream);
  }
  void deallocate(std::byte* block, Stream stream) noexcept override {
    spared(&Driver::deallocate, block, stream);
  }
  void release_pooled_memory() override { gpu_->release_pooled_memory(); }
  std::byte* allocate_pinned(std::size_t bytes) override {
    return spared(&Driver::allocate_pinned, bytes);
  }
  void deallocate_pinned(std::byte* block) noexcept override { gpu_->deallocate_pinned(block); }

  Stream create_stream() override { return spared(&Driver::create_stream); }
  void destroy_stream(Stream stream) noexcept override { spared(&Driver::destroy_stream, stream); }
  void synchronize_stream(Stream stream) override { spared(&Driver::synchronize_stream, stream); }
  void synchronize_all() override { spared(&Driver::synchronize_all); }

  Event record(Stream stream, bool timed) override {
    return spared(&Driver::record, stream, timed);
  }
  void destroy_event(Event event) noexcept override { spared(&Driver::destroy_event, event); }
  void wait(Stream stream, Event event) override { spared(&Driver::wait, stream, event); }
  bool is_done(Event event) override { return gpu_->is_done(event); }
  void synchronize_event(Event event) override { gpu_->synchronize_event(event); }
  double seconds_between(Event first, Event second) override {
    return gpu_->seconds_between(first, second);
  }

  void copy(std::byte* to, const std::byte* from, std::size_t bytes, Stream stream) override {
    spared(&Driver::copy, to, from, bytes, stream);
  }
  void fill_with_zeros(std::byte* block, std::size_t bytes, Stream stream) override {
    spared(&Driver::fill_with_zeros, block, bytes, stream);
  }

  std::unique_ptr<const Backend> backend(const Tuning& tuning) override {
    return gpu_->backend(tuning);
  }
  device::SparseLibrary& sparse_library() override { return gpu_->sparse_library(); }
  device::DenseLibrary& dense_library() override { return gpu_->dense_library(); }

  device::Drivers drivers_;
  std::optional<Simulation> simulation_;
  SimulatedDevice* gpu_ = nullptr;
};

}  // namespace ricci::test
