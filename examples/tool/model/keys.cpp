#include "model/keys.hpp"

#include <deque>
#include <stdexcept>
#include <unordered_map>

#include "system/failure.hpp"

namespace tool {
namespace {

constexpr std::size_t max_keys = std::size_t{1} << 24U;

/// It starts the name of a foreign key, and no UTF-8 has it.
constexpr char foreign_mark = '\xff';

struct key_table {
  std::deque<std::string> names;
  std::unordered_map<std::string_view, std::uint32_t> numbers;

  key_table() {
    for (const known_key& it : known_keys) {
      const auto number = static_cast<std::uint32_t>(names.size());
      names.emplace_back(it.name);
      if (!it.owners.empty()) numbers.emplace(it.name, number);
    }
  }
};

key_table& table() {
  static key_table all;
  return all;
}

}  // namespace

key key::named(std::string_view name) {
  key_table& all = table();
  if (const auto found = all.numbers.find(name); found != all.numbers.end()) return numbered(found->second);
  if (all.names.size() == max_keys) throw failure("the file has more than {} different keys", max_keys);
  const auto number = static_cast<std::uint32_t>(all.names.size());
  all.numbers.emplace(all.names.emplace_back(name), number);
  return numbered(number);
}

key key::foreign(std::string_view name) { return named(foreign_mark + std::string(name)); }

bool key::is_foreign() const { return table().names[number_].starts_with(foreign_mark); }

std::string_view key::name() const { return std::string_view(table().names[number_]).substr(is_foreign() ? 1 : 0); }

bool key_names::renaming::applies_to(owner of) const {
  return known_keys[ours.number()].owners.find(std::string_view("gne")[static_cast<std::size_t>(of)]) !=
         std::string_view::npos;
}

void key_names::add(std::string_view pair) {
  const std::size_t equals = pair.find('=');
  if (equals == std::string_view::npos || equals + 1 == pair.size())
    throw std::invalid_argument("must be KEY=NAME, such as cost=duration");
  const renaming added{key::named(pair.substr(0, equals)), std::string(pair.substr(equals + 1))};
  if (added.ours.number() >= known_keys.size())
    throw std::invalid_argument(fmt::format("flowpass has no key \"{}\"; its own name comes first, as in cost=duration",
                                            shortened(added.ours.name())));
  for (const renaming& it : all_) {
    const auto shares = [&](owner of) { return it.applies_to(of) && added.applies_to(of); };
    if (it.ours == added.ours ||
        (it.theirs == added.theirs && (shares(owner::graph) || shares(owner::node) || shares(owner::edge))))
      throw std::invalid_argument(
          fmt::format("{} clashes with {}={}", shortened(pair), it.ours.name(), shortened(it.theirs)));
  }
  all_.push_back(added);
}

void key_names::replace(std::string_view pair) {
  std::erase_if(all_, [&](const renaming& old) { return old.ours.name() == pair.substr(0, pair.find('=')); });
  add(pair);
}

bool key_names::renames(key ours) const { return std::ranges::find(all_, ours, &renaming::ours) != all_.end(); }

key key_names::in_tool(owner of, std::string_view name) const {
  bool is_displaced = name.starts_with(foreign_mark);  // DOT need not be UTF-8.
  for (const renaming& it : all_) {
    if (!it.applies_to(of)) continue;
    if (it.theirs == name) return it.ours;
    is_displaced = is_displaced || it.ours.name() == name;
  }
  return is_displaced ? key::foreign(name) : key::named(name);
}

std::string_view key_names::in_file(owner of, key ours) const {
  for (const renaming& it : all_) {
    if (!it.applies_to(of)) continue;
    if (it.ours == ours) return it.theirs;
    if (it.theirs == ours.name() && !ours.is_foreign() && !renames(ours))
      throw failure("the result needs the key \"{}\", which --key gives to {}", ours.name(), it.ours.name());
  }
  return ours.name();
}

}  // namespace tool
