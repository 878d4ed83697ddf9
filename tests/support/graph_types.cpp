#include "support/graph_types.hpp"

#include <algorithm>
#include <random>

#include <flowpass/io/names.hpp>

namespace test {
namespace {

std::size_t at(int index) { return static_cast<std::size_t>(index); }

use with_source(use edge, int source) {
  edge.source = source;
  return edge;
}

}  // namespace

use use_of(const flowpass::plan_edge& edge, int source, std::size_t place) {
  use made{source, edge.output, edge.keep, edge.writes, edge.yields, edge.is_data() && edge.input < 0};
  if (edge.input > static_cast<int>(place)) made.slot = edge.input;
  return made;
}

op_maker::op_maker(const net& graph) {
  for (const op& node : graph.ops) {
    taken_[node.name] = 0;
    taken_[node.label] = 0;
  }
}

std::string op_maker::unused_name(const std::string& stem, bool primed) {
  std::string name = stem;
  while (name == stem || taken_.contains(name))
    name = primed ? name + "'" : stem + std::to_string(++taken_[stem + "#"]);
  taken_[name] = 0;
  return name;
}

op op_maker::make(const node_change& change) {
  const flowpass::plan_node<int>& node = change.node;
  op made = *change.origin;
  if (node.is_copy) {
    made.name = unused_name(made.name, true);
    made.copy_of = made.copy_of.empty() ? change.origin->name : made.copy_of;
  } else if (node.is_new()) {
    const std::string kind(flowpass::role_name(node.role));
    made = {.name = unused_name(kind, false), .kind = kind, .bytes = made.bytes};
    if (node.role == flowpass::role::enter) made.label = change.origin->label;
    if (node.role == flowpass::role::noop || node.role == flowpass::role::trigger) made.bytes = 0;
    if (node.channel != flowpass::no_id) {
      if (!channels_.contains(node.channel)) channels_[node.channel] = unused_name("ch", false);
      made.label = channels_[node.channel];
    }
  }
  if (node.is_new()) {
    made.keep = false;
    made.inputs.clear();
  }
  if (node.became_noop) {
    made.kind = "noop";
    made.cost = made.bytes = 0;
  }
  if (node.is_new() || node.released) made.cluster.reset();
  made.owner = change.owner == nullptr ? "" : change.owner->name;
  made.body = node.body;
  made.device = change.owner == nullptr ? change.beside->device : 0;
  return made;
}

void index_graph::describe(flowpass::describer<node>& out) const {
  for (int target = 0; const op& it : graph_.ops) {
    out.node(target, it.facts());
    if (!it.owner.empty()) out.inside(target, graph_.index_of(it.owner), it.body);
    for (const use& edge : it.inputs) describe_edge(out, edge.source, target, edge, flowpass::next_input);
    ++target;
  }
}

int index_graph::add_node(const flowpass::plan_node<node>& added) {
  graph_.ops.push_back(maker_(*this, added));
  return static_cast<int>(graph_.ops.size()) - 1;
}

void index_graph::change_node(const flowpass::plan_node<node>& changed) {
  graph_.ops[at(changed.origin)] = maker_(*this, changed);
}

void index_graph::set_inputs(node target, std::span<const flowpass::input<node>> inputs) {
  std::vector<use>& own = graph_.ops[at(target)].inputs;
  own.clear();
  for (const auto& [source, edge] : inputs) own.push_back(use_of(edge, source, own.size()));
}

void index_graph::erase_nodes(std::span<const node> gone) {
  std::vector<op> left;
  for (int index = 0; op & it : graph_.ops) {
    if (std::ranges::binary_search(gone, index++)) continue;
    for (use& edge : it.inputs)
      edge.source -= static_cast<int>(std::ranges::lower_bound(gone, edge.source) - gone.begin());
    left.push_back(it);
  }
  graph_.ops = left;
}

pointer_graph::pointer_graph(const net& graph) : vertices_(graph.ops.size()), maker_(graph) {
  for (auto& place : vertices_) place = std::make_unique<vertex>();
  std::ranges::shuffle(vertices_, std::minstd_rand(static_cast<unsigned>(graph.ops.size())));
  for (std::size_t index = 0; const op& it : graph.ops) {
    vertex* const target = vertices_[index++].get();
    target->payload = it;
    for (int slot = 0; const use& edge : it.inputs) {
      vertices_[at(edge.source)]->successors.push_back({target, edge, edge.is_data() && !edge.from_body ? slot++ : -1});
    }
  }
}

net pointer_graph::to_net() const {
  net graph;
  std::map<node, std::multimap<int, use>> inputs;
  for (int index = 0; const auto& source : vertices_) {
    for (const successor& next : source->successors) {
      inputs[next.target].emplace(next.slot, with_source(next.edge, index));
    }
    ++index;
  }
  for (const auto& target : vertices_) {
    graph.ops.push_back(target->payload);
    graph.ops.back().inputs.clear();
    for (const auto& [slot, edge] : inputs[target.get()]) graph.ops.back().inputs.push_back(edge);
  }
  return graph;
}

void pointer_graph::describe(flowpass::describer<node>& out) const {
  for (const auto& source : vertices_) {
    out.node(source.get(), source->payload.facts());
    if (!source->payload.owner.empty()) {
      const auto is_owner = [&](const auto& other) { return other->payload.name == source->payload.owner; };
      out.inside(source.get(), std::ranges::find_if(vertices_, is_owner)->get(), source->payload.body);
    }
    for (const successor& next : source->successors)
      describe_edge(out, source.get(), next.target, next.edge, next.slot);
  }
}

pointer_graph::node pointer_graph::add_node(const flowpass::plan_node<node>& added) {
  return vertices_.emplace_back(std::make_unique<vertex>(vertex{maker_(*this, added), {}})).get();
}

void pointer_graph::change_node(const flowpass::plan_node<node>& changed) {
  changed.origin->payload = maker_(*this, changed);
}

void pointer_graph::set_inputs(node target, std::span<const flowpass::input<node>> inputs) {
  for (const auto& source : vertices_) {
    std::erase_if(source->successors, [&](const successor& next) { return next.target == target; });
  }
  for (std::size_t place = 0; const auto& [source, edge] : inputs)
    source->successors.push_back({target, use_of(edge, 0, place++), edge.input});
}

void pointer_graph::erase_nodes(std::span<const node> gone) {
  for (vertex* const target : gone) set_inputs(target, {});
  std::erase_if(vertices_, [&](const auto& it) { return std::ranges::count(gone, it.get()) > 0; });
}

string_graph::string_graph(const net& graph) : maker_(graph) {
  for (const op& it : graph.ops) {
    names_.push_back(it.name);
    ops_[it.name] = it;
    for (const use& edge : it.inputs) arcs_.push_back({graph.ops[at(edge.source)].name, it.name, edge});
  }
}

net string_graph::to_net() const {
  net graph;
  std::map<node, int> index;
  for (const node& name : names_) {
    index[name] = static_cast<int>(graph.ops.size());
    graph.ops.push_back(ops_.at(name));
    graph.ops.back().inputs.clear();
  }
  for (const arc& it : arcs_) {
    graph.ops[at(index.at(it.target))].inputs.push_back(with_source(it.edge, index.at(it.source)));
  }
  return graph;
}

void string_graph::describe(flowpass::describer<node>& out) const {
  for (const arc& it : arcs_) describe_edge(out, it.source, it.target, it.edge, flowpass::next_input);
  for (const node& name : names_) {
    const op& payload = ops_.at(name);
    out.node(name, payload.facts());
    if (!payload.owner.empty()) out.inside(name, payload.owner, payload.body);
  }
}

std::string string_graph::add_node(const flowpass::plan_node<node>& added) {
  const op made = maker_(*this, added);
  ops_[made.name] = made;
  return names_.emplace_back(made.name);
}

void string_graph::change_node(const flowpass::plan_node<node>& changed) {
  ops_[changed.origin] = maker_(*this, changed);
}

void string_graph::set_inputs(const node& target, std::span<const flowpass::input<node>> inputs) {
  std::erase_if(arcs_, [&](const arc& it) { return it.target == target; });
  for (std::size_t place = 0; const auto& [source, edge] : inputs)
    arcs_.push_back({source, target, use_of(edge, 0, place++)});
}

void string_graph::erase_nodes(std::span<const node> gone) {
  for (const node& name : gone) {
    set_inputs(name, {});
    ops_.erase(name);
    std::erase(names_, name);
  }
}

}  // namespace test
