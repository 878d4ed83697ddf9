#include "model/key_shapes.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <string_view>

#include <flowpass/adapters/graphviz/text.hpp>

#include "json/values.hpp"
#include "model/body_keys.hpp"
#include "model/results.hpp"
#include "model/sharing_keys.hpp"
#include "model/storage_keys.hpp"
#include "system/failure.hpp"
#include "system/text.hpp"

namespace tool {
namespace {

bool is_flag(const value& it) { return flag_in(it).has_value(); }
bool is_count(const value& it) { return count_in(it).has_value(); }
bool is_amount(const value& it) { return flowpass::graphviz::number_in(it.text()).value_or(-1) >= 0; }
bool is_stream(const value& it) { return stream_in(it).has_value(); }
bool are_sizes(const value& it) { return sizes_in(it).has_value(); }
bool is_size(const value& given) { return size_in(given.text()).has_value(); }
bool is_index(const value& given) { return index_in(given).has_value(); }
bool is_fraction(const value& given) { return fraction_in(given).has_value(); }
bool are_limits(const value& given) { return amounts_in(given).has_value(); }
bool are_uses(const value& given) { return amounts_in(given, true).has_value(); }
bool is_overwrite(const value& given) { return is_flag(given) || listed_output_in(given); }

bool is_body_kind(const value& given) {
  return flowpass::graphviz::body_kind_in(given.text()) != flowpass::body_kind::none;
}

bool are_slots(const value& it) {
  return std::ranges::all_of(by_output_in(it),
                             [](std::string_view slot) { return slot.empty() || flowpass::graphviz::number_in(slot); });
}

bool are_names(const value& it) {
  return it.is_list() ? std::ranges::all_of(json::items_of(it), &value::can_be_id) : it.can_be_id();
}

bool are_devices(const value& it) {
  return it.is_list() ? std::ranges::all_of(json::items_of(it), &value::is_name) : it.is_name();
}

bool is_near_a_flag(const value& it) {
  constexpr auto words = std::to_array<std::string_view>({"y", "n", "t", "f", "on", "off", "1.0", "0.0"});
  const std::string word = lower_case(trimmed(it.text()));
  return flowpass::graphviz::flag_in(word) || std::ranges::find(words, word) != words.end();
}

/// Also inside a list.
bool is_near_a_number(const value& it) {
  const std::string_view text = it.text();
  return it.is_number() || starts_as_a_number(text.substr(std::min(text.find_first_not_of("[\",nul "), text.size())));
}

/// Digits, and no words.
bool is_near_slots(const value& it) {
  return is_near_a_number(it) && it.text().find_first_not_of("0123456789[]\",;nul ") == std::string_view::npos;
}

bool is_near_an_overwrite(const value& given) {
  return is_near_a_flag(given) || (given.text().starts_with('[') && is_near_slots(given));
}

/// But for its case and its punctuation.
bool is_near_a_body_kind(const value& given) {
  std::string letters = lower_case(given.text());
  std::erase_if(letters, [](char letter) { return letter < 'a' || letter > 'z'; });
  return letters == "once" || letters == "oneof" || letters == "repeat";
}

/// Names with values that all start as numbers.
bool is_near_amounts(const value& given) {
  const auto members = json::members_of(given);
  const auto has_a_number = [](const std::pair<value, value>& member) {
    return member.second.kind() != value::form::compound && is_near_a_number(member.second);
  };
  if (!members.empty()) return std::ranges::all_of(members, has_a_number);
  const std::size_t sign = given.text().find('=');
  return sign != std::string_view::npos && starts_as_a_number(given.text().substr(sign + 1));
}

bool is_never_near(const value& /*it*/) { return false; }

struct value_shape {
  std::string_view wanted;
  bool (*fits)(const value&);
  bool (*is_near_miss)(const value&);
};

constexpr value_shape flag_shape{"true or false", is_flag, is_near_a_flag};
constexpr value_shape names_shape{"a name or a list of names", are_names, is_never_near};
constexpr value_shape index_shape{"a whole number from 0", is_index, is_near_a_number};

struct shaped_key {
  owner of;
  key name;
  value_shape shape;
  bool always_decides = false;
  bool needs_an_owner = false;  ///< In a graph with none, every value is someone else's.
};

constexpr auto shaped_keys = std::to_array<shaped_key>({
    {owner::graph, "outputs_marked", flag_shape, true},
    {owner::graph, "dependencies_explicit", flag_shape, true},
    {owner::node,
     "view_of",
     {"an input slot, or a list with a slot or null for each output", are_slots, is_near_slots},
     true},
    {owner::node, "reads", names_shape, true},
    {owner::node, "writes", names_shape, true},
    {owner::edge, "writes", flag_shape, true},
    {owner::node, "bodies", {"once, one_of or repeat", is_body_kind, is_near_a_body_kind}, true},
    {owner::node,
     "inside",
     {"a list of an owner's id and the number of a body", is_a_place, is_never_near},
     true,
     true},
    {owner::node, "carries", index_shape, true, true},
    {owner::edge, "yields", index_shape, true, true},
    {owner::node, "scratch", {"a plain number of bytes", is_size, is_near_a_number}},
    {owner::node, "memory", {"a plain number of bytes", is_amount, is_near_a_number}},
    {owner::node,
     "result_bytes",
     {"a plain number of bytes, or a list of them in brackets", are_sizes, is_near_a_number}},
    {owner::node, "share", {"a number from 0 to 1", is_fraction, is_near_a_number}},
    {owner::node, "uses", {"names with amounts from 0", are_uses, is_near_amounts}},
    {owner::graph, "limits", {"names with amounts from 0", are_limits, is_near_amounts}},
    {owner::node, "prefilled", flag_shape},
    {owner::node, "may_recompute", flag_shape},
    {owner::node, "backward", flag_shape},
    {owner::node, "not_on", {"a device or a list of devices", are_devices, is_near_a_number}},
    {owner::node, "stream", {"a name, or a whole number from 0", is_stream, is_near_a_number}},
    {owner::edge,
     "may_overwrite",
     {"true or false, or an output in brackets, such as [1]", is_overwrite, is_near_an_overwrite}},
    {owner::edge, "offset", {"a whole number from 0", is_count, is_near_a_number}},
});

struct misfit {
  std::string holder;
  value given;
};

/// A near miss if there is one, and else the first value that does not fit.
std::optional<misfit> worst_misfit(const graph& it, const shaped_key& rule) {
  std::optional<misfit> worst;
  bool is_near = false;
  const auto look_at = [&](const attribute_list& attributes, const auto& holder) {
    const value& given = attributes.get(rule.name);
    if (is_near || given.is_null() || rule.shape.fits(given)) return;
    is_near = rule.shape.is_near_miss(given);
    if (is_near || !worst) worst = misfit{holder(), given};
  };
  if (rule.of == owner::graph) {
    look_at(it.attributes, [] { return std::string("the graph"); });
  } else if (rule.of == owner::node) {
    for (const node& one : it.nodes) look_at(one.attributes, [&] { return "node " + shown(one.id); });
  } else {
    for (const edge& one : it.edges) {
      look_at(one.attributes, [&] {
        return fmt::format("edge {} -> {}", shown(it.nodes[one.source].id), shown(it.nodes[one.target].id));
      });
    }
  }
  return worst;
}

/// Which of the tool's keys the graph, its nodes and its edges have. One look at each saves one for each rule.
class present_keys {
 public:
  explicit present_keys(const graph& whole) {
    add(owner::graph, whole.attributes);
    for (const node& one : whole.nodes) add(owner::node, one.attributes);
    for (const edge& one : whole.edges) add(owner::edge, one.attributes);
  }

