#include "arguments.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include <CLI/CLI.hpp>

#include <ricci/core/error.hpp>
#include <ricci/version.hpp>

#include "commands.hpp"
#include "packing.hpp"
#include "values.hpp"

namespace ricci::cli {
namespace {

constexpr const char* main_footer = R"(Run 'ricci COMMAND --help' for a command's options.
Exit status: 0 on success, 1 for a failed job, 2 for wrong usage.)";

struct VerbCommand {
  Verb verb;
  const char* summary;
  const char* examples;
};

constexpr VerbCommand verb_commands[] = {
    {Verb::einsum, "Contract files, with a character for each axis",
     R"(  ricci einsum 'ij,jk->ik' a.npy b.npy -o c.npy
  ricci einsum 'ij,jk->ik' a.npy b.npy --alpha 2 --beta 1 --c c.npy -o c.npy)"},
    {Verb::contract, "Contract files, with words and groups for the axes",
     R"(  ricci contract 'batch (head d), head d -> batch head' a.npy w.npy -o y.npy
  ricci contract 'D(a,b)+=L+(a,k)*R(k,b)' c.npy a.npy b.npy -o c.npy)"},
    {Verb::rearrange, "Split, permute and merge the axes of a file",
     "  ricci rearrange 'b (h p) w -> b p (h w)' x.npy --size p=2 -o y.npy"},
    {Verb::reduce, "Reduce the axes of a file that the result lacks",
     "  ricci reduce 'b (h 2) (w 2) -> b h w' x.npy --reduction max -o y.npy"},
    {Verb::repeat, "Repeat a file along new axes",
     "  ricci repeat 'h w -> (h p) (w q)' a.npy --size p=2,q=2 -o y.npy"},
    {Verb::einops, "Split, reduce, permute, repeat and merge at once",
     "  ricci einops 'b (h max(p:2)) mean(w) -> h b copy:3' x.npy -o y.npy"},
    {Verb::map, "Element-wise work on one to three permuted and broadcast files",
     "  ricci map 'b i j, j -> j b i' x.npy v.npy --unary relu,identity --scale 1,-2 -o y.npy"},
};

constexpr const char* quoting_hint = "Quote the pattern, or the shell takes '>' for a redirection.";

constexpr const char* explain_footer = R"(Examples:
  ricci explain 'ij,jk,kl->il' 100x200 200x5 5x300
  ricci explain 'ij,j->i' a.npy 200 --dtype float32
  ricci explain --verb reduce 'b (h 2) -> b h' 100x200 --reduction max)";

/// CLI11 would take a pattern that starts with "->" for an option, and a file named "[a,b]" for a
/// list. This goes before them while the arguments are parsed; no real argument can hold a NUL.
constexpr char shield = '\0';

std::string unshielded(std::string text) {
  std::erase(text, shield);
  return text;
}

struct ValueOption {
  std::string name;
  std::string value_name;
  std::string help;
};

