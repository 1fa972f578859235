#include "arguments.hpp"

#include <algorithm>
#include <utility>

#include <CLI/CLI.hpp>

#include <ricci/core/error.hpp>
#include <ricci/version.hpp>

#include "commands.hpp"
#include "values.hpp"

namespace ricci::cli {
namespace {

constexpr const char* main_footer = R"(Run 'ricci COMMAND --help' for a command's options.
Exit status: 0 on success, 1 for a failed job, 2 for wrong usage.)";

constexpr const char* einsum_footer = R"(Examples:
  ricci einsum 'ij,jk->ik' a.npy b.npy -o c.npy
  ricci einsum 'ij,jk->ik' a.npy b.npy --alpha 2 --beta 1 --c c.npy -o c.npy

Quote the pattern, or the shell takes '>' for a redirection.)";

constexpr const char* explain_footer = R"(Examples:
  ricci explain 'ij,jk,kl->il' 100x200 200x5 5x300
  ricci explain 'ij,j->i' a.npy 200 --dtype float32)";

/// CLI11 would take a pattern that starts with "->" for an option. This goes before it while the
/// arguments are parsed; no real argument can hold a NUL.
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

void add_job(CLI::App& command, Job& job, const std::string& operands_help) {
  add_value(command, {"PATTERN", "", "The contraction in NumPy's einsum notation"}, job.pattern,
            unshielded)
      ->required();
  command.add_option("OPERANDS", job.operands, operands_help)->type_name("")->required();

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
  add_value(command,
            {"--optimize", "ORDER", "auto (default), none, greedy, optimal, or '(1,2),(0,1)'"},
            options.optimize, parse_optimize);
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

/// Parses the arguments. Returns false if they asked for help or the version, which it prints.
bool parse(CLI::App& app, std::vector<std::string> arguments) {
  for (std::string& argument : arguments) {
    if (argument.starts_with("->")) argument.insert(0, 1, shield);
  }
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
    throw UsageError(error.what() + ("\nRun 'ricci " + command + "--help' for the usage."));
  }
}

}  // namespace

void dispatch(std::vector<std::string> arguments) {
  CLI::App app("Ricci: tensor algebra in index notation, on .npy files.", "ricci");
  app.set_version_flag("--version", "ricci " + std::string(version));
  app.require_subcommand(0, 1);

  Job job;
  std::string output;
  CLI::App* einsum_command = app.add_subcommand("einsum", "Contract .npy files into a new one");
  add_value(*einsum_command, {"-o,--output", "FILE", "The .npy file to write; it may be an input"},
            output, unshielded);
  add_job(*einsum_command, job, "A .npy file for each term of the pattern");
  einsum_command->footer(einsum_footer);

  CLI::App* explain_command =
      app.add_subcommand("explain", "Show a contraction's steps and costs without running it");
  add_job(*explain_command, job, "For each term a .npy file, a shape such as 100x200, or 'scalar'");
  explain_command->footer(explain_footer);

  std::vector<std::string> files;
  CLI::App* info_command = app.add_subcommand("info", "Describe this machine, or .npy files");
  info_command->add_option("FILES", files, "Show the dtype, shape and order of these files")
      ->type_name("");
  // Commands inherit a footer that is set before they are added.
  app.footer(main_footer);

  if (!parse(app, std::move(arguments))) return;
  if (einsum_command->parsed()) {
    if (output.empty()) throw UsageError("einsum needs a file for its result: add -o FILE.npy");
    einsum(job, output);
  } else if (explain_command->parsed()) {
    explain(job);
  } else if (info_command->parsed()) {
    info(files);
  } else {
    throw UsageError("a command is needed\n\n" + app.help());
  }
}

}  // namespace ricci::cli
