#include "model/rewrite.hpp"

#include <map>
#include <string>
#include <utility>

#include <flowpass/core/flags.hpp>
#include <flowpass/core/rebuild.hpp>
#include <flowpass/io/messages.hpp>
#include <flowpass/io/names.hpp>

#include "model/body_keys.hpp"
#include "model/kept_sizes.hpp"
#include "model/results.hpp"
#include "model/storage_keys.hpp"
#include "model/unused_names.hpp"

namespace tool {
namespace {

using plan_node = flowpass::plan_node<node_index>;
using flowpass::plan_edge;

/// Gives the attributes of each node of a plan.
class node_maker {
 public:
  node_maker(const graph& source, const plan& edits) : source_(&source) {
    for (node_index index = 0; index < source.nodes.size() && edits.id_limit() > source.nodes.size(); ++index) {
      const node& it = source.nodes[index];
      ids_.reserve(it.id);
      ids_.reserve(it.attributes.get("clone_of"));  // It may name a node that has gone.
      const value& channel = it.attributes.get("channel");
      channel_names_.reserve(channel);
      if (const std::uint32_t number = edits.records().nodes[index].channel; number != flowpass::no_id)
        channel_of(number) = channel;
      if (const std::optional<node_index> owner = source.owner_of(index))
        places_.try_emplace({*owner, source.nesting[index].body}, it.attributes.get("inside"));
    }
  }

  /// `channel` is the number in the node's record.
  attribute_list make(const plan_node& it, std::uint32_t channel) {
    const node& origin = source_->nodes[it.origin];
    attribute_list made = it.is_new() && !it.is_copy ? attribute_list{} : origin.attributes;
    if (it.is_new()) made.set("id", new_id(it, origin));
    if (it.is_copy) mark_as_clone(made, origin);
    if (it.became_noop || (it.is_new() && !it.is_copy)) set_role(made, it, origin, channel);
    if (it.became_noop && size_in(made.get("scratch").text())) made.set("scratch", value::of_integer(0));
    if (source_->has_bodies()) set_body_keys(made, it);
    if (it.released) made.erase("cluster");
    if (it.is_new() || it.moved) made.copy("device", source_->nodes[it.beside].attributes);
    return made;
  }

 private:
  value& channel_of(std::uint32_t number) {
    if (number >= channels_.size()) channels_.resize(std::size_t{number} + 1);
    return channels_[number];
  }

  value new_id(const plan_node& it, const node& origin) {
    if (origin.id.kind() == value::form::integer) return ids_.integer();
    return ids_.like(std::string(origin.id.text()) + '/' +
                     std::string(it.is_copy ? "clone" : flowpass::role_name(it.role)));
  }

  void set_body_keys(attribute_list& made, const plan_node& node) const {
    const body_keys& old = source_->nesting[node.origin];
    made.erase(inherited_device_key);
    if (node.became_noop && old.carries) made.erase("carries");
    if (node.became_noop && old.bodies != flowpass::body_kind::none) {
      for (const key name : {key("bodies"), key("trips"), key("taken"), key("copies")}) made.erase(name);
    }
    if (node.is_new() && old.owner) made.erase("inside");
    if (node.is_new() && node.owner) made.set("inside", places_.at({*node.owner, node.body}));
  }

  static void mark_as_clone(attribute_list& made, const node& origin) {
    made.erase("cluster");
    made.erase("keep");
    if (made.get("clone_of").is_null()) made.set("clone_of", origin.id);
  }

  void set_role(attribute_list& made, const plan_node& it, const node& origin, std::uint32_t number) {
    made.set("role", {value::form::text, flowpass::role_name(it.role)});
    if (!made.get("cost").is_null()) made.set("cost", value::of_integer(0));
    if (made.has("cost from elsewhere")) made.set("cost from elsewhere", value::of_integer(0));
    if (it.role == flowpass::role::enter) made.set("frame", origin.attributes.get("frame"));
    if (it.loop_invariant) made.set("loop_invariant", value::yes());
    if (number == flowpass::no_id) return;
    value& channel = channel_of(number);
    if (channel.is_null()) channel = channel_names_.integer();
    made.set("channel", channel);
  }

