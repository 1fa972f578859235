#include <memory>
#include <string>
#include <vector>

#include "arguments/options.hpp"
#include "packing.hpp"

namespace ricci::cli {
namespace {

/// The arguments of `pack`, `unpack` and `parse_shape`.
struct PackingArguments {
  std::string pattern;
  std::vector<std::string> files;
  PackedShapes shapes;
  std::vector<std::string> outputs;
};

}  // namespace

void add_packing_commands(CLI::App& app) {
  const auto given = std::make_shared<PackingArguments>();
  const auto add = [&](const char* name, const char* summary, const std::string& example) {
    CLI::App* command = app.add_subcommand(name, summary)->footer("Example:\n  ricci " + example);
    add_value(*command, {"PATTERN", "", "A word for each axis"}, given->pattern, unshielded)
        ->required();
    return command;
  };
  CLI::App* pack = add("pack", "Join files along '*', and print the shapes that it stood for",
                       "pack 'b * c' token.npy patches.npy -o packed.npy");
  add_files(*pack, {"FILES", "", "The files to join"}, given->files)->required();
  add_outputs(*pack, "The file to write", given->outputs)->expected(1)->required();
  pack->callback([given] { pack_files(given->pattern, given->files, given->outputs[0]); });

  CLI::App* unpack =
      add("unpack", "Cut a file along '*' into files of given shapes",
          "unpack 'b * c' packed.npy --shapes scalar,14x14 -o token.npy -o patches.npy");
  add_files(*unpack, {"FILE", "", "The file to cut"}, given->files)->expected(1)->required();
  add_value(*unpack, {"--shapes", "SHAPES", "What '*' stands for in each part: scalar,4x5,-1"},
            given->shapes, parse_packed_shapes)
      ->required();
  add_outputs(*unpack, "A file to write; once for each shape", given->outputs);
  unpack->callback(
      [given] { unpack_file(given->pattern, given->files[0], given->shapes, given->outputs); });

  CLI::App* sizes = add("parse_shape", "Print the extents of a file's named axes",
                        "parse_shape 'b _ h w' images.npy");
  add_files(*sizes, {"FILE", "", "A .npy, .mtx or .tns file"}, given->files)
      ->expected(1)
      ->required();
  sizes->callback([given] { print_sizes(given->pattern, given->files[0]); });
}

}  // namespace ricci::cli
