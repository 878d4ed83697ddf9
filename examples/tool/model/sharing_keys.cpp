#include "model/sharing_keys.hpp"

#include <algorithm>
#include <unordered_set>

#include <range/v3/algorithm/any_of.hpp>
#include <range/v3/view/iota.hpp>

#include <flowpass/adapters/graphviz/text.hpp>

#include "json/values.hpp"
#include "model/storage_keys.hpp"
#include "system/failure.hpp"
#include "system/text.hpp"

namespace tool {
namespace {

auto indices_of(const graph& source) {
  return ranges::views::iota(node_index{0}, static_cast<node_index>(source.nodes.size()));
}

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

limited_things::limited_things(const graph& source, const amounts& overrides)
    : source_(&source), limits_(overrides.rbegin(), overrides.rend()) {
  const amounts own = amounts_in(source.attributes.get("limits")).value_or(amounts());
  limits_.insert(own.begin(), own.end());
}

amounts limited_things::uses_of(node_index index) const {
  const value& given = source_->nodes[index].attributes.get("uses");
  return given.is_null() ? amounts() : amounts_in(given, !limits_.empty()).value_or(amounts());
}

std::optional<double> limited_things::limit_on(std::string_view name) const {
  const auto found = limits_.find(name);
  return found == limits_.end() ? std::nullopt : std::optional(found->second);
}

void limited_things::explain(const flowpass::error<node_index>& why) const {
  if (why.what != flowpass::fault::no_limit && why.what != flowpass::fault::over_limit) return;
  const node_index user = why.nodes.front();
  const auto [name, amount] = uses_of(user).at(static_cast<std::size_t>(why.number));
  const std::string who = shown(source_->nodes[user].id);
  const std::string what = shown({value::form::text, name});
  const std::optional<double> limit = limit_on(name);
  if (!limit)
    throw failure("node {} uses {}, which has no limit; give it one in \"limits\" or with --limit", who, what);
  throw failure("node {} needs {} of {}{}, but the limit is {}", who, amount, what,
                amount > *limit ? "" : " besides what it or an owner around it holds", *limit);
}

std::string note_on_ignored_sharing(const graph& source, const keys_in_use& known) {
  const auto is_ignored = [&](key name, const auto& is_on) {
    const bool is_known = std::ranges::count(known.decide, name) + std::ranges::count(known.inform, name) > 0;
    return !is_known && ranges::any_of(indices_of(source), is_on);
  };
  const limited_things things(source, {});
  std::string notes;
  if (is_ignored("share", [share = share_in(source)](node_index index) { return share(index) > 0; }))
    notes += "These figures ignore \"share\"; simulate knows it.\n";
  if (is_ignored("uses", [&](node_index index) { return !things.uses_of(index).empty(); }))
    notes += "These figures ignore \"uses\" and \"limits\"; simulate knows them.\n";
  return notes;
}

std::string note_on_idle_limits(const graph& source, const amounts& overrides) {
  const limited_things things(source, overrides);
  std::unordered_set<std::string_view> used;
  bool has_unread_names = false;
  for (const node_index index : indices_of(source)) {
    const value& given = source.nodes[index].attributes.get("uses");
    if (given.is_null()) continue;
    const amounts read = things.uses_of(index);
    for (const auto& use : read) used.insert(use.first);
    has_unread_names = has_unread_names || (read.empty() && !amounts_in(given, true).value_or(amounts()).empty());
  }
  std::string notes;
  if (has_unread_names)
    notes += "note: names in \"uses\" are kept but not read, since nothing has a limit; see --limit\n";
  for (const auto& limit : overrides) {
    if (used.contains(limit.first)) continue;
    notes += fmt::format("note: no node uses {}; if another key names it, give --key uses=KEY\n",
                         shown({value::form::text, limit.first}));
  }
  return notes;
}

}  // namespace tool
