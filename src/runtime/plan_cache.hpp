#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <unordered_map>

#include "core/fork_safe_mutex.hpp"
#include "runtime/shared_plan.hpp"

namespace ricci::detail {

/// The plans used last, up to a number of them and of their bytes. It is thread-safe.
class PlanCache {
 public:
  struct Size {
    std::size_t plans = 0;
    std::size_t bytes = 0;
  };

  explicit PlanCache(Size limit) : limit_(limit) {}

  /// A hit parses and allocates nothing. A miss plans without holding the lock.
  std::shared_ptr<const SharedPlan> get(const Request& request);
  void clear();
  Size size() const;

 private:
  struct Entry {
    std::shared_ptr<const SharedPlan> plan;
    std::uint64_t hash;
    std::size_t bytes;
  };
  using Entries = std::list<Entry>;

  /// Makes the entry the newest. The lock must be held.
  const Entry* find(const Request& request, std::uint64_t hash);
  std::shared_ptr<const SharedPlan> insert(const Request& request, std::uint64_t hash);

  Size limit_;
  mutable ForkSafeMutex<PlanCache> mutex_;
  /// Newest first.
  Entries entries_;
  std::unordered_multimap<std::uint64_t, Entries::iterator> index_;
  std::size_t bytes_ = 0;
};

/// The cache behind `Plan`.
PlanCache& plan_cache();

}  // namespace ricci::detail
