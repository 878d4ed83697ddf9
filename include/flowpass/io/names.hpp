#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include <flowpass/core/plan.hpp>
#include <flowpass/io/escape.hpp>

namespace flowpass {

/// The word for each role, in the order of the enumerators.
inline constexpr std::array<std::string_view, 16> role_names{
    "ordinary", "noop",  "identity", "constant",       "variable",  "opaque", "switch", "merge",
    "trigger",  "enter", "exit",     "next_iteration", "loop_cond", "send",   "recv",   "cast"};

/// A role's entry in `role_names`.
constexpr std::string_view role_name(role r) {
  detail::require(r <= role::cast, "role_name was given an unknown role");
  return role_names[static_cast<std::size_t>(r)];
}

/// The role with exactly this name, if there is one.
constexpr std::optional<role> role_named(std::string_view name) {
  for (std::size_t at = 0; at < role_names.size(); ++at) {
    if (role_names[at] == name) return static_cast<role>(at);
  }
  return std::nullopt;
}

/// The word for each `body_kind`, in the order of the enumerators.
inline constexpr std::array<std::string_view, 4> body_kind_names{"none", "once", "one_of", "repeat"};

/// Something that can be shown as it is: a string, or an integer or enumerator as its number.
template <class Name>
concept printable = detail::text<Name> || std::integral<Name> || std::is_enum_v<Name>;

/// Gives the name of a node, as a string or an integer. `std::identity` does for handles that are such themselves.
template <class F, class Node>
concept name_map = printable<std::remove_cvref_t<std::invoke_result_t<const F&, const Node&>>>;

namespace detail {

/// Every name in a message or picture comes through here.
template <printable Name>
std::string to_text(const Name& name) {
  if constexpr (text<Name>) {
    return escape_bidi(text_of(name));
  } else if constexpr (std::is_enum_v<Name>) {
    return std::to_string(static_cast<std::underlying_type_t<Name>>(name));
  } else {
    return std::to_string(name);
  }
}

}  // namespace detail

/// What to call a node of a plan in a message or picture. A new node is called by its role, its id and its origin.
template <class Node, name_map<Node> NameOf = std::identity>
std::string display_name(const plan<Node>& source, node_id id, const NameOf& name_of = {}) {
  const plan_node<Node> node = source.node(id);
  std::string name = detail::to_text(std::invoke(name_of, node.origin));
  if (!node.is_new()) return name;
  if (node.added == reason::bracket) return (source.records().is_start(id) ? "start of " : "end of a body of ") + name;
  const std::string kind(node.is_copy ? "copy" : role_name(node.role));
  return kind + "#" + std::to_string(id) + (node.is_copy ? " of " : " for ") + name;
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
