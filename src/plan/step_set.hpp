#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "plan/backend.hpp"

namespace ricci {

/// The distinct steps of a program. Pieces, chains and lattices repeat a few many times.
class StepSet {
 public:
  struct Entry {
    Step step;
    const Backend* backend;
    std::size_t scratch_limit;

    friend bool operator==(const Entry&, const Entry&) = default;
  };

  /// The number of this entry, or of an equal one that came before.
  std::size_t add(Entry entry);

  /// Prepares every entry, on `threads` threads if there are many. Throws `Interrupted` once
  /// `progress` is cancelled.
  std::vector<std::unique_ptr<const PreparedStep>> prepare(int threads, const Context& context,
                                                           Progress& progress) const;

 private:
  struct Hash {
    std::size_t operator()(const Entry& entry) const;
  };

  std::unordered_map<Entry, std::size_t, Hash> numbers_;
};

}  // namespace ricci
