#pragma once

#include <functional>
#include <string>
#include <utility>

#include <flowpass/core/describer.hpp>
#include <flowpass/io/messages.hpp>

#include "model/graph.hpp"
#include "model/storage_keys.hpp"
#include "system/failure.hpp"

/// This is all that the library knows about the tool's graph.
template <>
struct flowpass::graph_traits<tool::graph> {
  using node = tool::node_index;

  /// A node's handle is its position, unless `handle_of` maps positions to something else.
  template <class HandleOf = std::identity>
  static void describe(const tool::graph& graph, describer<node>& out, const HandleOf& handle_of = {}) {
    out.reserve(graph.nodes.size(), graph.edges.size() + (2 * graph.nodes.size()));  // With room for new edges.
    if (graph.outputs_marked) out.outputs_are_marked(*graph.outputs_marked);
    out.dependencies_are_explicit(graph.dependencies_explicit);
    for (node index = 0; const tool::node& it : graph.nodes) {
      const node handle = handle_of(index);
      node_facts facts{.role = it.role, .pure = it.pure, .keep = it.keep, .loop_invariant = it.loop_invariant};
      if (it.role == role::enter) facts.frame = label_of(it.attributes.get("frame"));
      if (it.role == role::send || it.role == role::recv) facts.channel = label_of(it.attributes.get("channel"));
      if (graph.has_bodies()) {
        facts.bodies = graph.nesting[index].bodies;
        facts.carries = graph.nesting[index].carries;
      }
      out.node(handle, facts);
      if (it.has_storage_keys) describe_storage(it.attributes, handle, out);
      ++index;
    }
    for (node index = 0; const tool::body_keys& keys : graph.nesting) {
      if (keys.owner) out.inside(handle_of(index), handle_of(*keys.owner), keys.body);
      ++index;
    }
    for (const tool::edge& it : graph.edges) {
      const double delay = it.attributes.empty() ? 0 : it.delay();
      if (it.is_data) {
        data_facts facts{it.output, it.input, it.writes, delay};
        if (it.yields != tool::edge::no_yield) facts.yields = it.yields;
        out.data(handle_of(it.source), handle_of(it.target), facts);
      } else {
        out.control(handle_of(it.source), handle_of(it.target), {it.keep, delay});
      }
    }
  }

 private:
  static void describe_storage(const tool::attribute_list& keys, node handle, describer<node>& out) {
    for (const view_facts view : tool::views_in(keys.get("view_of"))) out.view(handle, view);
    for (const label& name : tool::names_in(keys.get("reads"))) out.reads(handle, name);
    for (const label& name : tool::names_in(keys.get("writes"))) out.writes(handle, name);
  }

  /// Tells 1 from "1".
  static label label_of(const tool::value& name) {
    if (name.is_null()) return {};
    return (name.kind() == tool::value::form::text ? "\"" : "") + std::string(name.text());
  }
};

namespace tool {

/// Names a node in the library's messages.
inline auto name_in(const graph& source) {
  return [&source](node_index index) { return title_of(source.nodes[index]); };
}

/// The value of a result about `source`. Throws its error as a `failure`.
template <class Value>
Value value_of(flowpass::result<Value, node_index> outcome, const graph& source) {
  if (!outcome.has_value()) throw failure("{}", flowpass::message(outcome.error(), name_in(source)));
  return std::move(outcome).value();
}

}  // namespace tool
