#pragma once

#include <gtest/gtest.h>

#include <filesystem>

#include <ricci/io/npy.hpp>
#include <ricci/ricci.hpp>

#include "support/folder.hpp"

#undef NDEBUG
#include <cassert>

/// Runs an example of the documentation in an empty working folder.
class Docs : public testing::Test {
 protected:
  Docs() { std::filesystem::current_path(folder_ / "."); }
  ~Docs() override { std::filesystem::current_path(before_); }

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
  ricci::test::Folder folder_;
};
