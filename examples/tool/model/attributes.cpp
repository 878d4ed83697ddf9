#include "model/attributes.hpp"

#include <algorithm>
#include <utility>

#include "system/terminal.hpp"

namespace tool {

std::string shown(const value& it) {
  if (it.is_null()) return "null";
  const std::string text = printable(shortened(it.text));
  return it.kind == value::form::text ? '"' + text + '"' : text;
}

std::string bare(const value& name) {
  if (name.is_null()) return "(none)";
  return name.text.find_first_not_of("-0123456789") == std::string::npos ? shown(name)
                                                                         : printable(shortened(name.text));
}

const value& attribute_list::get(std::string_view key) const {
  static const value missing;
  const auto found = std::ranges::find(items, key, &attribute::key);
  return found == items.end() ? missing : found->value;
}

void attribute_list::set(std::string_view key, value to) {
  if (const auto found = std::ranges::find(items, key, &attribute::key); found != items.end()) {
    found->value = std::move(to);
  } else {
    items.push_back({std::string(key), std::move(to)});
  }
}

void attribute_list::copy(std::string_view key, const attribute_list& other) {
  if (const value& theirs = other.get(key); theirs.is_null()) {
    erase(key);
  } else {
    set(key, theirs);
  }
}

void attribute_list::erase(std::string_view key) {
  std::erase_if(items, [&](const attribute& it) { return it.key == key; });
}

}  // namespace tool
