#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>

#include "runtime/tasks/node.hpp"

namespace ricci::detail {

/// For each address, the last task that has it to itself and the tasks that read it after that one.
/// A node that follows these follows all earlier ones, so the work for a task does not grow with
/// the length of the queue.
class Ledger {
 public:
  /// `wrote` says whether the claim reads what the earlier task writes.
  using Visit = std::function<void(Node& earlier, bool wrote)>;

  void for_each_conflict(const Claim& claim, const Visit& visit) const;
  /// Adds all the task's claims, or none if it throws.
  void add(Node& task);
  void remove(const Claim& claim, Node& task);

 private:
  struct Segment {
    std::uintptr_t end = 0;
    Node* holder = nullptr;
    bool written = false;
    std::set<Node*> readers = {};
  };
  using Segments = std::map<std::uintptr_t, Segment>;

  /// Makes an address the border between two segments, if it lies within one.
  void split_at(std::uintptr_t address);
  void add_reader(const Claim& claim, Node& task);
  /// Makes one segment of the neighbours that an exclusive claim has left alike.
  void join_within(const Claim& claim);

  /// By their first address. None overlaps another, and none is without a task.
  Segments segments_;
};

}  // namespace ricci::detail
