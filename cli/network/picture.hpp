#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "network/network.hpp"

namespace ricci::cli {

/// What a drawing of a contraction tree shows, in any format. Its texts are printable, but not yet
/// escaped for that format.
struct Picture {
  struct Node {
    /// -1 for an input.
    int left = -1;
    int right = -1;
    std::string name;
    std::string labels;
    std::string elements;
    /// Of the edge that carries this tensor away.
    double width = 0;
    /// A step's multiply-adds, and their place from 0 to 1 on the scale of colours.
    std::string cost;
    double heat = 0;
  };
  /// A sample in the legend: a heat or a width, and the figure that it stands for.
  struct Key {
    double value = 0;
    std::string figure;
  };

  std::string title;
  std::string summary;
  /// The inputs, and then the steps as they run. The last is the root.
  std::vector<Node> nodes;
  std::size_t inputs = 0;
  std::vector<Key> heats;
  std::vector<Key> widths;
};

inline constexpr const char* heat_caption = "colour: multiply-adds of a step";
inline constexpr const char* width_caption = "width: elements of a tensor";
inline constexpr const char* edge_colour = "#8b96a5";

Picture picture_of(const LabelledNetwork& network, const FoundPath& order, std::string_view title);

/// From pale yellow at 0 to dark purple at 1, as "#rrggbb".
std::string heat_colour(double heat);
/// A colour for text on that.
const char* text_colour(double heat);

/// With entities for the characters that mean something in XML, which Graphviz reads as well.
std::string with_entities(std::string_view text);

std::string to_dot(const Picture& picture);
std::string to_svg(const Picture& picture);

}  // namespace ricci::cli
