#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace ricci {

/// Many short lists of small numbers, end to end in one array.
class IntLists {
 public:
  int size() const { return static_cast<int>(starts_.size()) - 1; }
  /// Of all lists together.
  int items() const { return static_cast<int>(items_.size()); }
  std::span<const int> operator[](int list) const {
    return {items_.data() + starts_[list], items_.data() + starts_[list + 1]};
  }

  void push_back(std::span<const int> list) {
    items_.insert(items_.end(), list.begin(), list.end());
    starts_.push_back(items());
  }

  /// For each number below `count`, the lists that have it, ascending.
  IntLists transposed(std::size_t count) const {
    IntLists result;
    result.starts_.assign(count + 2, 0);
    for (const int item : items_) ++result.starts_[item + 2];
    for (std::size_t i = 2; i < count + 2; ++i) result.starts_[i] += result.starts_[i - 1];
    result.items_.resize(items_.size());
    for (int list = 0; list < size(); ++list) {
      for (const int item : (*this)[list]) result.items_[result.starts_[item + 1]++] = list;
    }
    result.starts_.pop_back();
    return result;
  }

 private:
  std::vector<int> starts_{0};
  std::vector<int> items_;
};

/// Looks a list up in a hash table of list numbers, whose size is a power of 2 and whose free slots
/// hold -1. Gives the slot of an equal list, or else the free one where this list belongs.
template <class ListOf>
int& slot_for(std::span<int> table, std::span<const int> list, const ListOf& list_of) {
  std::uint64_t hash = 1;
  for (const int item : list) hash = (hash + item) * 0x9e3779b97f4a7c15;
  for (std::size_t place = hash >> 32;; ++place) {
    int& slot = table[place & (table.size() - 1)];
    if (slot < 0 || std::ranges::equal(list_of(slot), list)) return slot;
  }
}

}  // namespace ricci
