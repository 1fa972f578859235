#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include <ricci/core/refusal.hpp>
#include <ricci/io/files.hpp>
#include <ricci/io/npy_call.hpp>
#include <ricci/tensor/mixed_tensor.hpp>

#include "results.hpp"
#include "sparse_tensor.hpp"
#include "streams.hpp"
#include "verbs.hpp"

namespace ricci::python {
namespace {

// In the order of their enumerations.
constexpr auto file_formats = std::to_array<std::string_view>({"npy", "mtx", "tns"});
constexpr auto symmetries =
    std::to_array<std::string_view>({"general", "symmetric", "skew-symmetric", "hermitian"});

std::filesystem::path read_file_name(const nb::bytes& name) {
  const std::string_view text(name.c_str(), name.size());
  if (text.find('\0') != std::string_view::npos) throw Error("the path has a null character");
  return text;
}

std::optional<FileFormat> read_file_format(nb::handle format) {
  if (format.is_none()) return std::nullopt;
  return read_named<FileFormat>("format", format, file_formats);
}

nb::object load_file(const nb::bytes& name, nb::handle format, nb::handle shape,
                     nb::handle progress) {
  std::filesystem::path path;
  LoadOptions options;
  PyObject* watcher = on_behalf_of("load", [&] {
    path = read_file_name(name);
    options.format = read_file_format(format);
    if (!shape.is_none()) {
      const AxisValues extents = read_integers("an extent", shape);
      options.shape.emplace(extents.begin(), extents.end());
    }
    return read_progress(progress);
  });
  const auto run = [&](const Context& context) {
    options.context = context;
    return ricci::load(path, options);
  };
  const MixedTensor loaded = run_work(unknown_work, run, watcher);
  return loaded.is_sparse() ? object_of(loaded.sparse()) : array_like(loaded.dense(), nullptr);
}

void save_file(const nb::bytes& name, nb::handle tensor, nb::handle format, nb::handle symmetry,
               bool pattern, const nb::str& comment, nb::handle progress) {
  std::filesystem::path path;
  SaveOptions options = {.pattern = pattern, .comment = std::string(text_of(comment))};
  SparseTensor held;
  Operand operand;
  PyObject* watcher = on_behalf_of("save", [&] {
    path = read_file_name(name);
    options.format = read_file_format(format);
    options.symmetry = read_named<Symmetry>("symmetry", symmetry, symmetries);
    if (is_sparse(tensor.ptr())) held = as_sparse(tensor.ptr());
    operand = held.is_null() ? resident_operand(tensor, {.noun = "the array"}) : Operand(held);
    return read_progress(progress);
  });
  const auto run = [&](const Context& context) {
    options.context = context;
    return ricci::stage(path, operand, options);
  };
  PyObject* const array = tensor.ptr();
  // It waits for the library's work on an array on a GPU.
  const CallerStream stream({&array, 1}, Device::cpu());
  run_work(unknown_work, run, watcher).commit();
}

void einsum_of_files(const nb::str& pattern, const nb::list& inputs, const nb::bytes& out,
                     nb::handle c, const nb::dict& keywords) {
  NpyFiles files;
  Settings settings = on_behalf_of("einsum_files", [&] {
    for (const nb::handle input : inputs) {
      files.inputs.push_back(read_file_name(nb::cast<nb::bytes>(input)));
    }
    files.output = read_file_name(out);
    if (!c.is_none()) files.c = read_file_name(nb::cast<nb::bytes>(c));
    return read_settings(keywords);
  });
  const std::string_view text = text_of(pattern);
  const auto run = [&](const Context& context) {
    settings.options.context = context;
    compute_npy(text, files, settings.options);
  };
  run_work(unknown_work, run, settings.progress);
}

}  // namespace

void bind_files(nb::module_& module) {
  using nb::arg;
  module.def("load", load_file, arg("path"), arg("format").none(), arg("shape").none(),
             arg("progress").none());
  module.def("einsum_files", einsum_of_files, arg("pattern"), arg("inputs"), arg("out"),
             arg("c").none(), arg("settings"));
  module.def("save", save_file, arg("path"), arg("tensor"), arg("format").none(),
             arg("symmetry").none(), arg("pattern"), arg("comment"), arg("progress").none());
}

}  // namespace ricci::python
