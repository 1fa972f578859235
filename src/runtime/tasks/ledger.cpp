#include "runtime/tasks/ledger.hpp"

#include <algorithm>
#include <iterator>

namespace ricci::detail {
namespace {

/// The first segment that ends after an address.
auto first_beyond(auto& segments, std::uintptr_t address) {
  const auto next = segments.upper_bound(address);
  return next != segments.begin() && std::prev(next)->second.end > address ? std::prev(next) : next;
}

}  // namespace

void Ledger::for_each_conflict(const Claim& claim, const Visit& visit) const {
  for (auto at = first_beyond(segments_, claim.begin);
       at != segments_.end() && at->first < claim.end; ++at) {
    const Segment& segment = at->second;
    if (segment.holder != nullptr) visit(*segment.holder, segment.written && claim.reads);
    if (!claim.exclusive) continue;
    for (Node* const reader : segment.readers) visit(*reader, false);
  }
}

void Ledger::split_at(std::uintptr_t address) {
  const auto at = first_beyond(segments_, address);
  if (at == segments_.end() || at->first >= address) return;
  segments_.emplace_hint(std::next(at), address, at->second);
  at->second.end = address;
}

void Ledger::add_reader(const Claim& claim, Node& task) {
  split_at(claim.begin);
  split_at(claim.end);
  auto at = segments_.lower_bound(claim.begin);
  for (std::uintptr_t next = claim.begin; next < claim.end; next = (at++)->second.end) {
    if (at == segments_.end() || at->first > next) {
      const std::uintptr_t end = at == segments_.end() ? claim.end : std::min(at->first, claim.end);
      at = segments_.emplace_hint(at, next, Segment{end});
    }
    at->second.readers.insert(&task);
  }
}

void Ledger::join_within(const Claim& claim) {
  auto at = first_beyond(segments_, claim.begin);
  for (auto next = std::next(at); next != segments_.end() && next->first < claim.end;) {
    if (next->second.written != at->second.written) {
      at = next++;
      continue;
    }
    at->second.end = next->second.end;
    next = segments_.erase(next);
  }
}

void Ledger::add(Node& task) {
  // As a reader it takes all the memory that it needs, and displaces nobody yet.
  try {
    for (const Claim& claim : task.claims) add_reader(claim, task);
  } catch (...) {
    for (const Claim& claim : task.claims) remove(claim, task);
    throw;
  }
  for (const Claim& claim : task.claims) {
    if (!claim.exclusive) continue;
    const auto end = segments_.lower_bound(claim.end);
    for (auto at = segments_.lower_bound(claim.begin); at != end; ++at) {
      at->second = {at->second.end, &task, claim.writes};
    }
  }
  for (const Claim& claim : task.claims) {
    if (claim.exclusive) join_within(claim);
  }
}

void Ledger::remove(const Claim& claim, Node& task) {
  auto at = first_beyond(segments_, claim.begin);
  while (at != segments_.end() && at->first < claim.end) {
    Segment& segment = at->second;
    if (claim.exclusive && segment.holder == &task) segment.holder = nullptr;
    segment.readers.erase(&task);
    at = segment.holder == nullptr && segment.readers.empty() ? segments_.erase(at) : std::next(at);
  }
}

}  // namespace ricci::detail