  [[nodiscard]] bool has(owner of, key name) const { return found_[static_cast<std::size_t>(of)][name.number()]; }

 private:
  void add(owner of, const attribute_list& attributes) {
    for (const attribute& one : attributes) {
      if (one.key().number() < known_keys.size()) found_[static_cast<std::size_t>(of)][one.key().number()] = true;
    }
  }

  std::array<std::bitset<known_keys.size()>, 3> found_;
};

}  // namespace

std::string check_shapes(const graph& it, const key_names& names, const keys_in_use& used) {
  std::string notes;
  const present_keys present(it);
  for (const shaped_key& rule : shaped_keys) {
    if (!present.has(rule.of, rule.name)) continue;
    if (rule.name == "limits" && !present.has(owner::node, "uses")) continue;
    const bool decides = rule.always_decides || std::ranges::find(used.decide, rule.name) != used.decide.end();
    if (!decides && std::ranges::find(used.inform, rule.name) == used.inform.end()) continue;
    const std::string name = printable(shortened(names.in_file(rule.of, rule.name)));
    if (rule.needs_an_owner && !it.has_bodies()) {
      notes += fmt::format("note: \"{}\" is kept but not read, since no node has bodies\n", name);
      continue;
    }
    const std::optional<misfit> found = worst_misfit(it, rule);
    if (!found) continue;
    if (decides && rule.shape.is_near_miss(found->given))
      throw failure("{}: \"{}\" must be {}, not {}", found->holder, name, rule.shape.wanted, shown(found->given));
    notes += fmt::format("note: \"{}\" is kept but not read where it is not {}, such as {} on {}\n", name,
                         rule.shape.wanted, shown(found->given), found->holder);
  }
  return notes;
}

}  // namespace tool
