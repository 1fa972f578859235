#include "json/files.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <map>
#include <utility>

#include <ricci/core/error.hpp>
#include <ricci/notation/utf8.hpp>

#include "io/trying.hpp"
#include "json/document.hpp"

namespace ricci::cli {
namespace {

constexpr Index greatest_index = std::numeric_limits<Index>::max();

Index read_extent(const JsonValue& value) {
  return value.whole_number(0, greatest_index, "a whole number from 0 to 2^63 - 1");
}

std::vector<Index> read_shape(const JsonValue& value) {
  const std::vector<JsonValue> items = value.items("a list of extents");
  std::vector<Index> shape(items.size());
  std::ranges::transform(items, shape.begin(), read_extent);
  return shape;
}

Path read_steps(const JsonValue& value) {
  std::vector<JsonValue> steps = value.items("a path such as [[1, 2], [0, 1]]");
  if (!steps.empty() && steps[0]->is_string() && steps[0]->get<std::string>() == "einsum_path")
    steps.erase(steps.begin());
  Path path(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    for (const JsonValue& position : steps[i].items("a list of positions")) {
      path[i].push_back(static_cast<int>(
          position.whole_number(0, std::numeric_limits<int>::max(), "a position, from 0")));
    }
  }
  return path;
}

/// Reads "inputs", "output" and their extents. Since the keys of an object are always strings, a
/// label is known by its text: 7 and "7" are the same.
class TermReader {
 public:
  LabelledNetwork read(const JsonValue& root, const JsonValue& inputs) && {
    for (const JsonValue& term : inputs.items("a list of labels for each tensor")) {
      network_.inputs.push_back(read_term(term));
    }
    if (network_.inputs.empty()) inputs.refuse("a network needs a tensor");
    read_output(root);
    if (const auto sizes = root.find({"sizes", "size_dict"})) read_sizes(*sizes);
    if (const auto shapes = root.find({"shapes"})) read_shapes(*shapes);
    return std::move(network_);
  }

 private:
  int number_of(const std::string& name) {
    const auto [found, is_new] = numbers_.emplace(name, static_cast<int>(numbers_.size()));
    if (is_new) network_.names.push_back(name);
    return found->second;
  }

  Term read_term(const JsonValue& value) {
    Term term;
    if (value->is_string()) {
      const auto& text = value->get_ref<const std::string&>();
      if (text.find_first_of(" ,") != std::string::npos) {
        value.refuse_kind("a list of labels, or a character for each without spaces or commas");
      }
      // The parser has checked the UTF-8.
      for (std::size_t at = 0; at < text.size(); at += notation::decode(text, at).size) {
        term.push_back(number_of(text.substr(at, notation::decode(text, at).size)));
      }
      return term;
    }
    for (const JsonValue& label : value.items("a list of labels")) {
      term.push_back(number_of(
          label->is_string()
              ? label->get<std::string>()
              : std::to_string(label.whole_number(std::numeric_limits<Index>::min(), greatest_index,
                                                  "a string or an integer of 64 bits"))));
    }
    return term;
  }

  void read_output(const JsonValue& root) {
    const std::optional<JsonValue> output = root.find({"output"});
    if (!output) root.refuse(R"("output" is missing; for a scalar, write "output": [])");
    const std::size_t known = network_.names.size();
    network_.output = read_term(*output);
    if (network_.names.size() > known) {
      output->refuse(in_quotes(network_.names[known]) + " is a label of no input");
    }
    std::vector<bool> seen(known);
    for (const int label : network_.output) {
      if (seen[label]) output->refuse(in_quotes(network_.names[label]) + " is given twice");
      seen[label] = true;
    }
  }

