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
  std::shared_ptr<const SharedPlan> get(const Request& request) {
    return get(request, make_shared_plan);
  }
  /// The same for any kind of plan that has a `signature` and a `footprint()`. Requests that match
  /// are for the same kind.
  template <class Shared>
  std::shared_ptr<const Shared> get(const Request& request,
                                    std::shared_ptr<const Shared> (&make)(const Request&)) {
    if (auto plan = look_up(request))
      return std::static_pointer_cast<const Shared>(std::move(plan));
    const std::shared_ptr<const Shared> made = make(request);
    return std::static_pointer_cast<const Shared>(
        insert(request, {made, &made->signature, request.hash(), made->footprint()}));
  }
  void clear();
  Size size() const;

 private:
  struct Entry {
    std::shared_ptr<const void> plan;
    const Signature* signature;
    std::uint64_t hash;
    std::size_t bytes;
  };
  using Entries = std::list<Entry>;

  /// Makes the entry the newest. The lock must be held.
  const Entry* find(const Request& request, std::uint64_t hash);
  std::shared_ptr<const void> look_up(const Request& request);
  /// Returns the entry's plan, or an equal one that another thread has added meanwhile.
  std::shared_ptr<const void> insert(const Request& request, const Entry& entry);

  Size limit_;
  mutable ForkSafeMutex<PlanCache> mutex_;
  /// Newest first.
  Entries entries_;
  std::unordered_multimap<std::uint64_t, Entries::iterator> index_;
  std::size_t bytes_ = 0;
};

/// The cache behind `Plan` and `SparsePlan`.
PlanCache& plan_cache();

}  // namespace ricci::detail