  const graph* source_;
  unused_names ids_;
  unused_names channel_names_;
  std::vector<value> channels_;
  std::map<std::pair<node_index, int>, value> places_;  ///< How the file spells the `inside` of each body.
};

/// The attributes of one of the user's edges, if there is one and it is of the same kind as `it`.
const attribute_list& inherited(const graph& source, flowpass::edge_id from, const plan_edge& it) {
  static const attribute_list nothing;
  return from != flowpass::no_id && source.edges[from].is_data == it.is_data() ? source.edges[from].attributes
                                                                               : nothing;
}

attribute_list new_edge_attributes(const graph& source, const plan_edge& it) {
  attribute_list made = inherited(source, it.origin, it);
  if (!it.is_data()) {
    made.erase("keep");
    if (it.keep) made.set("keep", value::yes());
    return made;
  }
  const attribute_list& at_source = inherited(source, it.source_origin, it);
  made.set("output", value::of_integer(it.output));
  if (it.input >= 0) {
    made.set("input", value::of_integer(it.input));
  } else {
    made.erase("input");
  }
  if (source.has_bodies() && index_in(made.get("yields"))) made.erase("yields");
  if (it.yields) made.set("yields", value::of_integer(*it.yields));
  if (made.get("bytes").is_null()) made.copy("bytes", at_source);
  made.copy("from_host", at_source);
  return made;
}

/// For each node of a plan, whether it gains or loses a data consumer.
flowpass::flags has_other_consumers(const plan& edits) {
  flowpass::flags changed;
  for (const flowpass::edge_record& it : edits.records().edges) {
    if (it.is_data() && it.live() == (it.added != flowpass::reason::none)) changed.set(it.source);
  }
  return changed;
}

/// For each node of a plan, whether it is an owner that has lost an input, so that its slots may have a gap.
flowpass::flags has_fewer_inputs(const graph& source, const plan& edits) {
  flowpass::flags changed;
  for (flowpass::edge_id id = 0; source.has_bodies() && id < source.edges.size(); ++id) {
    const edge& link = source.edges[id];
    const bool has_gone = link.is_data && !source.is_from_body(link) && !edits.records().edges[id].live();
    if (has_gone && source.bodies_of(link.target) != flowpass::body_kind::none) changed.set(link.target);
  }
  return changed;
}

/// If every node with a cost has gone, the others would start to count as 1. One explicit 0 prevents that.
void keep_missing_costs_at_zero(graph& result, std::optional<key> under) {
  if (under && !result.nodes.empty() && !result.has_costs())
    result.nodes.front().attributes.set(*under, value::of_integer(0));
}

/// Where the graph's costs are kept, if it has any.
std::optional<key> key_of_costs(const graph& it) {
  if (!it.has_costs()) return {};
  const auto has_own = [](const node& one) { return one.attributes.has("cost"); };
  const auto has_other = [](const node& one) { return one.attributes.has("cost from elsewhere"); };
  if (std::ranges::none_of(it.nodes, has_own) && std::ranges::any_of(it.nodes, has_other))
    return key("cost from elsewhere");
  return key("cost");
}

/// A new node has no stage. Every plan has already allowed for the dependencies.
void forget_spoilt_plans(graph& result, const plan& edits) {
  using enum flowpass::reason;
  std::optional<plan_kind> first;
  for (const flowpass::edit& it : edits.edits()) {
    const bool is_dependency = it.why == read_after_write || it.why == write_after_read || it.why == write_after_write;
    if (it.what == flowpass::action::add_node) first = plan_kind::stages;
    if (!is_dependency && !first) first = plan_kind::streams;
  }
  if (first) forget_plans(result, *first);
}

/// What `flowpass::rebuild` makes the result with.
class result_builder {
 public:
  result_builder(const graph& source, const plan& edits)
      : source_(&source),
        edits_(&edits),
        nodes_(source, edits),
        renumbered_(has_other_consumers(edits)),
        may_have_gaps_(has_fewer_inputs(source, edits)) {
    const flowpass::graph_size size = edits.size();
    result_.nodes.reserve(size.nodes);
    result_.edges.reserve(size.data_edges + size.control_edges);
  }

