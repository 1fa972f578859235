#include "network/picture.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include <fmt/format.h>

#include "network/figures.hpp"
#include "notation/excerpt.hpp"

namespace ricci::cli {
namespace {

/// The characters that a drawing grants one term.
constexpr std::size_t drawn_term_room = 14;
constexpr std::size_t longest_title = 120;
constexpr double thinnest_edge = 1;
constexpr double thickest_edge = 11;

/// Spreads logarithms over 0 to 1.
class LogScale {
 public:
  void include(double log2_figure) {
    if (std::isinf(log2_figure)) return;
    low_ = std::min(low_, log2_figure);
    high_ = std::max(high_, log2_figure);
  }

  double place(double log2_figure) const {
    // Rounding alone must not stretch equal figures over the whole scale.
    constexpr double least_range = 1e-6;
    if (high_ - low_ < least_range) return 0;
    return std::max(0.0, (log2_figure - low_) / (high_ - low_));
  }

  /// Evenly spaced samples, without those that would read alike.
  std::vector<Picture::Key> keys(int count) const {
    std::vector<Picture::Key> keys;
    for (int i = 0; i < count && low_ <= high_; ++i) {
      const double figure = std::lerp(low_, high_, i / (count - 1.0));
      const std::string text = format_figure(figure);
      if (keys.empty() || keys.back().figure != text) keys.push_back({place(figure), text});
    }
    return keys;
  }

 private:
  double low_ = HUGE_VAL;
  double high_ = -HUGE_VAL;
};

double edge_width(double place) { return std::lerp(thinnest_edge, thickest_edge, place); }

}  // namespace

Picture picture_of(const LabelledNetwork& network, const FoundPath& order, std::string_view title) {
  Picture picture;
  picture.title = notation::printable(title.substr(0, longest_title));
  if (title.size() > longest_title) picture.title += "[..]";
  picture.summary = fmt::format("{} tensors, {} multiply-adds", network.inputs.size(),
                                format_figure(order.log2_multiply_adds));
  if (!order.sliced.empty()) {
    picture.summary += fmt::format(" in {:g} slices; the steps are shown unsliced", order.slices);
  }
  picture.inputs = network.inputs.size();
  picture.nodes.resize(picture.inputs + order.steps.size());

  LogScale costs;
  LogScale sizes;
  for (const Term& term : network.inputs) sizes.include(log2_size(network, term));
  for (const PathStep& step : order.steps) {
    costs.include(step.log2_multiply_adds);
    sizes.include(step.log2_size);
  }
  for (std::size_t i = 0; i < picture.nodes.size(); ++i) {
    Picture::Node& node = picture.nodes[i];
    const Term& term = term_of(network, order, static_cast<int>(i));
    const double size = log2_size(network, term);
    node.name = node_name(network, static_cast<int>(i));
    node.labels = spell_term(network, term, drawn_term_room);
    node.elements = format_figure(size);
    node.width = edge_width(sizes.place(size));
    if (i < picture.inputs) continue;
    const PathStep& step = order.steps[i - picture.inputs];
    node.left = step.left;
    node.right = step.right;
    node.cost = format_figure(step.log2_multiply_adds);
    node.heat = costs.place(step.log2_multiply_adds);
  }
  picture.heats = costs.keys(4);
  picture.widths = sizes.keys(3);
  for (Picture::Key& key : picture.widths) key.value = edge_width(key.value);
  return picture;
}

std::string heat_colour(double heat) {
  // Each is darker than the last, so the order survives grey print and colour blindness.
  constexpr double stops[][3] = {
      {255, 244, 176}, {253, 180, 80}, {232, 88, 52}, {168, 26, 78}, {66, 12, 92}};
  const double position = heat * static_cast<double>(std::size(stops) - 1);
  const std::size_t stop = std::min(static_cast<std::size_t>(position), std::size(stops) - 2);
  const auto channel = [&](int i) {
    const double part = position - static_cast<double>(stop);
    return static_cast<int>(std::lerp(stops[stop][i], stops[stop + 1][i], part));
  };
  return fmt::format("#{:02x}{:02x}{:02x}", channel(0), channel(1), channel(2));
}

const char* text_colour(double heat) { return heat < 0.5 ? "black" : "white"; }

std::string with_entities(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      default: escaped += c;
    }
  }
  return escaped;
}

}  // namespace ricci::cli
