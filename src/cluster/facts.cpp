#include "cluster/facts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include <ricci/core/error.hpp>

#include "notation/excerpt.hpp"

namespace ricci::cluster {
namespace {

/// Of a value in a message. The pattern or the path of a network may fill pages.
constexpr std::size_t longest_quote = 200;

std::string quoted(std::string_view value) {
  return notation::printable(value.substr(0, longest_quote)) +
         (value.size() > longest_quote ? "..." : "");
}

std::string text_of(const Scalar& number) {
  const std::complex<double> value = number.value();
  if (value.imag() != 0) return fmt::format("{}{:+}i", value.real(), value.imag());
  if (number.fits(DType::int64)) return fmt::format("{}", number.as<std::int64_t>());
  return fmt::format("{}", value.real());
}

}  // namespace

void Facts::add(std::string name, std::string value) {
  facts_.push_back({std::move(name), std::move(value)});
}

void Facts::add_arithmetic(const Destination& destination, const Options& options) {
  add("the output", destination.given ? std::string(name_of(destination.given->layout.dtype))
                                      : std::string("a new one"));
  add("dtype", options.dtype ? std::string(name_of(*options.dtype)) : std::string("none"));
  add("precision", std::string(name_of(options.precision)));
  add("alpha", text_of(options.alpha));
  add("beta", text_of(options.beta));
}

/// No value holds a null character: a pattern with one does not parse.
std::string Facts::joined() const {
  std::string text;
  for (const Fact& fact : facts_) text.append(fact.value).push_back('\0');
  return text;
}

void Facts::check(std::string_view joined, int rank) const {
  for (const auto& [name, value] : facts_) {
    const std::string_view first = joined.substr(0, joined.find('\0'));
    if (first != value) {
      throw Error(fmt::format("{}: the ranks disagree on {}: rank 0 has {}, but rank {} has {}",
                              call_, name, quoted(first), rank, quoted(value)));
    }
    joined.remove_prefix(std::min(joined.size(), first.size() + 1));
  }
}

void Facts::compare(Team& team) const {
  std::string text;
  team.attempt([&] { text = joined(); });
  std::uint64_t length = text.size();
  team.broadcast(std::as_writable_bytes(std::span(&length, 1)));
  team.attempt([&] { text.resize(length); });
  team.broadcast(std::as_writable_bytes(std::span(text)));
  team.together([&] { check(text, team.rank()); });
}

}  // namespace ricci::cluster