  node_index add_node(const plan_node& it) {
    result_.nodes.push_back({.attributes = nodes_.make(it, edits_->records().nodes[it.id].channel)});
    return static_cast<node_index>(result_.nodes.size() - 1);
  }

  void add_edge(node_index from, node_index to, const plan_edge& it) {
    edge made = it.is_new() ? edge{.attributes = attributes_of(it)} : source_->edges[it.id];
    if (const flowpass::dependency* const need = edits_->records().storage.dependency_on(it.id)) {
      made.attributes.set("dependency", value::of_text(flowpass::explain(need->why)));
      made.attributes.set("at_stake",
                          need->name == flowpass::no_id
                              ? source_->nodes[edits_->handle_of(need->storage.maker)].id
                              : value::of_text(flowpass::label_text(edits_->records().storage.names[need->name])));
    }
    made.source = from;
    made.target = to;
    // An output that is only implied depends on the edge's siblings, so it is written down when they change.
    const bool needs_slot = may_have_gaps_[it.target] && it.is_data() && it.input >= 0;
    if (made.has_own_value && (needs_slot || renumbered_[it.source]))
      made.attributes.set("output", value::of_integer(it.output));
    if (needs_slot && made.input == flowpass::next_input) made.attributes.set("input", value::of_integer(it.input));
    result_.edges.push_back(made);
  }

  graph finish() {
    result_.attributes = source_->attributes;
    keep_missing_costs_at_zero(result_, key_of_costs(*source_));
    result_.first_spoilt = source_->first_spoilt;
    if (has_plans(*source_)) forget_spoilt_plans(result_, *edits_);
    read_keys(result_);
    return std::move(result_);
  }

 private:
  /// Most new data edges say no more than that they join the first ports, and those share one list.
  attribute_list attributes_of(const plan_edge& it) {
    const bool is_plain = it.output == 0 && it.input == 0 && inherited(*source_, it.origin, it).empty() &&
                          inherited(*source_, it.source_origin, it).empty();
    if (!is_plain) return new_edge_attributes(*source_, it);
    if (first_ports_.empty()) first_ports_ = new_edge_attributes(*source_, it);
    return first_ports_;
  }

  const graph* source_;
  const plan* edits_;
  node_maker nodes_;
  flowpass::flags renumbered_;
  flowpass::flags may_have_gaps_;
  graph result_;
  attribute_list first_ports_;
};

/// True if a `keep` node has inputs and no reader, which would show the next command that the outputs are marked.
bool shows_an_output(const plan& edits) {
  const auto is_data = [&](flowpass::edge_id link) { return edits.records().edges[link].is_data(); };
  return std::ranges::any_of(edits.order(), [&](flowpass::node_id at) {
    return edits.records().nodes[at].keep && !edits.inputs(at).empty() &&
           std::ranges::none_of(edits.outputs(at), is_data);
  });
}

}  // namespace

graph rewritten(const graph& source, const plan& edits) {
  graph result = flowpass::rebuild(edits, result_builder(source, edits), flowpass::edge_order::as_described);
  keep_sizes(source, edits, result);
  drop_sizes_of_gone_outputs(result);
  if (!source.outputs_marked && !edits.records().outputs_are_marked && shows_an_output(edits)) {
    result.attributes.set("outputs_marked", value::no());
    result.outputs_marked = false;
  }
  return result;
}

std::vector<graph> split_by_device(const graph& whole) {
  std::vector<graph> parts;
  const std::vector<std::uint32_t> part_of = device_numbers(whole);
  std::vector<node_index> position;
  for (node_index index = 0; const node& it : whole.nodes) {
    const std::uint32_t part = part_of[index++];
    if (part == parts.size()) parts.push_back({.attributes = whole.attributes, .nodes = {}, .edges = {}});
    std::vector<node>& nodes = parts[part].nodes;
    position.push_back(static_cast<node_index>(nodes.size()));
    nodes.push_back(it);
  }
  for (const edge& it : whole.edges) {
    edge& made = parts[part_of[it.source]].edges.emplace_back(it);
    made.source = position[it.source];
    made.target = position[it.target];
  }
  const std::optional<key> costs = key_of_costs(whole);
  for (graph& part : parts) {
    keep_missing_costs_at_zero(part, costs);
    read_keys(part);
  }
  return parts;
}

}  // namespace tool
