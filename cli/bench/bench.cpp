#include "bench/bench.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <set>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ricci/core/error.hpp>
#include <ricci/core/refusal.hpp>
#include <ricci/runtime/devices.hpp>

#include "file_names.hpp"
#include "io/text_file.hpp"
#include "io/trying.hpp"
#include "json/bench_records.hpp"
#include "output.hpp"
#include "values.hpp"

namespace ricci::cli {
namespace {

void check_record_files(const Benchmark& benchmark) {
  for (const std::string& path : benchmark.outputs) {
    if (!has_extension(path, ".csv") && !has_extension(path, ".json")) {
      throw UsageError(fmt::format("'{}' names no format: it must end in .csv or .json", path));
    }
    if (benchmark.file) check_spares(path, {&*benchmark.file, 1});
  }
  check_outputs({}, benchmark.outputs);
}

std::vector<Case> gather_cases(const Benchmark& benchmark) {
  if (!benchmark.file) return sweep_cases(benchmark.sweep, benchmark.conditions.data.seed);
  return io::trying_to("read", *benchmark.file,
                       [&] { return parse_cases(io::TextFile(*benchmark.file).text()); });
}

std::string place_of(std::span<const Case> cases, std::size_t index) {
  const Index line = cases[index].line;
  return fmt::format("case {}{}", index + 1, line > 0 ? fmt::format(", line {}", line) : "");
}

/// Such as "a=30,b=20".
std::string label_extents(const Case& job) {
  std::vector<std::string> items;
  std::set<std::string> seen;
  for (std::size_t tensor = 0; tensor < job.shapes.size(); ++tensor) {
    for (std::size_t axis = 0; axis < job.shapes[tensor].size(); ++axis) {
      const std::string& label = job.pattern.labels[tensor][axis];
      if (!seen.insert(label).second) continue;
      items.push_back(fmt::format("{}={}", label, job.shapes[tensor][axis]));
    }
  }
  return fmt::format("{}", fmt::join(items, ","));
}

/// Each row appears as soon as its case has run.
std::vector<Measurement> run_and_print(std::span<const Case> cases, const Conditions& conditions) {
  std::size_t width = 0;
  for (const Case& job : cases) width = std::max(width, job.text.size());
  constexpr std::string_view row = "{:>4}  {:>10}  {:>9}  {:>9}  {:<5}  {:<{}}  {}\n";
  fmt::print(row, "case", "ms", "GFLOP/s", "flop/byte", "check", "pattern", width, "extents");
  std::vector<Measurement> all;
  for (const Case& job : cases) {
    std::fflush(stdout);
    const Measurement& found = all.emplace_back(
        on_behalf_of(place_of(cases, all.size()), [&] { return measure(job, conditions); }));
    fmt::print(row, all.size(), fmt::format("{:.4f}", 1e3 * found.seconds),
               fmt::format("{:.2f}", found.gflops()), fmt::format("{:.2f}", found.intensity()),
               found.deviation.is_right() ? "ok" : "WRONG", job.text, width, label_extents(job));
  }
  return all;
}

void print_mean(std::span<const Measurement> all, const Conditions& conditions) {
  double logarithms = 0;
  for (const Measurement& found : all) logarithms += std::log(found.gflops());
  const std::string threads =
      fmt::format("{} thread{}", num_threads(), num_threads() == 1 ? "" : "s");
  fmt::print("\ngeometric mean  {:.2f} GFLOP/s in {} on {} ({})\n",
             std::exp(logarithms / static_cast<double>(all.size())), name_of(conditions.data.dtype),
             name_of(conditions.device),
             conditions.device.is_cpu() ? threads : device_info(conditions.device).model);
  std::fflush(stdout);
}

void refuse_wrong_results(std::span<const Case> cases, std::span<const Measurement> all) {
  const auto is_wrong = [](const Measurement& found) { return !found.deviation.is_right(); };
  const auto first = std::ranges::find_if(all, is_wrong);
  if (first == all.end()) return;
  throw Error(fmt::format(
      "wrong results: {} of {}; in {}, the error is {:.2g}, and rounding explains {:.2g}",
      std::ranges::count_if(all, is_wrong), all.size(), place_of(cases, first - all.begin()),
      first->deviation.error, first->deviation.tolerance));
}

}  // namespace

void run_benchmark(const Benchmark& benchmark) {
  const Conditions& conditions = benchmark.conditions;
  check_record_files(benchmark);
  const std::vector<Case> cases = gather_cases(benchmark);
  device_info(conditions.device);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    on_behalf_of(place_of(cases, i), [&] { check_room(cases[i], conditions); });
  }

  const std::vector<Measurement> all = run_and_print(cases, conditions);
  print_mean(all, conditions);
  std::vector<StagedFile> files;
  for (const std::string& path : benchmark.outputs) {
    const auto format = has_extension(path, ".csv") ? records_as_csv : records_as_json;
    files.push_back(stage_text(path, format(cases, all, conditions)));
  }
  commit_all(files);
  refuse_wrong_results(cases, all);
}

}  // namespace ricci::cli
