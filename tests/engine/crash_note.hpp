#pragma once

#include <cstddef>
#include <string_view>

namespace ricci::test {

/// While it lives, a fault, an abort or a sanitizer's report also prints its text. Notes nest,
/// and belong to the main thread.
class CrashNote {
 public:
  explicit CrashNote(std::string_view text);
  CrashNote(const CrashNote&) = delete;
  CrashNote& operator=(const CrashNote&) = delete;
  ~CrashNote();

 private:
  std::size_t outer_length_;
};

}  // namespace ricci::test
