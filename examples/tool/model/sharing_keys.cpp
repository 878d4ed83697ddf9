#include "model/sharing_keys.hpp"

#include <algorithm>

#include <flowpass/adapters/graphviz/text.hpp>

#include "json/values.hpp"
#include "model/storage_keys.hpp"
#include "system/text.hpp"

namespace tool {
namespace {

/// Returns false if they are not a name and a number from 0.
bool add_amount(amounts& found, std::string_view name, std::string_view digits) {
  const double amount = flowpass::graphviz::number_in(trimmed(digits)).value_or(-1);
  found.emplace_back(name, amount);
  return !name.empty() && amount >= 0;
}

std::optional<amounts> amounts_in_object(const value& given) {
  amounts found;
  for (const auto& [name, amount] : json::members_of(given)) {
    if (!add_amount(found, name.text(), amount.text())) return {};
  }
  const bool is_malformed = found.empty() && given.text().find_first_not_of("{ }") != std::string_view::npos;
  return is_malformed ? std::nullopt : std::optional(found);
}

}  // namespace

std::optional<double> fraction_in(const value& given) {
  if (given.is_null()) return {};
  const double fraction = flowpass::graphviz::number_in(given.text()).value_or(-1);
  return fraction >= 0 && fraction <= 1 ? std::optional(fraction) : std::nullopt;
}

std::optional<amounts> amounts_in(const value& given, bool takes_bare_names) {
  if (given.text().starts_with('{')) return amounts_in_object(given);
  if (given.kind() != value::form::text && !given.is_list()) return {};
  amounts found;
  if (given.text().empty()) return found;
  for (const value& item : items_in(given)) {
    const std::string_view text = item.text();
    const std::size_t sign = text.rfind('=');
    const bool is_bare = sign == std::string_view::npos;
    if (item.kind() != value::form::text || (is_bare && !takes_bare_names)) return {};
    if (!add_amount(found, trimmed(text.substr(0, sign)), is_bare ? "1" : text.substr(sign + 1))) return {};
  }
  return found;
}

amounts limits_in(const graph& source, const amounts& overrides) {
  amounts all = amounts_in(source.attributes.get("limits")).value_or(amounts());
  all.insert(all.end(), overrides.begin(), overrides.end());
  return all;
}

amounts uses_of(const node& user, bool has_limits) {
  const value& given = user.attributes.get("uses");
  return given.is_null() ? amounts() : amounts_in(given, has_limits).value_or(amounts());
}

std::string note_on_ignored_sharing(const graph& source, const std::vector<key>& known) {
  const auto is_ignored = [&](key name, const auto& is_on) {
    return std::ranges::find(known, name) == known.end() && std::ranges::any_of(source.nodes, is_on);
  };
  const bool has_limits = !limits_in(source, {}).empty();
  std::string notes;
  if (is_ignored("share", [](const node& one) { return fraction_in(one.attributes.get("share")) > 0.0; }))
    notes += "These figures ignore \"share\"; simulate knows it.\n";
  if (is_ignored("uses", [&](const node& one) { return !uses_of(one, has_limits).empty(); }))
    notes += "These figures ignore \"uses\" and \"limits\"; simulate knows them.\n";
  return notes;
}

}  // namespace tool
