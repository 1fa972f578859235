#include "plan/order/budget.hpp"

#include <algorithm>

#include <ricci/core/error.hpp>

namespace ricci {
namespace {

/// The work between two looks at the clock, each of which takes some 30 ns.
constexpr double work_per_look = 20e3;

/// Finishing a tree takes as long as building it so often: it is assembled, ordered, sliced and
/// described.
constexpr double finishing_builds = 8;

/// The share of the time limit by which a search may overrun it, rather than give up a better tree.
constexpr double grace = 0.04;

}  // namespace

Budget::Budget(double seconds, const Context& context)
    : context_(context), progress_(context.monitor), limit_(1e9 * seconds) {
  if (is_timed()) start_ = std::chrono::steady_clock::now();
}

double Budget::elapsed() const {
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start_)
      .count();
}

bool Budget::reserve_for(double work) {
  const double needed = finishing_builds * work;
  if (!is_timed() || needed <= reserved_) return true;
  if (elapsed() + needed > limit_ * (1 + grace)) return false;
  reserved_ = needed;
  return true;
}

void Budget::report() {
  if (!progress_.is_watched()) return;
  if (is_timed()) progress_.enter(std::min(1.0, elapsed() / limit_), 0);
  progress_.report(0);
}

void Budget::check() const {
  if (progress_.cancelled()) throw Interrupted();
}

Meter::Meter(Budget& budget, double allowance, bool reports)
    : budget_(&budget), allowance_(allowance), reports_(reports) {
  if (budget.is_timed()) start_ = seen_ = budget.elapsed();
}

void Meter::look() {
  next_look_ = work_ + work_per_look;
  if (reports_) budget_->report();
  stopped_ = is_cancelled();
  if (!budget_->is_timed()) return;
  seen_ = budget_->elapsed();
  stopped_ = stopped_ || budget_->left() <= 0;
}

}  // namespace ricci
