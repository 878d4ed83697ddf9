#include "model/results.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <unordered_set>
#include <utility>

#include <flowpass/adapters/graphviz/text.hpp>

#include "model/body_keys.hpp"
#include "model/copy_keys.hpp"
#include "model/storage_keys.hpp"
#include "system/failure.hpp"
#include "system/text.hpp"

namespace tool {
namespace {

bool has_stages(const graph& it) {
  return std::ranges::any_of(it.nodes,
                             [](const node& one) { return count_in(one.attributes.get("stage")).has_value(); });
}

void erase_stages(graph& it) {
  for (node& one : it.nodes) {
    if (count_in(one.attributes.get("stage"))) one.attributes.erase("stage");
  }
}

void erase_streams(graph& it) {
  for (node& one : it.nodes) {
    one.attributes.erase("stream");
    one.attributes.erase("waits");
  }
}

void erase_offsets(graph& it) {
  for (edge& one : it.edges) {
    if (count_in(one.attributes.get("offset"))) one.attributes.erase("offset");
  }
  for (node& one : it.nodes) {
    if (holds_counts(one.attributes.get("result_offset"))) one.attributes.erase("result_offset");
    if (has_scratch_offset(one)) one.attributes.erase("scratch_offset");
  }
  erase_copies(it);
}

/// How a graph holds one kind of plan.
struct stored_plan {
  plan_kind kind;
  std::string_view name;
  std::string_view command;  ///< The one that makes it.
  key mark;
  bool (*is_in)(const graph&);
  void (*erase)(graph&);

  [[nodiscard]] bool marks(const graph& it) const { return count_in(it.attributes.get(mark)).has_value(); }
};

constexpr auto stored_plans = std::to_array<stored_plan>({
    {plan_kind::stages, "stages", "stages", stages_key, has_stages, erase_stages},
    {plan_kind::streams, "streams", "streams", streams_key, has_streams, erase_streams},
    {plan_kind::offsets, "offsets", "allocate", arena_key, has_offsets, erase_offsets},
});

/// Every edge leads down the list, and the members of each cluster stand together.
bool is_in_running_order(const graph& it) {
  if (std::ranges::any_of(it.edges, [](const edge& one) { return one.source >= one.target; })) return false;
  std::unordered_set<value> begun;
  std::optional<value> previous;
  for (node_index index = 0; index < it.nodes.size(); ++index) {
    const std::optional<value> cluster = it.nodes[it.outermost(index)].cluster();
    if (cluster && cluster != previous && !begun.insert(*cluster).second) return false;
    previous = cluster;
  }
  return true;
}

}  // namespace

std::optional<std::uint64_t> count_in(const value& given) {
  if (given.is_null()) return {};
  const std::optional<std::int64_t> found = whole_number_in(given.text());
  return found && *found >= 0 ? std::optional(static_cast<std::uint64_t>(*found)) : std::nullopt;
}

bool holds_counts(const value& given) {
  const auto is_count = [](std::string_view item) { return item.empty() || count_in({value::form::text, item}); };
  return !given.is_null() && std::ranges::all_of(by_output_in(given), is_count);
}

std::optional<std::string> stream_in(const value& given) {
  if (const std::optional<std::uint64_t> count = count_in(given)) return std::to_string(*count);
  const bool is_name = given.kind() == value::form::text && !given.text().empty();
  if (!is_name || flowpass::graphviz::number_in(given.text())) return {};
  return std::string(given.text());
}

void refuse_to_replace(key name, const value& old) {
  throw failure("the result needs the key \"{}\", which the graph uses for something else, such as {}; rename it",
                name.name(), shown(old));
}

void set_count(attribute_list& attributes, key name, std::uint64_t count) {
  if (const value& old = attributes.get(name); !old.is_null() && !count_in(old)) refuse_to_replace(name, old);
  attributes.set(name, value::of_integer(static_cast<std::int64_t>(count)));
}

bool has_scratch_offset(const node& one) {
  return count_in(one.attributes.get("scratch_offset")) && size_in(one.attributes.get("scratch").text());
}

bool has_offsets(const graph& it) {
  return std::ranges::any_of(it.edges,
                             [](const edge& one) { return count_in(one.attributes.get("offset")).has_value(); }) ||
         std::ranges::any_of(it.nodes, [](const node& one) {
           return holds_counts(one.attributes.get("result_offset")) || has_scratch_offset(one);
         });
}

bool has_streams(const graph& it) {
  return std::ranges::any_of(it.nodes,
                             [](const node& one) { return stream_in(one.attributes.get("stream")).has_value(); });
}

bool has_plans(const graph& it) {
  return std::ranges::any_of(stored_plans, [&](const stored_plan& plan) { return plan.marks(it) || plan.is_in(it); });
}

void forget_plans(graph& it, plan_kind first) {
  it.first_spoilt = std::min(first, it.first_spoilt.value_or(first));
  for (const stored_plan& plan : stored_plans) {
    if (plan.kind < first || !plan.marks(it)) continue;
    it.attributes.erase(plan.mark);
    plan.erase(it);
  }
}

std::string note_on_plans(const graph& before, const graph& after) {
  std::string notes;
  for (const stored_plan& plan : stored_plans) {
    if (!after.first_spoilt || plan.kind < *after.first_spoilt || plan.marks(after)) continue;
    if (plan.marks(before)) {
      notes += fmt::format("The {} may no longer hold, so they are dropped.\n", plan.name);
    } else if (plan.is_in(after)) {
      notes +=
          fmt::format("The graph's own {} are kept, but may no longer hold; run {} again.\n", plan.name, plan.command);
    }
  }
  if (!is_in_running_order(after) && is_in_running_order(before))
    notes += "The nodes are no longer listed in running order; order lists them anew.\n";
  return notes;
}

std::string note_on_unfollowed(const graph& it, std::initializer_list<plan_kind> kinds) {
  std::string notes;
  for (const stored_plan& plan : stored_plans) {
    if (std::ranges::find(kinds, plan.kind) != kinds.end() && plan.is_in(it))
      notes += fmt::format("These figures do not follow the graph's {}.\n", plan.name);
  }
  return notes;
}

graph relisted(graph source, const std::vector<node_index>& order) {
  std::vector<node_index> position(order.size());
  std::vector<node> nodes;
  nodes.reserve(order.size());
  for (const node_index index : order) {
    position[index] = static_cast<node_index>(nodes.size());
    nodes.push_back(source.nodes[index]);
  }
  source.nodes = std::move(nodes);
  for (edge& it : source.edges) {
    it.source = position[it.source];
    it.target = position[it.target];
  }
  if (source.has_bodies()) read_bodies(source);
  return source;
}

}  // namespace tool
