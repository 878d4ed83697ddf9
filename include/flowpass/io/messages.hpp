#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <flowpass/core/detail/fault_text.hpp>
#include <flowpass/core/error.hpp>
#include <flowpass/core/plan.hpp>
#include <flowpass/io/names.hpp>

namespace flowpass {
namespace detail {

/// A pattern with its blanks filled in. `name_of(index)` words a culprit.
template <class NameOf>
std::string fill_in(std::string_view pattern, std::size_t culprits, std::int64_t count, const NameOf& name_of,
                    std::int64_t step = 0) {
  struct {
    const NameOf& name_of;
    std::string line = {};

    void text(std::string_view piece) { line += piece; }
    void number(std::int64_t value) { line += std::to_string(value); }
    void culprit(std::size_t which) { line += name_of(which); }
  } out{name_of};
  spell(pattern, culprits, count, step, out);
  return escape_controls(out.line);
}

}  // namespace detail

/// A label's string, or its number or address in decimal.
inline std::string label_text(const label& name) {
  const std::string_view key = name.key();
  if (key.empty() || key.back() == '"') return std::string(key.substr(0, key.empty() ? 0 : key.size() - 1));
  std::uint64_t number = 0;
  for (std::size_t at = key.size() - 1; at-- > 0;) number = (number << 7U) | static_cast<unsigned char>(key[at]);
  return std::to_string(static_cast<std::int64_t>(number));
}

/// One short line that names the fault and its culprits.
template <class Node, name_map<Node> NameOf = std::identity>
std::string message(const error<Node>& why, const NameOf& name_of = {}) {
  const auto quoted = [&](std::size_t at) { return "'" + detail::to_text(std::invoke(name_of, why.nodes[at])) + "'"; };
  return detail::fill_in(detail::pattern_of(why.what), why.nodes.size(), why.number, quoted, why.step);
}

/// The reason for an edit, as a clause.
constexpr std::string_view explain(reason why) {
  switch (why) {
    case reason::none:
      return "";
    case reason::own:
      break;
    case reason::implied:
      return "another path implies it";
    case reason::unused:
      return "nothing needs the node";
    case reason::value_unused:
      return "only the node's order is needed, not its value";
    case reason::output_unused:
      return "nothing needs this output of the owner";
    case reason::always_ready:
      return "a constant or noop with no inputs holds nothing up";
    case reason::bypassed:
      return "a noop or identity is bypassed";
    case reason::anchor:
      return "an anchor lets a control edge wait for one output";
    case reason::barrier:
      return "one barrier stands for many-to-many control edges";
    case reason::gathered:
      return "one noop gathers control edges into one transfer";
    case reason::avoids_host_copy:
      return "a clone outside the cluster avoids a copy to the host";
    case reason::avoids_recompiling:
      return "the cluster would be compiled again for each of its values";
    case reason::only_reads_shape:
      return "the cluster would start by reading a shape";
    case reason::transfer:
      return "a value crosses to another part or memory";
    case reason::control_transfer:
      return "a control edge crosses to another part";
    case reason::wire_cast:
      return "the value is narrower on the wire";
    case reason::variable_read:
      return "a variable is read no earlier than its reader in another part is ready";
    case reason::follows_consumer:
      return "it fires in only some iterations, so it sits with its consumers";
    case reason::follows_variable:
      return "it hands a variable on, so it sits with the variable";
    case reason::control_loop:
      return "a control loop drives the iterations on this part";
    case reason::delays_recv:
      return "the value would arrive long before its use";
    case reason::read_after_write:
      return "read after write";
    case reason::write_after_read:
      return "write after read";
    case reason::write_after_write:
      return "write after write";
    case reason::recomputed:
      return "a value is made again, so that it need not be held in between";
    case reason::bracket:
      return "it marks where an owner starts, or a body ends";
  }
  return "a pass of the user's chose to";
}

/// The same for any reason in a plan, those in the user's own words included.
inline std::string explain(const basic_plan& source, reason why) {
  const auto number = static_cast<std::uint32_t>(why) - static_cast<std::uint32_t>(reason::own);
  const lists_of<char>& own = source.records().own_reasons;
  return number < own.size() ? std::string(own[number].begin(), own[number].end()) : std::string(explain(why));
}

/// The storage or name that a dependency is about, in words.
template <class Node, name_map<Node> NameOf = std::identity>
std::string at_stake(const plan<Node>& source, const dependency& it, const NameOf& name_of = {}) {
  if (it.name != no_id) return "the name '" + label_text(source.records().storage.names[it.name]) + "'";
  const std::string output = it.storage.output == 0 ? "" : "output " + std::to_string(it.storage.output) + " of ";
  return "the storage of " + output + "'" + display_name(source, it.storage.maker, name_of) + "'";
}

/// One line that says what an edit does, and why.
template <class Node, name_map<Node> NameOf = std::identity>
std::string explain(const plan<Node>& source, const edit& change, const NameOf& name_of = {}) {
  const auto node = [&](node_id id) { return "'" + display_name(source, id, name_of) + "'"; };
  const auto edge = [&] {
    const plan_edge it = source.edge(change.id);
    if (it.yields) return "yield " + std::to_string(*it.yields) + " of " + node(it.target) + " from " + node(it.source);
    return (it.is_data() ? "data edge " : "control edge ") + node(it.source) + " -> " + node(it.target);
  };
  const auto what = [&]() -> std::string {
    switch (change.what) {
      case action::add_node:
        return "add " + node(change.id);
      case action::remove_node:
        return "remove " + node(change.id);
      case action::make_noop:
        return "turn " + node(change.id) + " into a noop";
      case action::release:
        return "release " + node(change.id) + " from its cluster";
      case action::move:
        return "move " + node(change.id) + " to the device of " + node(source.id_of(source.node(change.id).beside));
      case action::add_edge:
        return "add " + edge();
      case action::remove_edge:
        return "remove " + edge();
    }
    return {};
  };
  const dependency* const stake =
      change.what == action::add_edge ? source.records().storage.dependency_on(change.id) : nullptr;
  return escape_controls(what() + ": " + explain(source, change.why) +
                         (stake == nullptr ? "" : " of " + at_stake(source, *stake, name_of)));
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