template <class Target, class Parse>
CLI::Option* add_value(CLI::App& command, const ValueOption& option, Target& target, Parse parse) {
  const auto store = [name = option.name, &target, parse](const std::string& text) {
    try {
      target = parse(unshielded(text));
    } catch (const UsageError& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  return command.add_option_function<std::string>(option.name, store, option.help)
      ->type_name(option.value_name);
}

CLI::Option* add_files(CLI::App& command, const ValueOption& option,
                       std::vector<std::string>& files) {
  const auto store = [&files](const std::vector<std::string>& names) {
    for (const std::string& name : names) files.push_back(unshielded(name));
  };
  return command.add_option_function<std::vector<std::string>>(option.name, store, option.help)
      ->type_name(option.value_name);
}

/// Adds the options that only some verbs take. Without a verb, it adds them all.
void add_operators(CLI::App& command, Job& job, std::optional<Verb> verb) {
  if (verb != Verb::einsum) {
    add_value(command, {"--size", "NAME=EXTENT", "Extents that the shapes do not settle: p=2,q=3"},
              job.sizes, parse_sizes)
        ->join(',');
  }
  if (verb.value_or(Verb::reduce) == Verb::reduce) {
    add_value(
        command,
        {"--reduction", "NAME", "sum, mean, min, max, prod, any, all, norm1, norm2, norm_max"},
        job.reducer, parse_named<Reducer>)
        ->required(verb.has_value());
  }
  if (verb.value_or(Verb::map) == Verb::map) {
    add_value(command,
              {"--unary", "NAMES", "A function for all operands or for each: exp,identity"},
              job.unaries, parse_unaries);
    add_value(command, {"--scale", "NUMBERS", "A factor for all operands or for each: 2,-0.5"},
              job.scales, parse_scalars);
    add_value(command, {"--join", "NAME", "add (default), multiply, min or max"}, job.join,
              parse_named<Join>);
  }
  if (verb.value_or(Verb::einsum) <= Verb::contract) {
    add_value(command,
              {"--optimize", "ORDER", "auto (default), none, greedy, optimal, or '(1,2),(0,1)'"},
              job.options.optimize, parse_optimize);
  }
}

void add_job(CLI::App& command, Job& job, std::optional<Verb> verb,
             const std::string& operands_help) {
  add_value(command, {"PATTERN", "", "The axes of the operands and of the result"}, job.pattern,
            unshielded)
      ->required();
  add_files(command, {"OPERANDS", "", operands_help}, job.operands)->required();
  add_operators(command, job, verb);

  Options& options = job.options;
  add_value(command, {"--alpha", "NUMBER", "Multiply the result by this: 2, -0.5, 1+2j"},
            options.alpha, parse_scalar);
  CLI::Option* beta = add_value(command, {"--beta", "NUMBER", "Add this times C to the result"},
                                options.beta, parse_scalar);
  CLI::Option* c =
      add_value(command, {"--c", "FILE", "C, of the result's shape"}, job.c, unshielded);
  beta->needs(c);
  c->needs(beta);
  add_value(command, {"--dtype", "DTYPE", "Compute and save in this dtype, such as float32"},
            options.dtype, parse_dtype);
  add_value(command, {"--precision", "NAME", "full (default), float64, tf32 or bfloat16"},
            options.precision, parse_precision);
  add_value(command, {"--memory-limit", "SIZE", "The most memory beside the files, such as 256MiB"},
            options.memory_limit, parse_bytes);
  const auto set_threads = [](int count) {
    try {
      set_num_threads(count);
    } catch (const Error& error) {
      throw CLI::ValidationError("--threads", error.what());
    }
  };
  command
      .add_option_function<int>("--threads", set_threads,
                                "Threads to use (default: OMP_NUM_THREADS, or every core)")
      ->type_name("COUNT");
}

/// The arguments of `pack`, `unpack` and `parse_shape`.
struct PackingArguments {
  std::string pattern;
  std::vector<std::string> files;
  PackedShapes shapes;
  std::vector<std::string> outputs;
};

void add_packing_commands(CLI::App& app, PackingArguments& given) {
  const auto add = [&](const char* name, const char* summary, const std::string& example) {
    CLI::App* command = app.add_subcommand(name, summary)->footer("Example:\n  ricci " + example);
    add_value(*command, {"PATTERN", "", "A word for each axis"}, given.pattern, unshielded)
        ->required();
    return command;
  };
  CLI::App* pack = add("pack", "Join files along '*', and print the shapes that it stood for",
                       "pack 'b * c' token.npy patches.npy -o packed.npy");
  add_files(*pack, {"FILES", "", "The .npy files to join"}, given.files)->required();
  add_files(*pack, {"-o,--output", "FILE", "The .npy file to write"}, given.outputs)
      ->expected(1)
      ->allow_extra_args(false)
      ->required();
  pack->callback([&given] { pack_files(given.pattern, given.files, given.outputs[0]); });

  CLI::App* unpack =
      add("unpack", "Cut a file along '*' into files of given shapes",
          "unpack 'b * c' packed.npy --shapes scalar,14x14 -o token.npy -o patches.npy");
  add_files(*unpack, {"FILE", "", "The .npy file to cut"}, given.files)->expected(1)->required();
  add_value(*unpack, {"--shapes", "SHAPES", "What '*' stands for in each part: scalar,4x5,-1"},
            given.shapes, parse_packed_shapes)
      ->required();
  add_files(*unpack, {"-o,--output", "FILE", "A .npy file to write; once for each shape"},
            given.outputs)
      ->allow_extra_args(false);
  unpack->callback(
      [&given] { unpack_file(given.pattern, given.files[0], given.shapes, given.outputs); });

  CLI::App* sizes = add("parse_shape", "Print the extents of a file's named axes",
                        "parse_shape 'b _ h w' images.npy");
  add_files(*sizes, {"FILE", "", "A .npy file"}, given.files)->expected(1)->required();
  sizes->callback([&given] { print_sizes(given.pattern, given.files[0]); });
}

/// Parses the arguments, and then runs their command. Returns false if they asked for help or the
/// version, which it prints.
bool parse(CLI::App& app, std::vector<std::string> arguments) {
  for (std::string& argument : arguments) {
    if (argument.starts_with("->") || argument.starts_with('[')) argument.insert(0, 1, shield);
  }
  const std::string first = arguments.empty() ? "" : unshielded(arguments.front());
  std::ranges::reverse(arguments);  // CLI11 takes them from the back.
  try {
    app.parse(arguments);
    return true;
  } catch (const CLI::Success& request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    const std::string command = chosen.empty() ? "" : chosen.front()->get_name() + " ";
    const std::string reason = chosen.empty() && !first.starts_with('-')
                                   ? "there is no command '" + first + "'"
                                   : error.what();
    throw UsageError(reason + "\nRun 'ricci " + command + "--help' for the usage.");
  }
}

}  // namespace

void dispatch(std::vector<std::string> arguments) {
  CLI::App app("Ricci: tensor algebra in index notation, on .npy files.", "ricci");
  app.set_version_flag("--version", "ricci " + std::string(version));
  app.require_subcommand(0, 1);

  Job job;
  std::string output;
  for (const auto& [verb, summary, examples] : verb_commands) {
    CLI::App* command = app.add_subcommand(std::string(name_of(verb)), summary);
    add_value(*command, {"-o,--output", "FILE", "The .npy file to write; it may be an input"},
              output, unshielded);
    add_job(*command, job, verb, "A .npy file for each term of the pattern");
    command->footer("Examples:\n" + std::string(examples) + "\n\n" + quoting_hint);
    command->callback([&job, &output, chosen = verb] {
      job.verb = chosen;
      if (output.empty()) {
        throw UsageError(std::string(name_of(chosen)) +
                         " needs a file for its result: add -o FILE.npy");
      }
      run(job, output);
    });
  }
  PackingArguments packing;
  add_packing_commands(app, packing);

  CLI::App* explain_command =
      app.add_subcommand("explain", "Show a job's steps and costs without running it");
  add_value(*explain_command, {"--verb", "NAME", "The command to explain (default: einsum)"},
            job.verb, parse_named<Verb>);
  add_job(*explain_command, job, std::nullopt,
          "For each term a .npy file, a shape such as 100x200, or 'scalar'");
  explain_command->footer(explain_footer)->callback([&job] { explain(job); });

  std::vector<std::string> files;
  CLI::App* info_command = app.add_subcommand("info", "Describe this machine, or .npy files");
  add_files(*info_command, {"FILES", "", "Show the dtype, shape and order of these files"}, files);
  info_command->callback([&files] { info(files); });
  // Commands inherit a footer that is set before they are added.
  app.footer(main_footer);

  if (parse(app, std::move(arguments)) && app.get_subcommands().empty()) {
    throw UsageError("a command is needed\n\n" + app.help());
  }
}

}  // namespace ricci::cli
