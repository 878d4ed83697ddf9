#include "model/body_keys.hpp"

#include <algorithm>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include <flowpass/adapters/graphviz/text.hpp>
#include <flowpass/core/body_facts.hpp>

#include "json/values.hpp"
#include "model/node_finder.hpp"
#include "model/results.hpp"
#include "model/storage_keys.hpp"
#include "system/failure.hpp"

namespace tool {
namespace {

using flowpass::body_kind;

/// What an `inside` says.
struct body_name {
  value owner;
  int body = 0;
};

std::optional<body_name> body_named(const value& given) {
  const std::vector<value> items = json::items_of(given);
  if (items.size() == 2 && items[0].can_be_id()) {
    const std::optional<int> body = index_in(items[1]);
    return body ? std::optional(body_name{items[0], *body}) : std::nullopt;
  }
  const auto in_text = given.kind() == value::form::text ? flowpass::graphviz::body_in(given.text()) : std::nullopt;
  if (!in_text) return {};
  return body_name{{value::form::text, in_text->owner}, in_text->number};
}

body_kind bodies_on(const node& one) { return flowpass::graphviz::body_kind_in(one.attributes.get("bodies").text()); }

[[noreturn]] void refuse_as_owner(const node& inner, const node& owner) {
  throw failure(R"(node {} is inside {}, whose "bodies" must be once, one_of or repeat, not {})", shown(inner.id),
                shown(owner.id), shown(owner.attributes.get("bodies")));
}

/// In a graph with no owner, `inside` is still meant as ours if each names a node, and one names its first body.
void refuse_forgotten_owner(const graph& whole) {
  const node_finder nodes(whole);
  std::optional<std::pair<const node*, node_index>> first;
  for (const node& one : whole.nodes) {
    const value& given = one.attributes.get("inside");
    if (given.is_null()) continue;
    const std::optional<body_name> named = body_named(given);
    const std::optional<node_index> owner = named ? nodes.find(named->owner) : std::nullopt;
    if (!named || !owner) return;
    if (!first && named->body == 0) first = {&one, *owner};
  }
  if (first) refuse_as_owner(*first->first, whole.nodes[first->second]);
}

/// An `inside` of another shape is a near miss if it is, or starts with, the id of an owner.
bool mentions_an_owner(const graph& whole, const node_finder& nodes, const value& given) {
  std::vector<value> candidates = items_in(given);
  candidates.resize(1);
  candidates.push_back(given);
  return std::ranges::any_of(candidates, [&](const value& id) {
    const std::optional<node_index> found = nodes.find(id);
    return found && bodies_on(whole.nodes[*found]) != body_kind::none;
  });
}

void read_inside(const graph& whole, const node_finder& nodes, const node& inner, body_keys& found) {
  const value& given = inner.attributes.get("inside");
  if (given.is_null()) return;
  const std::optional<body_name> named = body_named(given);
  if (!named && !mentions_an_owner(whole, nodes, given)) return;
  if (!named) {
    throw failure(R"(node {}: "inside" must be a list of its owner's id and the number of its body, not {})",
                  shown(inner.id), shown(given));
  }
  found.owner = nodes.find(named->owner);
  if (!found.owner) throw failure("node {} is inside the unknown node {}", shown(inner.id), shown(named->owner));
  if (bodies_on(whole.nodes[*found.owner]) == body_kind::none) refuse_as_owner(inner, whole.nodes[*found.owner]);
  found.body = named->body;
}

std::optional<int> count_on(const node& owner, key name) {
  const value& given = owner.attributes.get(name);
  const std::optional<int> count = index_in(given);
  if (!count && !given.is_null()) {
    throw failure(R"(node {}: "{}" must be a whole number from 0 and below 2^31, not {})", shown(owner.id), name.name(),
                  shown(given));
  }
  return count;
}

body_keys keys_of(const graph& whole, const node_finder& nodes, const node& one) {
  body_keys found{.bodies = bodies_on(one), .carries = index_in(one.attributes.get("carries"))};
  if (found.bodies == body_kind::repeat) found.trips = count_on(one, "trips");
  if (found.bodies == body_kind::one_of) found.taken = count_on(one, "taken");
  read_inside(whole, nodes, one, found);
  return found;
}

void take_device_of_owner(graph& whole, node_index index) {
  node& inner = whole.nodes[index];
  const node_index outermost = whole.outermost(index);
  if (outermost == index || whole.owner_of(outermost)) return;
  const node& owner = whole.nodes[outermost];
  const value& own = inner.attributes.get("device");
  if (!own.is_null() && own != owner.device()) {
    throw failure("node {} is on the device {}, but is inside {}, which is on {}; a body runs on its owner's device",
                  shown(inner.id), shown(own), shown(owner.id),
                  owner.device().is_null() ? "none" : shown(owner.device()));
  }
  if (own.is_null() && !owner.device().is_null()) inner.attributes.set(inherited_device_key, owner.device());
}

}  // namespace

std::optional<int> index_in(const value& given) {
  const std::optional<std::uint64_t> count = count_in(given);
  return count && *count <= std::numeric_limits<int>::max() ? std::optional(static_cast<int>(*count)) : std::nullopt;
}

bool is_a_place(const value& given) { return body_named(given).has_value(); }

node_index graph::outermost(node_index index) const {
  // The library refuses deeper nesting, and an owner that is inside itself.
  for (int depth = 0; std::cmp_less(depth, flowpass::max_body_depth); ++depth) {
    const std::optional<node_index> owner = owner_of(index);
    if (!owner) break;
    index = *owner;
  }
  return index;
}

void read_bodies(graph& whole) {
  whole.nesting.clear();
  const auto is_owner = [](const node& one) {
    return one.attributes.has("bodies") && bodies_on(one) != body_kind::none;
  };
  if (std::ranges::none_of(whole.nodes, is_owner)) {
    const auto has_inside = [](const node& one) { return one.attributes.has("inside"); };
    if (std::ranges::any_of(whole.nodes, has_inside)) refuse_forgotten_owner(whole);
    return;
  }
  const node_finder nodes(whole);
  whole.nesting.reserve(whole.nodes.size());
  for (node& one : whole.nodes) {
    one.attributes.erase(inherited_device_key);
    whole.nesting.push_back(keys_of(whole, nodes, one));
  }
  for (node_index index = 0; index < whole.nodes.size(); ++index) take_device_of_owner(whole, index);
}

}  // namespace tool
