#include "planned_job.hpp"

#include <algorithm>
#include <cstddef>
#include <map>
#include <span>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include <ricci/core/error.hpp>
#include <ricci/notation/parse.hpp>
#include <ricci/verbs/erased.hpp>

#include "core/memory.hpp"
#include "file_names.hpp"
#include "notation/binding.hpp"
#include "progress_bar.hpp"

namespace ricci::cli {
namespace {

using AnyPlan = std::variant<io::FilePlan, SparsePlan>;

/// What the process takes beside a call: its code, its heap, and the stack of each thread.
constexpr std::size_t process_bytes = 12 * mebibyte;
constexpr std::size_t thread_bytes = 128 * kibibyte;

template <class T>
T entry(const std::vector<T>& list, std::string_view option, const Job& job, std::size_t operand,
        T otherwise) {
  if (list.size() <= 1) return list.empty() ? otherwise : list[0];
  if (list.size() == job.operands.size()) return list[operand];
  throw UsageError(fmt::format("{} has {} entries, but needs one, or one for each operand", option,
                               list.size()));
}

std::vector<Transform> transforms_of(const Job& job) {
  std::vector<Transform> transforms;
  if (job.verb != Verb::map) return transforms;
  for (std::size_t i = 0; i < job.operands.size(); ++i) {
    transforms.push_back({entry(job.unaries, "--unary", job, i, Unary::identity),
                          entry(job.scales, "--scale", job, i, Scalar(1))});
  }
  return transforms;
}

/// Whether the job may turn out to compute nothing. Only its plan shows the reducers of `einops`.
bool may_only_move(const Job& job) {
  return (job.verb == Verb::rearrange || job.verb == Verb::repeat || job.verb == Verb::einops) &&
         job.operands.size() == 1 && !job.c && !job.options.dtype && job.options.alpha.is_one() &&
         job.destination.file_format() == FileFormat::npy;
}

/// The operands and then C, each fitted to its term. A file that is named twice is read once.
std::vector<Input> open_files(const Job& job, const notation::Pattern& pattern, Purpose purpose) {
  const NpyElements accepted = may_only_move(job) ? NpyElements::fixed_size : NpyElements::numbers;
  std::map<std::string, Input> opened;
  std::vector<Input> files;
  files.reserve(job.operands.size() + 1);
  const auto open = [&](const std::string& name, const notation::Term* term) {
    if (const auto shape = purpose == Purpose::explain ? parse_shape(name) : std::nullopt) {
      files.emplace_back(contiguous_layout(job.options.dtype.value_or(DType::float64), *shape));
      return;
    }
    files.push_back(opened.try_emplace(name, name, job.shapes, accepted).first->second);
    if (term != nullptr && term->axes.size() == 1 && !term->has_ellipsis) {
      files.back().take_as_vector();
    }
  };
  const std::size_t first_input = pattern.is_assignment ? 1 : 0;
  for (std::size_t i = 0; i < job.operands.size(); ++i) {
    const bool has_term = i < first_input + pattern.inputs.size();
    open(job.operands[i], i < first_input ? &pattern.output
                          : has_term      ? &pattern.inputs[i - first_input]
                                          : nullptr);
  }
  if (job.c) open(*job.c, &pattern.output);
  return files;
}

/// What the limit leaves for the workspace, beside the copies of byte-swapped files.
std::size_t room_within(std::size_t limit, std::span<const Input> files) {
  if (limit == unlimited) return unlimited;
  std::size_t copied = 0;
  for (const Input& file : files) copied += file.copied_bytes();
  if (copied <= limit) return limit - copied;
  throw Error(fmt::format("copying the byte-swapped files takes {} bytes, but --memory-limit is {}",
                          copied, limit));
}

/// The dtype of an assignment's sparse result, which widens rather than lose a part of the values.
DType assigned_dtype(DType destination, std::span<const Operand> inputs) {
  SmallVector<DType> dtypes = {destination};
  for (const Operand& input : inputs) dtypes.push_back(input.layout.dtype);
  return promote(dtypes);
}

/// `plan` takes the options.
template <class MakePlan>
AnyPlan plan_within_limit(Options options, std::size_t Options::* limit, MakePlan plan) {
  ProgressBar progress("searching");
  options.context.monitor = &progress;
  try {
    return plan(options);
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& refusal) {
    if (std::exchange(options.*limit, unlimited) == unlimited) throw;
    // Once a plan without the limit is made, only the limit can be to blame for the refusal.
    options.optimize.seconds = 0;
    plan(options);
    throw Error(fmt::format("--memory-limit is too low: {}", refusal.what()));
  }
}

AnyPlan plan_sparse(const Formula& formula, std::span<const Operand> inputs, const Layout* output,
                    Options options, std::span<const Input> files) {
  // `memory_limit` would count a sparse result.
  options.workspace_limit = room_within(std::exchange(options.memory_limit, unlimited), files);
  return plan_within_limit(options, &Options::workspace_limit, [&](const Options& chosen) {
    return SparsePlan(formula, inputs, output, chosen).with_context({});
  });
}

AnyPlan plan_dense(const Formula& formula, const io::FileCall& call, const Options& options) {
  return plan_within_limit(options, &Options::memory_limit, [&](const Options& chosen) {
    return io::FilePlan(formula, call, chosen);
  });
}

/// An assignment's first file is not among the inputs, and is C if anything is.
io::FileCall file_call(const Job& job, std::span<const Input> files,
                       std::span<const Operand> inputs, const Layout* output) {
  const std::size_t first = job.operands.size() - inputs.size();
  io::FileCall call{.inputs = {},
                    .c = (first > 0 ? files.front() : files.back()).npy_path(),
                    .output = output,
                    .result_in_file = job.destination.file_format() == FileFormat::npy,
                    .opaque = files.front().opaque(),
                    .taken_bytes = process_bytes + (num_threads() * thread_bytes)};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    call.inputs.push_back({inputs[i], files[first + i].npy_path()});
  }
  return call;
}

}  // namespace

