#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "network/picture.hpp"
#include "network/tree_layout.hpp"

namespace ricci::cli {
namespace {

// All lengths are in pixels.

constexpr double margin = 24;
constexpr double font_size = 12;
/// Of a monospaced font, as a share of its size.
constexpr double character_width = 0.62;
/// The title and the legend lie above this.
constexpr double header_height = 170;
constexpr double key_pitch = 96;
/// The grid of a small tree, which has room for every text.
constexpr double full_row = 44;
constexpr double full_column = 150;
constexpr double step_radius = 12;
/// A larger tree shrinks to this size, and shows the rest on zooming and hovering.
constexpr double tallest_tree = 1800;
constexpr double widest_tree = 1800;
/// So many of a shrunken tree's costliest steps are named.
constexpr std::size_t named_steps = 5;

double text_width(std::string_view text, double size) {
  return static_cast<double>(text.size()) * character_width * size;
}

std::string svg_text(double x, double y, std::string_view text, std::string_view attributes = "") {
  return fmt::format("<text x=\"{:.2f}\" y=\"{:.2f}\"{}{}>{}</text>\n", x, y,
                     attributes.empty() ? "" : " ", attributes, with_entities(text));
}

std::string svg_legend(const Picture& picture) {
  constexpr double heat_y = 86;
  constexpr double width_y = 122;
  const double first = margin + text_width(heat_caption, font_size) + margin;
  std::string text = "<g id=\"legend\">\n";
  text += svg_text(margin, heat_y + 4, heat_caption) + svg_text(margin, width_y + 4, width_caption);
  double x = first;
  for (const auto& [heat, figure] : picture.heats) {
    text += fmt::format("<circle cx=\"{:.2f}\" cy=\"{}\" r=\"9\" fill=\"{}\" stroke=\"#444\"/>\n",
                        x + 9, heat_y, heat_colour(heat));
    text += svg_text(x + 24, heat_y + 4, figure);
    x += key_pitch;
  }
  x = first;
  for (const auto& [width, figure] : picture.widths) {
    text += fmt::format("<path d=\"M{:.2f} {}h18\" stroke=\"{}\" stroke-width=\"{:.2f}\"/>\n", x,
                        width_y, edge_colour, width);
    text += svg_text(x + 24, width_y + 4, figure);
    x += key_pitch;
  }
  return text + "</g>\n";
}

/// Inputs stand in a column on the left, and tensors flow to the result on the right.
class TreeDrawing {
 public:
  explicit TreeDrawing(const Picture& picture)
      : picture_(picture),
        places_(lay_out(picture)),
        row_(std::min(full_row, tallest_tree / static_cast<double>(picture.inputs))),
        column_(std::min(full_column, widest_tree / std::max(places_.back().column, 1))),
        roomy_(row_ == full_row && column_ == full_column),
        input_font_(std::min(font_size, 0.85 * row_)) {
    for (std::size_t i = 0; i < picture.inputs; ++i) {
      left_ = std::max(left_, margin + text_width(input_text(i), input_font_) + font_size);
    }
  }

  double width() const { return x(places_.size() - 1) + full_column + margin; }
  double height() const {
    return header_height + row_ * static_cast<double>(picture_.inputs) + margin;
  }

  /// Edges leave a node to the right, and turn up or down into the step that reads them.
  std::string edges() const {
    std::string text = fmt::format(
        "<g id=\"edges\" fill=\"none\" stroke=\"{}\" stroke-linejoin=\"round\">\n", edge_colour);
    const auto edge = [&](std::size_t from, double to_x, double to_y) {
      const Picture::Node& node = picture_.nodes[from];
      text += fmt::format(
          "<path d=\"M{:.2f} {:.2f}H{:.2f}V{:.2f}\" stroke-width=\"{:.2f}\">"
          "<title>{}: {} elements</title></path>\n",
          x(from), y(from), to_x, to_y, stroke(from), node.name, node.elements);
    };
    for (std::size_t i = picture_.inputs; i < places_.size(); ++i) {
      edge(picture_.nodes[i].left, x(i), y(i));
      edge(picture_.nodes[i].right, x(i), y(i));
    }
    const std::size_t root = places_.size() - 1;
    edge(root, x(root) + full_column, y(root));
    return text + "</g>\n";
  }

  std::string inputs() const {
    std::string text =
        fmt::format("<g id=\"inputs\" text-anchor=\"end\" font-size=\"{:.2f}\">\n", input_font_);
    for (std::size_t i = 0; i < picture_.inputs; ++i) {
      text += svg_text(left_ - input_font_ / 2, y(i) + input_font_ / 3, input_text(i));
    }
    return text + "</g>\n";
  }

