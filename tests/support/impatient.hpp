#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <thread>
#include <vector>

#include <ricci/core/context.hpp>

namespace ricci::test {

/// Ends a run at its report number `patience`. It fails the test if a report is out of range, or
/// comes from another thread than the one that made it.
class Impatient final : public Monitor {
 public:
  explicit Impatient(std::size_t patience = 1) : patience_(patience) {}

  bool keep_going(double done) noexcept override {
    EXPECT_EQ(std::this_thread::get_id(), caller_);
    EXPECT_TRUE(done >= 0 && done <= 1) << done;
    heard_.push_back(done);
    return heard_.size() < patience_;
  }

  const std::vector<double>& heard() const { return heard_; }

 private:
  std::size_t patience_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::vector<double> heard_;
};

}  // namespace ricci::test
