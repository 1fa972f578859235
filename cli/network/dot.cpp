#include <string>
#include <string_view>

#include <fmt/format.h>

#include "network/picture.hpp"

namespace ricci::cli {
namespace {

/// The inside of a quoted label, where Graphviz expands both entities and backslashes.
std::string dot_text(std::string_view text) {
  std::string escaped;
  for (const char c : with_entities(text)) escaped.append(c == '\\' ? 2 : 1, c);
  return escaped;
}

std::string dot_fill(double heat) {
  return fmt::format(R"(fillcolor="{}", fontcolor={})", heat_colour(heat), text_colour(heat));
}

std::string dot_legend(const Picture& picture) {
  std::string text = fmt::format("  subgraph cluster_heats {{\n    label=\"{}\"\n", heat_caption);
  for (std::size_t i = 0; i < picture.heats.size(); ++i) {
    text += fmt::format("    heat{} [label=\"{}\", {}]\n", i, picture.heats[i].figure,
                        dot_fill(picture.heats[i].value));
  }
  text += fmt::format("  }}\n  subgraph cluster_widths {{\n    label=\"{}\"\n", width_caption);
  text += "    node [shape=point, style=invis]\n";
  for (std::size_t i = 0; i < picture.widths.size(); ++i) {
    text += fmt::format("    from{0} -> to{0} [label=\"{1}\", penwidth={2:.1f}]\n", i,
                        picture.widths[i].figure, picture.widths[i].value);
  }
  return text + "  }\n";
}

}  // namespace

std::string to_dot(const Picture& picture) {
  std::string text = fmt::format(
      "digraph contraction {{\n"
      "  graph [label=\"{}\\n{}\", labelloc=t, rankdir=LR, fontname=Helvetica]\n"
      "  node [shape=box, style=\"filled,rounded\", fillcolor=white, fontname=Helvetica]\n"
      "  edge [color=\"{}\", dir=none, fontname=Helvetica]\n",
      dot_text(picture.title), picture.summary, edge_colour);
  for (std::size_t i = 0; i < picture.nodes.size(); ++i) {
    const Picture::Node& node = picture.nodes[i];
    text += fmt::format(R"(  n{} [label="{}\n{})", i, node.name, dot_text(node.labels));
    if (i < picture.inputs) {
      text += "\"]\n";
      continue;
    }
    text += fmt::format("\\ncost {}\", {}]\n", node.cost, dot_fill(node.heat));
    for (const int child : {node.left, node.right}) {
      text += fmt::format("  n{} -> n{} [penwidth={:.1f}, tooltip=\"{} elements\"]\n", child, i,
                          picture.nodes[child].width, picture.nodes[child].elements);
    }
  }
  text +=
      fmt::format("  result [shape=plaintext, style=solid]\n  n{} -> result [penwidth={:.1f}]\n",
                  picture.nodes.size() - 1, picture.nodes.back().width);
  return text + dot_legend(picture) + "}\n";
}

}  // namespace ricci::cli