  /// The costliest come last, and so lie on top.
  std::string steps() const {
    std::vector<std::pair<double, std::size_t>> by_heat(places_.size() - picture_.inputs);
    for (std::size_t i = picture_.inputs; i < places_.size(); ++i) {
      by_heat[i - picture_.inputs] = {picture_.nodes[i].heat, i};
    }
    std::ranges::sort(by_heat);
    std::string text = "<g id=\"steps\">\n";
    for (const auto& [heat, i] : by_heat) text += step(i);
    if (!roomy_) text += callouts(by_heat);
    return text + "</g>\n";
  }

 private:
  double x(std::size_t node) const { return left_ + column_ * places_[node].column; }
  double y(std::size_t node) const { return header_height + row_ * (places_[node].row + 0.5); }

  /// An edge takes at most half of its subtree's height, so that it merges with no other.
  double stroke(std::size_t node) const {
    return std::min(picture_.nodes[node].width, row_ * places_[node].rows / 2);
  }

  std::string input_text(std::size_t input) const {
    return fmt::format("{}  {}", picture_.nodes[input].labels, picture_.nodes[input].name);
  }

  std::string step(std::size_t i) const {
    const Picture::Node& node = picture_.nodes[i];
    const double least = std::min(7.0, row_ / 2);
    const double radius = roomy_ ? step_radius : std::lerp(least, 9.0, node.heat * node.heat);
    std::string text = fmt::format(
        "<circle cx=\"{:.2f}\" cy=\"{:.2f}\" r=\"{:.2f}\" fill=\"{}\" stroke=\"#444\" "
        "stroke-width=\"{:.2f}\"><title>{}: {} multiply-adds, for {} elements: "
        "{}</title></circle>\n",
        x(i), y(i), radius, heat_colour(node.heat), radius / step_radius, node.name, node.cost,
        node.elements, with_entities(node.labels));
    if (!roomy_) return text;
    const double beside = x(i) + step_radius + 4;
    text += svg_text(x(i), y(i) + 4, std::to_string(i - picture_.inputs + 1),
                     fmt::format(R"(text-anchor="middle" pointer-events="none" fill="{}")",
                                 text_colour(node.heat)));
    text += svg_text(beside, y(i) - 9, node.labels, R"(font-size="11")");
    return text + svg_text(beside, y(i) + 17, fmt::format("cost {}", node.cost),
                           R"(font-size="10" fill="#555")");
  }

  /// Names the costliest steps, but for those whose text would cover another's.
  std::string callouts(const std::vector<std::pair<double, std::size_t>>& by_heat) const {
    std::string text;
    std::vector<std::size_t> named;
    for (std::size_t rank = 0; rank < std::min(named_steps, by_heat.size()); ++rank) {
      const std::size_t i = by_heat[by_heat.size() - 1 - rank].second;
      const auto is_close = [&](std::size_t other) {
        return std::abs(y(i) - y(other)) < 1.5 * font_size &&
               std::abs(x(i) - x(other)) < full_column;
      };
      if (std::ranges::any_of(named, is_close)) continue;
      named.push_back(i);
      const Picture::Node& node = picture_.nodes[i];
      const std::string name = fmt::format("{}: {}", node.name, node.cost);
      text += fmt::format(
          "<rect x=\"{:.2f}\" y=\"{:.2f}\" width=\"{:.2f}\" height=\"16\" fill=\"white\" "
          "opacity=\"0.85\"/>\n",
          x(i) + 8, y(i) - 25, text_width(name, font_size) + 4);
      text += svg_text(x(i) + 10, y(i) - 13, name);
    }
    return text;
  }

  const Picture& picture_;
  std::vector<GridPlace> places_;
  double row_;
  double column_;
  /// Whether there is room for the texts of all steps.
  bool roomy_;
  double input_font_;
  double left_ = 0;
};

}  // namespace

std::string to_svg(const Picture& picture) {
  constexpr double title_size = 16;
  const TreeDrawing tree(picture);
  const double legend_width = 3 * margin + text_width(heat_caption, font_size) +
                              key_pitch * static_cast<double>(picture.heats.size() + 1);
  const double width =
      std::max({tree.width(), legend_width, 2 * margin + text_width(picture.title, title_size),
                2 * margin + text_width(picture.summary, font_size)});
  std::string text = fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0:.0f}\" height=\"{1:.0f}\" "
      "viewBox=\"0 0 {0:.0f} {1:.0f}\" font-family=\"monospace\" font-size=\"{2}\" "
      "xml:space=\"preserve\">\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n",
      width, tree.height(), font_size);
  text += svg_text(margin, 32, picture.title,
                   fmt::format(R"(font-size="{}" font-weight="bold")", title_size));
  text += svg_text(margin, 54, picture.summary);
  return text + svg_legend(picture) + tree.edges() + tree.inputs() + tree.steps() + "</svg>\n";
}

}  // namespace ricci::cli