  void read_sizes(const JsonValue& sizes) {
    std::vector<JsonValue> listed;
    if (!sizes->is_object()) listed = sizes.items("a list or an object of extents");
    std::vector<Index>& extents = network_.extents.emplace();
    extents.reserve(network_.names.size());
    for (const std::string& name : network_.names) {
      std::size_t position = listed.size();
      std::from_chars(name.data(), name.data() + name.size(), position);
      if (position < listed.size() && std::to_string(position) == name) {
        extents.push_back(read_extent(listed[position]));
      } else if (sizes->contains(name)) {
        extents.push_back(read_extent(sizes.at(name)));
      } else {
        sizes.refuse(in_quotes(name).insert(0, "there is no extent for label ") +
                     (sizes->is_object() ? ""
                                         : "; a list has those of the labels from 0 to its length "
                                           "less 1, and other labels need an object"));
      }
    }
  }

  void read_shapes(const JsonValue& value) {
    const std::vector<JsonValue> shapes = value.items("a shape for each tensor");
    if (shapes.size() != network_.inputs.size()) value.refuse("there must be one for each input");
    if (!network_.extents) network_.extents.emplace(network_.names.size(), dyn);
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      const Term& term = network_.inputs[i];
      const std::vector<Index> shape = read_shape(shapes[i]);
      if (shape.size() != term.size()) shapes[i].refuse("there must be an extent for each label");
      for (std::size_t axis = 0; axis < term.size(); ++axis) {
        Index& extent = (*network_.extents)[term[axis]];
        if (extent == dyn) extent = shape[axis];
        if (extent == shape[axis]) continue;
        shapes[i].refuse(in_quotes(network_.names[term[axis]]) + " has extent " +
                         std::to_string(shape[axis]) + " here, but " + std::to_string(extent) +
                         " elsewhere");
      }
    }
  }

  LabelledNetwork network_;
  std::map<std::string, int> numbers_;
};

NetworkFile read_pattern(const JsonValue& root, const JsonValue& pattern) {
  if (!pattern->is_string()) pattern.refuse_kind("a pattern of einsum");
  const std::optional<JsonValue> shapes = root.find({"shapes"});
  if (!shapes) root.refuse(R"(a pattern needs "shapes")");
  std::vector<Operand> operands;
  for (const JsonValue& item : shapes->items("a shape for each tensor")) {
    const std::vector<Index> shape = read_shape(item);
    if (shape.size() > max_rank) item.refuse(R"(past 64 axes, give "inputs" for the pattern)");
    operands.emplace_back().layout.extents = AxisValues(std::span(shape));
  }
  NetworkFile file;
  file.pattern = pattern->get<std::string>();
  file.network = network_of({*file.pattern}, operands);
  return file;
}

template <class Read>
auto reading(const std::string& file, std::initializer_list<std::string_view> keys, Read read) {
  return io::trying_to("read", file, [&] {
    const nlohmann::json document = parse_json(file, keys);
    return read(JsonValue(document));
  });
}

}  // namespace

NetworkFile read_network(const std::string& file) {
  const auto read = [](const JsonValue& root) {
    if (!root->is_object()) root.refuse_kind(R"(an object with "inputs", "output" and "sizes")");
    NetworkFile found;
    if (const auto inputs = root.find({"inputs"})) {
      found.network = TermReader().read(root, *inputs);
    } else if (const auto pattern = root.find({"pattern", "eq", "equation"})) {
      found = read_pattern(root, *pattern);
    } else {
      root.refuse(R"(it has neither "inputs" nor a "pattern")");
    }
    if (const auto path = root.find({"path"})) found.path = read_steps(*path);
    return found;
  };
  return reading(
      file,
      {"inputs", "output", "sizes", "size_dict", "shapes", "pattern", "eq", "equation", "path"},
      read);
}

Path read_path(const std::string& file) {
  return reading(file, {"path"}, [](const JsonValue& root) {
    if (!root->is_object()) return read_steps(root);
    const std::optional<JsonValue> path = root.find({"path"});
    if (!path) root.refuse(R"(it has no "path")");
    return read_steps(*path);
  });
}

std::string path_as_json(const Path& path) {
  nlohmann::json list = path;
  list.insert(list.begin(), "einsum_path");
  return list.dump() + '\n';
}

}  // namespace ricci::cli
