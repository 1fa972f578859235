#include "json/document.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <set>
#include <system_error>
#include <utility>

#include <ricci/core/error.hpp>

#include "core/memory.hpp"
#include "io/file.hpp"
#include "notation/excerpt.hpp"

namespace ricci::cli {
namespace {

using Json = nlohmann::json;

constexpr std::size_t max_file_bytes = 64 * mebibyte;
/// cotengra's files hold a tree, which may be as deep as the network has tensors.
constexpr int max_depth = 200'000;
/// The parser searches a whole list whenever an object in it ends. No valid file has one there.
constexpr int max_kept_objects = 64;

std::string shortened(std::string_view text, std::size_t most) {
  return notation::printable(text.substr(0, most)) + (text.size() > most ? "[..]" : "");
}

/// The parser's message without its code. It quotes the last token, which may be of any length.
std::string reason_of(const Json::exception& error) {
  const std::string_view message = error.what();
  return shortened(message.substr(message.find(' ') + 1), 240);
}

std::optional<Index> as_index(const Json& value) {
  if (value.is_string()) {
    // Python writes NumPy's integers so under `default=str`.
    const auto& text = value.get_ref<const std::string&>();
    Index number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
    return number;
  }
  if (!value.is_number()) return std::nullopt;
  // Past 2^53 a double may not be the number that was written.
  const auto real = value.get<double>();
  if (value.is_number_float() && (std::abs(real) >= 0x1p53 || real != std::trunc(real))) {
    return std::nullopt;
  }
  if (value.is_number_unsigned() && !std::in_range<Index>(value.get<std::uint64_t>())) {
    return std::nullopt;
  }
  return value.get<Index>();
}

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

/// The length of a pipe shows only as it is read.
std::string contents_of(const std::string& file) {
  const std::unique_ptr<std::FILE, CloseFile> stream(std::fopen(file.c_str(), "rb"));
  if (!stream) io::throw_system_error(errno);
  std::vector<char> piece(64 * kibibyte);
  std::string text;
  while (std::feof(stream.get()) == 0) {
    const std::size_t count = std::fread(piece.data(), 1, piece.size(), stream.get());
    if (std::ferror(stream.get()) != 0) io::throw_system_error(errno);
    if (text.size() + count > max_file_bytes) {
      throw Error("it is too long: the limit is " + std::to_string(max_file_bytes) + " bytes");
    }
    text.append(piece.data(), count);
  }
  return text;
}

}  // namespace

Json parse_json(const std::string& file, std::initializer_list<std::string_view> keys) {
  const std::string text = contents_of(file);
  std::string section;
  bool wanted = true;
  int objects = 0;
  std::set<std::string> sections;
  std::set<std::string> members;
  // The parser itself would let the last of two equal keys win.
  const auto keep = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > max_depth) throw Error("it nests over " + std::to_string(max_depth) + " deep");
    if (wanted && event == Json::parse_event_t::object_start && ++objects > max_kept_objects) {
      throw Error("it has over " + std::to_string(max_kept_objects) +
                  " objects where lists, labels and numbers belong");
    }
    if (event != Json::parse_event_t::key || depth > 2) return true;
    const auto& key = parsed.get_ref<const std::string&>();
    if (depth == 1) {
      section = key;
      wanted = std::ranges::count(keys, key) > 0;
      members.clear();
    }
    if (wanted && !(depth == 1 ? sections : members).insert(key).second) {
      throw Error(in_quotes(key) + " is given twice" +
                  (depth == 1 ? "" : " in " + in_quotes(section)));
    }
    return wanted;
  };
  try {
    return Json::parse(text.data(), text.data() + text.size(), keep, /*allow_exceptions=*/true,
                       /*ignore_comments=*/true);
  } catch (const Json::parse_error& error) {
    throw Error(reason_of(error).insert(0, "it is not JSON in UTF-8: "));
  } catch (const Json::out_of_range& error) {
    throw Error(reason_of(error) + (section.empty() ? "" : " in " + in_quotes(section)));
  }
}

JsonValue::JsonValue(const Json& value, std::string place)
    : value_(&value), place_(std::move(place)) {}

std::optional<JsonValue> JsonValue::find(std::initializer_list<const char*> keys) const {
  std::optional<JsonValue> found;
  const char* found_key = nullptr;
  for (const char* key : keys) {
    const auto member = value_->find(key);
    if (member == value_->end() || member->is_null()) continue;
    if (found) refuse(in_quotes(found_key) + " and " + in_quotes(key) + " are both given");
    found = at(key);
    found_key = key;
  }
  return found;
}

JsonValue JsonValue::at(const std::string& key) const {
  return JsonValue(value_->at(key), place_.empty() ? key : place_ + '[' + in_quotes(key) + ']');
}

std::vector<JsonValue> JsonValue::items(const char* expected) const {
  if (!value_->is_array()) refuse_kind(expected);
  std::vector<JsonValue> items;
  items.reserve(value_->size());
  for (const Json& item : *value_) {
    items.emplace_back(item, place_ + '[' + std::to_string(items.size()) + ']');
  }
  return items;
}

Index JsonValue::whole_number(Index least, Index most, const char* expected) const {
  const std::optional<Index> number = as_index(*value_);
  if (!number || *number < least || *number > most) refuse_kind(expected);
  return *number;
}

void JsonValue::refuse(const std::string& reason) const {
  throw Error(place_.empty() ? reason : place_ + ": " + reason);
}

void JsonValue::refuse_kind(const char* expected) const {
  const std::string actual = value_->is_array()    ? "a list"
                             : value_->is_object() ? "an object"
                             : value_->is_string()
                                 ? in_quotes(value_->get_ref<const std::string&>())
                                 : value_->dump();
  refuse(std::string("expected ") + expected + ", but got " + actual);
}

std::string in_quotes(std::string_view text) { return '"' + shortened(text, 40) + '"'; }

}  // namespace ricci::cli
