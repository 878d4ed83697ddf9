#include "model/storage_keys.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include <flowpass/adapters/graphviz/text.hpp>

#include "json/values.hpp"
#include "model/body_keys.hpp"

namespace tool {
namespace {

/// Numbers, and lists of them, are one name if they are equal in value.
flowpass::label label_for(const value& name) {
  const value plain = json::by_value(name);
  if (plain.kind() != value::form::integer) return {plain.text()};
  const number exact = number_in(plain.text());
  return exact.index() == 0 ? flowpass::label(std::get<0>(exact)) : flowpass::label(plain.text());
}

/// As in 1,024 or 16,000,000.
bool may_be_thousands(std::string_view text) {
  const std::size_t first_comma = text.find(',');
  if (first_comma == 0 || first_comma > 3 || text.starts_with('[')) return false;
  for (text.remove_prefix(first_comma); text.size() >= 4 && text.starts_with(','); text.remove_prefix(4)) {
    if (text.substr(1, 3).find_first_not_of("0123456789") != std::string_view::npos) return false;
  }
  return text.empty();
}

}  // namespace

std::vector<flowpass::view_facts> views_in(const value& given) { return flowpass::graphviz::views_in(given.text()); }

std::vector<flowpass::label> names_in(const value& given) {
  std::vector<flowpass::label> names;
  const bool is_text = given.kind() == value::form::text;
  const bool is_list_in_text = is_text && (given.text().starts_with("[\"") || given.text().starts_with("[["));
  if (given.is_list() || is_list_in_text) {
    for (const value& item : json::items_of(given)) {
      if (item.can_be_id()) names.push_back(label_for(item));
    }
  }
  if (is_text && names.empty()) {
    for (const std::string_view name : flowpass::graphviz::items_in(given.text())) {
      if (!name.empty()) names.emplace_back(name);
    }
  }
  if (given.is_number()) names.push_back(label_for(given));
  return names;
}

std::vector<value> items_in(const value& given) {
  if (given.text().starts_with('[')) return json::items_of(given);
  std::vector<value> items;
  for (const std::string_view name : flowpass::graphviz::items_in(given.text())) items.emplace_back(given.kind(), name);
  return items;
}

std::optional<bool> flag_in(const value& given) {
  return given.is_null() ? std::nullopt : flowpass::graphviz::flag_in(given.text());
}

std::vector<std::string_view> by_output_in(const value& given) {
  std::string_view text = given.text();
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::vector<std::string_view> items = flowpass::graphviz::items_in(text);
  std::ranges::replace(items, std::string_view("null"), std::string_view());
  return items;
}

value by_output(const std::vector<std::string>& items) {
  return items.size() == 1 ? value::of(value::form::integer, items[0]) : json::list_of(items);
}

std::optional<std::uint64_t> size_in(std::string_view text) {
  const double size = flowpass::graphviz::number_in(text).value_or(-1);
  if (size < 0 || size >= 0x1p53) return {};
  return static_cast<std::uint64_t>(std::ceil(size));
}

std::optional<std::vector<std::uint64_t>> sizes_in(const value& given) {
  if (may_be_thousands(given.text())) return {};
  std::vector<std::uint64_t> sizes;
  for (const std::string_view item : by_output_in(given)) {
    const std::optional<std::uint64_t> size = size_in(item);
    if (!size && !item.empty()) return {};
    sizes.push_back(size.value_or(0));
  }
  return sizes;
}

std::optional<int> listed_output_in(const value& given) {
  if (!given.text().starts_with('[')) return {};
  const std::vector<std::string_view> items = by_output_in(given);
  return items.size() == 1 ? index_in({value::form::text, items[0]}) : std::nullopt;
}

double memory_of(const node& it) {
  return flowpass::graphviz::number_in(it.attributes.get("memory").text()).value_or(0);
}

}  // namespace tool
