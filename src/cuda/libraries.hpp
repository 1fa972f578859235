#pragma once

// What a `Gpu` makes on first use. Each works on the GPU of that index.

#include <memory>

#include "device/driver.hpp"

namespace ricci::cuda {

class Launcher;

std::shared_ptr<Launcher> make_launcher(int index);
std::shared_ptr<device::SparseLibrary> make_sparse_library(int index);
/// It takes its memory from the driver.
std::shared_ptr<device::DenseLibrary> make_dense_library(device::Driver& driver, int index);

}  // namespace ricci::cuda