const Path& PlannedJob::path() const {
  return std::visit([](const auto& any) -> const Path& { return any.path(); }, plan);
}

ResolvedJob::ResolvedJob(const Job& given, const std::optional<std::string>& drawing)
    : job(given), sizes(axis_sizes(given.sizes)) {
  check_usage(job);
  if (names_network(job.pattern)) {
    network = read_network(job.pattern);
    job.operands = tensor_files(job.operands, network->network.inputs.size());
  }
  check_files(job, drawing);
  if (network) {
    job.verb = network->pattern ? Verb::einsum : Verb::contract;
    job.pattern = network->pattern ? *network->pattern : word_pattern(network->network);
  }
  optimize = choose_order(job.order, network ? network->path : std::nullopt);
}

PlannedJob plan_job(const ResolvedJob& resolved, Purpose purpose) {
  const Job& job = resolved.job;
  const std::vector<Transform> transforms = transforms_of(job);
  Formula formula = resolved.formula();
  formula.reducer = job.reducer.value_or(Reducer::sum);
  formula.transforms = transforms;
  formula.join = job.join.value_or(Join::add);

  Options options = job.options;
  options.optimize = resolved.optimize;
  const Destination& destination = job.destination;
  const Format format = purpose == Purpose::run ? destination.result_format() : destination.format;
  // The other verbs give a dense result, which is made sparse when it is saved.
  if (job.contracts()) options.format = format;

  const notation::Pattern pattern = notation::parse(job.pattern, notation::dialect_of(job.verb));
  std::vector<Input> files = open_files(job, pattern, purpose);
  const auto is_sparse = [](const Input& file) { return file.operand().sparse != nullptr; };
  const bool may_be_sparse =
      std::ranges::any_of(files, is_sparse) || options.format == Format::sparse;
  std::vector<Operand> inputs;
  inputs.reserve(files.size());
  for (Input& file : files) {
    if (purpose == Purpose::run && may_be_sparse) file.map();
    inputs.push_back(job.contracts() ? file.operand() : file.dense_operand(name_of(job.verb)));
  }
  if (job.keeps_storage && format == Format::automatic && inputs[0].sparse != nullptr) {
    options.format = Format::sparse;
  }
  if (job.c) {
    options.c = inputs.back();
    inputs.pop_back();
  }
  if (resolved.network && !resolved.network->pattern) {
    check_shapes(resolved.network->network, inputs, job.operands);
  }

  std::optional<Layout> output;
  if (pattern.is_assignment) {
    const Operand assigned = inputs.front();
    inputs.erase(inputs.begin());
    erased::apply_assignment(job.pattern, inputs, options);
    if (!options.beta.is_zero()) options.c = assigned;
    const Layout& layout = assigned.layout;
    if (format == Format::sparse || (assigned.sparse != nullptr && format != Format::dense)) {
      // A sparse result is always new, so the plan would not see the destination.
      ricci::bind(formula, inputs, &layout, nullptr);
      options.format = Format::sparse;
      if (!options.dtype) options.dtype = assigned_dtype(layout.dtype, inputs);
    } else {
      output = contiguous_layout(layout.dtype, layout.extents);
    }
  }

  options.opaque = files.front().opaque().has_value();
  const Layout* const layout = output ? &*output : nullptr;
  AnyPlan plan = involves_sparse(inputs, options)
                     ? plan_sparse(formula, inputs, layout, options, files)
                     : plan_dense(formula, file_call(job, files, inputs, layout), options);
  return {std::move(files), std::move(inputs), std::move(plan)};
}

}  // namespace ricci::cli
