#pragma once

// Reading the text of an attribute. This needs no libcgraph.

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <flowpass/core/error.hpp>
#include <flowpass/core/storage_facts.hpp>
#include <flowpass/io/names.hpp>

namespace flowpass::graphviz {
namespace detail {

inline std::string_view without_spaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

}  // namespace detail

/// The text with its ASCII capitals made small.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& it : lower) it = it >= 'A' && it <= 'Z' ? static_cast<char>(it - 'A' + 'a') : it;
  return lower;
}

/// `true`, `yes` or 1, or `false`, `no` or 0, in any case.
inline std::optional<bool> flag_in(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "1") return true;
  if (word == "false" || word == "no" || word == "0") return false;
  return {};
}

/// The items of a list that commas part, without the spaces around them. Empty text has none.
inline std::vector<std::string_view> items_in(std::string_view text) {
  std::vector<std::string_view> items;
  for (std::size_t first = 0; !text.empty() && first <= text.size();) {
    const std::string_view item = text.substr(first, text.find(',', first) - first);
    first += item.size() + 1;
    items.push_back(detail::without_spaces(item));
  }
  return items;
}

/// What a `view_of` says: one slot for all outputs, or a list with a slot, `null` or nothing for each. Any other text
/// is meant for something else, and says nothing. The first has `storage_facts::all_outputs` as its output.
inline std::vector<view_facts> views_in(std::string_view text) {
  const bool is_bracketed = text.starts_with('[') && text.ends_with(']');
  const std::vector<std::string_view> items = items_in(is_bracketed ? text.substr(1, text.size() - 2) : text);
  std::vector<view_facts> views;
  for (int output = is_bracketed || items.size() > 1 ? 0 : storage_facts::all_outputs;
       const std::string_view item : items) {
    double slot = 0;
    const auto [stop, error] = std::from_chars(item.data(), item.data() + item.size(), slot);
    if (error == std::errc{} && stop == item.data() + item.size()) {
      views.push_back(
          {output, slot == std::floor(slot) && std::abs(slot) < max_graph_size ? static_cast<int>(slot) : -1});
    } else if (!item.empty() && item != "null") {
      return {};
    }
    ++output;
  }
  return views;
}

/// A finite decimal number, whatever the locale.
inline std::optional<double> number_in(std::string_view text) {
  double found = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), found);
  return error == std::errc{} && stop == end && std::isfinite(found) ? std::optional(found) : std::nullopt;
}

/// What a `bodies` says. Any other text is meant for something else.
inline body_kind body_kind_in(std::string_view text) {
  for (const body_kind kind : {body_kind::once, body_kind::one_of, body_kind::repeat}) {
    if (body_kind_names[static_cast<std::size_t>(kind)] == text) return kind;
  }
  return body_kind::none;
}

/// One body of the node with this name.
struct body_name {
  std::string_view owner;
  int number = 0;
};

/// What an `inside` says, as `loop, 0`, `[loop, 0]` or `["loop", 0]`. The name may have commas of its own.
inline std::optional<body_name> body_in(std::string_view text) {
  const bool is_bracketed = text.starts_with('[') && text.ends_with(']');
  if (is_bracketed) text = text.substr(1, text.size() - 2);
  const std::size_t comma = text.rfind(',');
  if (comma == std::string_view::npos) return {};
  const double number = number_in(detail::without_spaces(text.substr(comma + 1))).value_or(-1);
  if (number < 0 || number != std::floor(number) || number >= max_graph_size) return {};
  std::string_view owner = detail::without_spaces(text.substr(0, comma));
  if (is_bracketed && owner.size() >= 2 && owner.starts_with('"') && owner.ends_with('"'))
    owner = owner.substr(1, owner.size() - 2);
  return body_name{owner, static_cast<int>(number)};
}

}  // namespace flowpass::graphviz

#include <flowpass/detail/macros_on.hpp>
