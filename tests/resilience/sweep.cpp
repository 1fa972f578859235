#include "sweep.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <iterator>
#include <limits>
#include <new>
#include <string>
#include <thread>

#include <ricci/core/error.hpp>
#include <ricci/ricci.hpp>

#include "heap.hpp"
#include "support/seeds.hpp"

namespace ricci::test {
namespace {

constexpr std::int64_t all_later = std::numeric_limits<std::int64_t>::max();

/// What is made on first use, such as a thread, stays too. But only a leak comes back in each pass.
constexpr int passes_that_show_a_leak = 3;

struct Holdings {
  static Holdings now() {
    const auto files = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
    return {heap_use(), files};
  }

  bool exceed(const Holdings& other) const {
    return heap.blocks > other.heap.blocks || heap.mapped_bytes > other.heap.mapped_bytes ||
           files > other.files;
  }

  HeapUse heap;
  std::ptrdiff_t files;
};

class Sweep {
 public:
  Sweep(const Values& expected, const std::function<Values()>& call, const SweepOptions& options)
      : expected_(expected), call_(call), options_(options) {}

  /// Empty if all is well.
  std::string run() {
    // No call succeeds in between, so that what is made on first use meets failures too.
    for (std::int64_t first = 0; fault_.empty(); first += 1 + (first / 32)) {
      empty_caches(options_.keeps_plans);
      attempt(first, all_later);
      if (Shortage::allocations() <= first) break;
    }
    empty_caches(options_.keeps_plans);
    attempt(0, 0);
    const std::int64_t allocations = Shortage::allocations();
    if (allocations == 0) return "the call allocates nothing";

    for (int pass = 0; pass < passes_that_show_a_leak && fault_.empty(); ++pass) {
      empty_caches(false);
      const Holdings before = Holdings::now();
      fail_in_turn(allocations);
      empty_caches(false);
      if (returns_to(before)) return fault_;
    }
    return fault_.empty() ? "it leaks" : fault_;
  }

 private:
  static void empty_caches(bool keeps_plans) {
    if (!keeps_plans) clear_plan_cache();
    release_pooled_memory();
  }

  /// The thread that has run a task lets go of it a moment after the wait has ended.
  static bool returns_to(const Holdings& before) {
    for (int look = 0; look < 100; ++look) {
      if (!Holdings::now().exceed(before)) return true;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return false;
  }

  void fail_in_turn(std::int64_t allocations) {
    const std::int64_t points = std::ssize(seeds(RICCI_MOST_POINTS / options_.slowness));
    const std::int64_t stride = 1 + ((allocations - 1) / points);
    if (options_.keeps_plans) attempt(0, 0);
    for (std::int64_t first = 0; first < allocations && fault_.empty(); first += stride) {
      for (const std::int64_t count : {std::int64_t{1}, all_later}) {
        empty_caches(options_.keeps_plans);
        attempt(first, count);
        attempt(first, 0);
      }
    }
  }

  void attempt(std::int64_t first, std::int64_t count) {
    const std::string fault = fault_of(first, count);
    if (fault.empty() || !fault_.empty()) return;
    fault_ = (count == 0 ? "after a shortage" : count == 1 ? "with one failure" : "with no memory");
    fault_ += " at allocation " + std::to_string(first) + ", " + fault;
  }

  std::string fault_of(std::int64_t first, std::int64_t count) const {
    const auto has_struck = [&] { return count > 0 && Shortage::allocations() > first; };
    try {
      const Shortage shortage(first, count);
      const auto is_near = [&](double x, double y) {
        return std::abs(x - y) <= options_.tolerance;
      };
      if (std::ranges::equal(call_(), expected_, is_near)) return {};
    } catch (const std::bad_alloc&) {
      return has_struck() ? "" : "it lacks memory that it was never refused";
    } catch (const Error& error) {
      const std::string message = error.what();
      return has_struck() && message.find("memory") != std::string::npos ? "" : "Error: " + message;
    } catch (const std::exception& error) {
      return std::string("it throws ") + error.what();
    }
    return "the result is wrong";
  }

  const Values& expected_;
  const std::function<Values()>& call_;
  SweepOptions options_;
  /// The first.
  std::string fault_;
};

}  // namespace

testing::AssertionResult survives_shortages(const Values& expected,
                                            const std::function<Values()>& call,
                                            const SweepOptions& options) {
  const std::string fault = Sweep(expected, call, options).run();
  return fault.empty() ? testing::AssertionSuccess() : testing::AssertionFailure() << fault;
}

Values values_of(const MixedTensor& tensor) {
  const Respite respite;
  const AnyTensor dense = tensor.is_sparse() ? sparse::to_dense(tensor.sparse()) : tensor.dense();
  const HostAccess<const double> elements = dense.read<double>();
  return {elements.begin(), elements.end()};
}

Array einsum_by_loops(std::string_view pattern, const std::vector<Array>& inputs) {
  std::vector<std::string_view> terms;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    terms.push_back(pattern.substr(0, pattern.find_first_of(",-")));
    pattern.remove_prefix(terms.back().size() + 1);
  }
  AxisValues extents;
  for (const char label : pattern.substr(1)) {
    std::size_t i = 0;
    while (terms[i].find(label) == std::string_view::npos) ++i;
    extents.push_back(inputs[i].layout.extents[terms[i].find(label)]);
  }
  terms.push_back(pattern.substr(1));
  Array result(extents);
  result.values = loop_nest(terms, inputs, result);
  return result;
}

}  // namespace ricci::test
