#pragma once

#include <optional>

#include "plan/order/order.hpp"
#include "plan/order/slicing.hpp"
#include "plan/program.hpp"
#include "plan/shortfall.hpp"

namespace ricci {

/// A program that keeps to its room.
struct Fitted {
  Program program;
  /// The flops over those without cuts.
  double overhead = 1;
};

/// Turns the trees of one problem into programs whose workspace keeps to a room, in bytes.
class Fitter {
 public:
  /// Where the fitter may cut, beside what it is asked for.
  struct Demand {
    std::vector<SlicedLabel> cuts = {};
    Index min_slices = 1;
    /// Whether slicing may make the run take any time, because the caller has set a limit.
    bool at_any_cost = false;
    int max_uneven_cuts = SliceGoal::usual_uneven_cuts;
    /// Whether even no cuts at all are a choice, to be left only if nothing else fits.
    bool keeps_cuts = false;
  };

  /// Borrows the problem, the back end and the last three. Only a contraction is `sliceable`.
  Fitter(const Problem& problem, bool sliceable, Demand demand, const Backend& backend,
         const Context& context, Progress& progress, Shortfall& shortfall);

  /// Tries the fastest program, then ever more frugal ones.
  std::optional<Fitted> fit(const Tree& tree, const LabelSet& advice, std::size_t room);
  /// A program faster than `rival`, because its slices keep the intermediates in the caches.
  std::optional<Fitted> fit_in_caches(const Tree& tree, const Program& rival);
  /// The program with the least workspace, which does not depend on any room. Nothing if even its
  /// intermediates are beyond the machine.
  std::optional<Fitted> leanest(const Tree& tree);

  /// The elements that intermediates may hold in a sliced program with this room.
  double elements_in(std::size_t room) const;

 private:
  /// How a room is shared out.
  struct Shares {
    std::size_t reductions;
    /// Nothing for the most that any step wants.
    std::optional<std::size_t> scratch;
    /// Each has an equal part of the room, and the other two shares are for one.
    Lanes lanes = {};
  };

  SliceGoal goal(double bytes) const;
  double log2_bytes(double log2_elements) const;
  std::size_t reduction_share(std::size_t room) const;
  bool surely_fits(const Tree& tree, std::size_t room) const;
  std::optional<Fitted> build(const Tree& tree, const Slicing& slicing, Shares shares,
                              std::size_t arena_room, std::size_t room);
  std::optional<Fitted> squeeze(const Tree& tree, const Slicing& slicing, std::size_t room);
  std::optional<Fitted> slice(const Tree& tree, SliceGoal wanted, std::size_t room,
                              Lanes lanes = {});
  std::optional<Fitted> fit_in_one_lane(const Tree& tree, const LabelSet& advice, std::size_t room);
  std::optional<Fitted> fit_in_lanes(const Tree& tree, const SliceLoop& loop, std::size_t room);

  const Problem& problem_;
  bool sliceable_;
  Demand demand_;
  const Backend& backend_;
  const Context& context_;
  Progress& progress_;
  Shortfall& shortfall_;
  // Of the last program that was built, whether or not it fitted.
  std::size_t needed_ = 0;
  double seconds_ = 0;
};

}  // namespace ricci
