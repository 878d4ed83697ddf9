#include "json/values.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <flowpass/io/escape.hpp>

#include "json/events.hpp"
#include "model/graph.hpp"
#include "model/pool.hpp"

// These must follow the choice of instructions in events.hpp.
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

namespace tool::json {
namespace {

/// Takes what lies directly inside one list or object, names included.
struct shallow_reader {
  std::vector<value> found;
  bool is_inside = false;

  void take(const value& it) { found.push_back(it); }
  void name(std::string_view text) { found.emplace_back(value::form::text, text); }
  bool enter(char /*bracket*/) { return !std::exchange(is_inside, true); }
  static void leave() {}
};

std::vector<value> inside_of(const value& whole, char bracket) {
  if (!whole.text().starts_with(bracket)) return {};
  // The parser reads sixteen bytes at a time.
  const std::string_view copy = pool::copy_of(std::string(whole.text()).append(16, '\0'));
  rapidjson::InsituStringStream stream(const_cast<char*>(copy.data()));
  shallow_reader reader;
  if (parse_in_place(stream, reader).IsError()) return {};
  return std::move(reader.found);
}

bool is_plain(char it) { return it >= ' ' && it < '\x7f' && it != '"' && it != '\\'; }

}  // namespace

void append(std::string& text, const value& it) {
  if (it.kind() != value::form::text) {
    text += it.is_null() ? "null" : it.text();
  } else if (std::ranges::all_of(it.text(), is_plain)) {
    text += '"';
    text += it.text();
    text += '"';
  } else {
    rapidjson::StringBuffer spelt;
    const std::string padded = std::string(it.text()).append(16, '\0');
    rapidjson::Writer<rapidjson::StringBuffer>(spelt).String(padded.data(), static_cast<unsigned>(it.text().size()));
    text += flowpass::escape_controls({spelt.GetString(), spelt.GetSize()});
  }
}

std::string encoded(const value& it) {
  std::string text;
  append(text, it);
  return text;
}

std::string quoted(std::string_view text) { return encoded({value::form::text, text}); }

value list_of(const std::vector<std::string>& items) {
  return value::of(value::form::compound, fmt::format("[{}]", fmt::join(items, ",")));
}

std::vector<value> items_of(const value& list) { return inside_of(list, '['); }

std::vector<std::pair<value, value>> members_of(const value& object) {
  const std::vector<value> all = inside_of(object, '{');
  std::vector<std::pair<value, value>> members;
  members.reserve(all.size() / 2);
  for (std::size_t at = 0; at + 1 < all.size(); at += 2) members.emplace_back(all[at], all[at + 1]);
  return members;
}

value by_value(const value& id) {  // NOLINT(misc-no-recursion): it stops at `max_depth`.
  if (id.kind() == value::form::real) {
    const std::string digits = fmt::format("{}", as_double(number_in(id.text())));
    return value::of(digits.find_first_not_of("-0123456789") == std::string::npos ? value::form::integer : id.kind(),
                     digits);
  }
  if (!id.is_list() || id.text().find_first_of(".eE") == std::string_view::npos) return id;
  std::string text;
  for (const value& item : items_of(id)) append(text += text.empty() ? '[' : ',', by_value(item));
  return value::of(id.kind(), text + ']');
}

}  // namespace tool::json
