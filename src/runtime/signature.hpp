#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <ricci/core/formula.hpp>
#include <ricci/core/options.hpp>

#include "runtime/planned_layout.hpp"

namespace ricci::detail {

/// A call for a plan, all of it borrowed and none of it checked.
struct Request {
  const Formula& formula;
  std::span<const Operand> inputs;
  const Layout* output;
  const Options& options;
  // These stand in for the options of the same name.
  bool may_alias;
  int threads;

  /// Of the pattern and the inputs' layouts, in which nearly all calls differ.
  std::uint64_t hash() const;
};

/// The options that shape a plan, apart from C and a given path.
struct Settings {
  explicit Settings(const Request& request)
      : memory_limit(request.options.memory_limit),
        workspace_limit(request.options.workspace_limit),
        tuning(request.options.tuning),
        device(request.options.device),
        threads(request.threads),
        dtype(request.options.dtype),
        precision(request.options.precision),
        search(request.options.optimize.search),
        may_alias(request.may_alias) {}

  friend bool operator==(const Settings&, const Settings&) = default;

  std::size_t memory_limit;
  std::size_t workspace_limit;
  Tuning tuning;
  Device device;
  int threads;
  std::optional<DType> dtype;
  Precision precision;
  Search search;
  bool may_alias;
};

/// All of a request that shapes its plan: no address, and neither alpha nor beta.
struct Signature {
  /// Throws `Error` for a layout that describes no tensor.
  explicit Signature(const Request& request);

  bool matches(const Request& request) const;
  /// The heap memory that this object holds.
  std::size_t footprint() const;

  Settings settings;
  std::string pattern;
  std::vector<PlannedLayout> inputs;
  std::optional<PlannedLayout> output;
  std::optional<PlannedLayout> addend;
  std::optional<Path> path;
};

/// The heap memory that a path holds.
std::size_t footprint_of(const Path& path);

}  // namespace ricci::detail
