#include "runtime/plan_cache.hpp"

#include <iterator>
#include <mutex>

#include "core/memory.hpp"

namespace ricci::detail {
namespace {

constexpr PlanCache::Size default_limit{.plans = 1024, .bytes = 64 * mebibyte};

}  // namespace

std::shared_ptr<const void> PlanCache::look_up(const Request& request) {
  const std::scoped_lock lock(mutex_);
  // A loop repeats its last call, which needs neither a hash nor a trip through the index.
  if (!entries_.empty() && entries_.front().signature->matches(request)) {
    return entries_.front().plan;
  }
  const Entry* entry = find(request, request.hash());
  return entry != nullptr ? entry->plan : nullptr;
}

const PlanCache::Entry* PlanCache::find(const Request& request, std::uint64_t hash) {
  for (auto [slot, end] = index_.equal_range(hash); slot != end; ++slot) {
    if (!slot->second->signature->matches(request)) continue;
    entries_.splice(entries_.begin(), entries_, slot->second);
    return &entries_.front();
  }
  return nullptr;
}

std::shared_ptr<const void> PlanCache::insert(const Request& request, const Entry& entry) {
  const auto& [plan, signature, hash, bytes] = entry;
  if (bytes > limit_.bytes) return plan;

  // Both lists outlive the lock, so that no plan is freed under it.
  Entries added{entry};
  Entries evicted;
  const std::scoped_lock lock(mutex_);
  if (const Entry* from_other_thread = find(request, hash)) return from_other_thread->plan;
  index_.emplace(hash, added.begin());
  entries_.splice(entries_.begin(), added);
  bytes_ += bytes;
  while (entries_.size() > limit_.plans || bytes_ > limit_.bytes) {
    const auto oldest = std::prev(entries_.end());
    auto slot = index_.equal_range(oldest->hash).first;
    while (slot->second != oldest) ++slot;
    index_.erase(slot);
    bytes_ -= oldest->bytes;
    evicted.splice(evicted.end(), entries_, oldest);
  }
  return plan;
}

void PlanCache::clear() {
  Entries evicted;
  const std::scoped_lock lock(mutex_);
  index_.clear();
  evicted.swap(entries_);
  bytes_ = 0;
}

PlanCache::Size PlanCache::size() const {
  const std::scoped_lock lock(mutex_);
  return {.plans = entries_.size(), .bytes = bytes_};
}

PlanCache& plan_cache() {
  // Never destroyed, since other threads may still plan during exit.
  static auto* const cache = new PlanCache(default_limit);
  return *cache;
}

/// Made at load time, so that no `fork` can catch another thread halfway through making it.
[[maybe_unused]] const PlanCache& cache_made_at_load = plan_cache();

}  // namespace ricci::detail
