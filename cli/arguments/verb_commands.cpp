#include <memory>
#include <optional>
#include <string>

#include "arguments/options.hpp"
#include "commands.hpp"

namespace ricci::cli {
namespace {

struct VerbCommand {
  Verb verb;
  const char* summary;
  const char* examples;
};

constexpr VerbCommand verb_commands[] = {
    {Verb::einsum, "Contract files, with a character for each axis",
     R"(  ricci einsum 'ij,jk->ik' a.npy b.npy -o c.npy
  ricci einsum 'ij,jk->ik' a.npy b.npy --alpha 2 --beta 1 --c c.npy -o c.npy
  ricci einsum 'ij,jk->ik' a.npy b.mtx -o c.npy
  ricci einsum 'ij->ij' s.mtx --beta -1 --c t.mtx -o difference.mtx
  ricci einsum network.json 't{}.npy' --memory-limit 1GiB -o result.npy)"},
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
  ricci explain --verb reduce 'b (h 2) -> b h' 100x200 --reduction max
  ricci explain network.json --seconds 0.1 --save-path path.json --draw tree.svg
  ricci explain network.json --path path.json --memory-limit 1GiB --steps 10)";

void add_order(CLI::App& command, OrderChoice& order) {
  CLI::Option* optimize = add_value(
      command, {"--optimize", "ORDER", "auto (default), none, greedy, optimal, or '(1,2),(0,1)'"},
      order.optimize, parse_optimize);
  add_value(command, {"--seconds", "NUMBER", "Search for an order for this long"}, order.seconds,
            parse_amount);
  add_value(command, {"--seed", "NUMBER", "For the search's random choices (default: 0)"},
            order.seed, parse_seed);
  add_value(command, {"--minimize", "NAME", "time (default), flops or size"}, order.minimize,
            parser_of<Objective>({"time", "flops", "size"}));
  add_value(command, {"--path", "FILE", "Follow the path in this JSON file"}, order.path_file,
            unshielded)
      ->excludes(optimize);
  add_value(command, {"--save-path", "FILE", "Write the path as JSON, for --path and NumPy"},
            order.saved_path, unshielded);
}

/// Adds the options that only some verbs take. Without a verb, it adds them all.
void add_operators(CLI::App& command, Job& job, std::optional<Verb> verb) {
  if (verb != Verb::einsum) add_sizes(command, job.sizes);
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
  if (is_contraction(verb.value_or(Verb::einsum))) add_order(command, job.order);
}

void add_job(CLI::App& command, Job& job, std::optional<Verb> verb,
             const std::string& operands_help) {
  const bool takes_network = is_contraction(verb.value_or(Verb::einsum));
  add_value(command,
            {"PATTERN", "",
             takes_network ? "The axes of operands and result, or a network in a .json file"
                           : "The axes of the operands and of the result"},
            job.pattern, unshielded)
      ->required();
  add_files(command, {"OPERANDS", "", operands_help}, job.operands)->required(verb.has_value());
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
            options.precision, parse_named<Precision>);
  add_memory_limit(command, options);
  add_option(command,
             {"--device", "NAMES", "cpu (default), cuda, cuda:1, or several: cuda:0,cuda:1"},
             [&options](const std::string& text) {
               const std::vector<Device> devices = parse_devices(text);
               options.device = devices.front();
               options.extra_devices.assign(devices.begin() + 1, devices.end());
             });
  add_file_shapes(command, job.shapes);
  add_format(command, job.destination);
  add_threads(command);
}

void add_explain(CLI::App& app) {
  const auto job = std::make_shared<Job>();
  const auto showing = std::make_shared<Showing>();
  CLI::App* command =
      app.add_subcommand("explain", "Show a job's or a network's steps and costs, and run nothing");
  add_value(*command, {"--verb", "NAME", "The command to explain (default: einsum)"}, job->verb,
            parse_named<Verb>);
  add_value(*command, {"--draw", "FILE", "Draw the tree as .svg, or for Graphviz as .dot"},
            showing->drawing, unshielded);
  add_value(*command, {"--steps", "COUNT", "List only this many of a network's costliest steps"},
            showing->steps, parse_count);
  add_job(*command, *job, std::nullopt,
          "For each term a file, a shape such as 100x200, or 'scalar'");
  command->footer(explain_footer)->callback([job, showing] { explain(*job, *showing); });
}

}  // namespace

void add_verb_commands(CLI::App& app) {
  for (const auto& [verb, summary, examples] : verb_commands) {
    const auto job = std::make_shared<Job>();
    job->verb = verb;
    CLI::App* command = app.add_subcommand(std::string(name_of(verb)), summary);
    add_value(*command, {"-o,--output", "FILE", "A .npy, .mtx or .tns file; it may be an input"},
              job->destination.path, unshielded);
    add_job(*command, *job, verb, "A .npy, .mtx or .tns file for each term");
    command->footer("Examples:\n" + std::string(examples) + "\n\n" + quoting_hint);
    command->callback([job] {
      if (job->destination.path.empty()) {
        throw UsageError(std::string(name_of(job->verb)) +
                         " needs a file for its result: add -o FILE.npy");
      }
      run(*job);
    });
  }
  add_explain(app);
}

}  // namespace ricci::cli
