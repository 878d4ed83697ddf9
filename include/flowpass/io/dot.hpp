#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <flowpass/io/detail/labels.hpp>
#include <flowpass/io/detail/text.hpp>
#include <flowpass/io/messages.hpp>
#include <flowpass/passes/partition/partitioned.hpp>
#include <flowpass/views.hpp>

namespace flowpass {

/// Gives the box of a node: something `printable`, or a std::optional of that. An empty answer is no box.
template <class F, class Node>
concept optional_box_map = optional_name_map<F, Node> || printable<typename answer_t<F, Node>::value_type>;

/// What `to_dot` calls each node, and which boxes it draws round them.
template <class NameOf = unset, class DeviceOf = unset, class ClusterOf = unset>
struct dot_options {
  NameOf name_of = {};
  DeviceOf device_of = {};
  ClusterOf cluster_of = {};
  bool show_edits = true;  ///< If not, the graph is drawn as it is after the edits.
};

namespace detail {

template <class Node, class BoxOf>
std::string box_name([[maybe_unused]] const Node& node, const BoxOf& box_of) {
  if constexpr (!given<BoxOf>) {
    return {};
  } else if constexpr (name_map<BoxOf, Node>) {
    return to_text(std::invoke(box_of, node));
  } else {
    const auto& answer = std::invoke(box_of, node);
    return answer.has_value() ? to_text(*answer) : std::string();
  }
}

/// Graphviz refuses very long strings.
inline std::string dot_label(std::string_view raw) { return dot_text(shortened(raw, 200)); }

struct edit_colours {
  std::string_view line;
  std::string_view fill;
};

inline constexpr edit_colours added_colours{"#1a7f37", "#dafbe1"};
inline constexpr edit_colours changed_colours{"#bf8700", "#fff3bf"};
inline constexpr edit_colours removed_colours{"#e5888d", "#ffebe9"};

/// How the edits of one node or edge show.
struct highlight {
  std::string colours = {};
  std::string reasons = {};
  bool removed = false;

  [[nodiscard]] std::string attributes() const {
    return reasons.empty() ? "" : ", " + colours + ", tooltip=\"" + dot_text(reasons) + "\"";
  }
};

struct highlights {
  std::map<node_id, highlight> nodes = {};
  std::map<edge_id, highlight> edges = {};

  void add(const basic_plan& source, const edit& change) {
    const bool on_edge = change.what == action::add_edge || change.what == action::remove_edge;
    highlight& it = (on_edge ? edges : nodes)[change.id];
    const auto note = [&](edit_colours colours, std::string_view verb) {
      it.colours = "color=\"" + std::string(colours.line) + "\"";
      if (!on_edge) append(it.colours, {", fillcolor=\"", colours.fill, "\""});
      append(it.reasons, {it.reasons.empty() ? "" : "; ", verb, ": ", explain(source, change.why)});
    };
    it.removed = change.what == action::remove_node || change.what == action::remove_edge;
    if (it.removed) {
      note(removed_colours, "removed");
    } else if (change.what == action::add_node || change.what == action::add_edge) {
      note(added_colours, "added");
    } else {
      note(changed_colours, "changed");
    }
  }
};

/// The statements of some nodes, by cluster. The empty name stands for no box.
using dot_clusters = std::map<std::string, std::string>;

/// Draws boxes round statements, and numbers them.
class dot_boxes {
 public:
  std::string round_clusters(const dot_clusters& clusters) {
    std::string out;
    for (const auto& [name, nodes] : clusters)
      out += named("cluster", name, R"(color="#8fb4dc"; fillcolor="#e3eefa"; fontsize=11; margin=10;)", nodes);
    return out;
  }

  std::string round_devices(const std::map<std::string, dot_clusters>& devices) {
    std::string out;
    for (const auto& [name, clusters] : devices)
      out += named("device", name, R"(color="#c5ccd3"; fillcolor="#f6f8fa"; margin=14;)", round_clusters(clusters));
    return out;
  }

  std::string round_body(const std::string& title, const dot_clusters& clusters) {
    return box(title, R"(color="#c9a96a"; fillcolor="#fdf8ec"; fontsize=11; margin=10;)", round_clusters(clusters));
  }

 private:
  std::string named(const std::string& kind, const std::string& name, std::string_view look, const std::string& text) {
    return name.empty() ? text : box(titled(kind, name), look, text);
  }

  std::string box(const std::string& title, std::string_view look, const std::string& text) {
    return "subgraph cluster_" + std::to_string(count_++) + " {\nlabel=\"" + dot_label(title) + "\"; " +
           std::string(look) + "\n" + text + "}\n";
  }

  std::size_t count_ = 0;
};

/// All ids, with each owner after its contents.
inline std::vector<node_id> deepest_first(const topology& graph) {
  std::vector<node_id> nodes = first_ids(graph.node_count());
  const auto key_of = [&](node_id node) { return std::pair(max_body_depth - graph.depth_of(node), node); };
  if (graph.has_bodies()) std::ranges::sort(nodes, {}, key_of);
  return nodes;
}

/// The boxes of a node's bodies, which take over what `inside` has for them.
inline std::string dot_bodies(const topology& graph, node_id node, const std::string& name,
                              std::vector<dot_clusters>& inside, dot_boxes& boxes) {
  const bool has_arms = graph.bodies.of_owner(node).size() > 1;
  std::string out;
  for (const body_id body : graph.bodies.of_owner(node)) {
    if (inside[body].empty()) continue;
    const std::string number = has_arms ? std::to_string(graph.bodies.list[body].number) + " " : "";
    out += boxes.round_body("body " + number + "of " + name, std::exchange(inside[body], {}));
  }
  return out;
}

/// The name, and under it what else is worth knowing. A new node goes by its role, with its origin under it.
template <class Node>
std::string node_label(const plan_node<Node>& node, const std::string& name) {
  const std::string kind(node.is_copy ? "copy" : role_name(node.role));
  if (node.is_new()) return kind + "\\n" + dot_label(name);
  if (node.bodies != body_kind::none)
    return dot_label(name) + "\\n(" + std::string(body_kind_names[static_cast<std::size_t>(node.bodies)]) + ")";
  if (node.carries) return dot_label(name) + "\\n(carries " + std::to_string(*node.carries) + ")";
  return dot_label(name) + (node.role == role::ordinary ? "" : "\\n(" + kind + ")");
}

inline std::string arrow(node_id source, node_id target) {
  return "n" + std::to_string(source) + " -> n" + std::to_string(target);
}

/// The output that an edge reads, where that is in doubt, and the one that it yields.
inline std::string edge_label(const topology& graph, const plan_edge& edge) {
  const bool names_output = edge.output > 0 || (edge.is_data() && graph.nodes[edge.source].role == role::switch_);
  const std::string output = names_output ? " " + std::to_string(edge.output) : "";
  return edge.yields ? output + " yields " + std::to_string(*edge.yields) : output;
}

template <class Node>
std::string dot_edges(const plan<Node>& source, highlights& edits) {
  const topology& graph = source.records();
  std::string out;
  for (edge_id id = 0; id < graph.edge_count(); ++id) {
    const highlight& look = edits.edges[id];
    if (!graph.edges[id].live() && !look.removed) continue;
    const plan_edge edge = source.edge(id);
    append(out, {arrow(edge.source, edge.target), " [style=", edge.is_data() ? "solid" : "dashed"});
    if (const std::string text = edge_label(graph, edge); !text.empty()) append(out, {", label=\"", text, "\""});
    // A back edge must not pull its loop's merge down.
    if (graph.nodes[edge.source].role == role::next_iteration) out += ", constraint=false";
    append(out, {look.attributes(), "];\n"});
  }
  return out;
}

/// An arrow from each send to its recv, though no edge joins them.
inline std::string dot_channels(const topology& graph) {
  const std::vector<channel_ends> channels = channels_of(graph);
  std::string out;
  for (node_id node = 0; node < graph.node_count(); ++node) {
    const node_id send = send_of(graph, channels, node);
    if (send == none || !graph.live(send) || !graph.live(node)) continue;
    append(out, {arrow(send, node), R"( [color="#8e44ad", penwidth=2, tooltip="channel )",
                 std::to_string(graph.channels.number_of(graph.nodes[node].channel)), "\"];\n"});
  }
  return out;
}

/// The caption that says what the colours mean.
inline constexpr std::string_view dot_legend =
    R"(label=<<font color="#1a7f37">added</font>, <font color="#cf222e">removed</font>, )"
    R"(<font color="#bf8700">changed</font>, <font color="#8e44ad">send to recv</font>; control edges are dashed>;)"
    "\n";

/// The statements of all nodes, in their boxes.
template <class Node, class Options>
std::string dot_nodes(const plan<Node>& source, const Options& options,
                      const std::function<std::string(node_id)>& device_of, highlights& edits) {
  const topology& graph = source.records();
  const auto cluster_of = [&](node_id id) {
    return graph.may_be_clustered(id) ? box_name(source.handle_of(id), options.cluster_of) : std::string();
  };
  dot_boxes boxes;
  std::map<std::string, dot_clusters> devices;
  std::vector<dot_clusters> bodies(graph.bodies.list.size());
  for (const node_id id : deepest_first(graph)) {
    const highlight& look = edits.nodes[id];
    if (!graph.live(id) && !look.removed) continue;
    const plan_node<Node> node = source.node(id);
    const std::string name = label_of(node.origin, source.id_of(node.origin), options.name_of);
    const bool is_outside = graph.body_of(id) == no_id;
    dot_clusters& place = is_outside ? devices[device_of(id)] : bodies[graph.body_of(id)];
    const bool is_boxed_with_owner = !is_outside && cluster_of(id) == cluster_of(graph.outermost(id));
    append(place[is_boxed_with_owner ? "" : cluster_of(id)],
           {dot_bodies(graph, id, name, bodies, boxes), "n", std::to_string(id), " [label=\"", node_label(node, name),
            "\"", look.attributes(), "];\n"});
  }
  return boxes.round_devices(devices);
}

template <class Node, class Options>
std::string draw(const plan<Node>& source, const Options& options,
                 const std::function<std::string(node_id)>& device_of) {
  highlights edits;
  if (options.show_edits) {
    for (const edit& change : views::edits(source)) edits.add(source, change);
  }
  const bool edited = !edits.nodes.empty() || !edits.edges.empty();
  std::string out = R"(digraph flowpass {
graph [fontname="Helvetica", fontsize=13, style="rounded,filled", labeljust=l, newrank=true, nodesep=0.3, ranksep=0.35, pad=0.2];
node [fontname="Helvetica", fontsize=11, shape=box, style="rounded,filled", color="#57606a", fillcolor=white, height=0.35];
edge [fontname="Helvetica", fontsize=9, color="#57606a", arrowsize=0.7];
)";
  out += dot_nodes(source, options, device_of, edits);
  append(out, {dot_edges(source, edits), dot_channels(source.records()), edited ? dot_legend : "", "}\n"});
  return out;
}

}  // namespace detail

/// A plan in Graphviz's DOT. Devices are boxes with their clusters inside, each body is a box beside its owner, control
/// edges are dashed, and a thick arrow leads from each send to its recv. What the plan adds is green, what it removes
/// red and what it changes yellow, each with its reason as a tooltip. A name keeps its last 200 characters. O((nodes +
/// edges) log (nodes + edges)).
template <class Node, optional_name_map<Node> NameOf = unset, optional_box_map<Node> DeviceOf = unset,
          optional_box_map<Node> ClusterOf = unset>
std::string to_dot(const plan<Node>& source, const dot_options<NameOf, DeviceOf, ClusterOf>& options = {}) {
  return detail::draw(source, options,
                      [&](node_id id) { return detail::box_name(source.node(id).beside, options.device_of); });
}

/// The same for a partitioned graph, which knows its devices if `device_of` is not given.
template <class Node, class Device, optional_name_map<Node> NameOf = unset, optional_box_map<Node> ClusterOf = unset>
std::string to_dot(const partitioned<Node, Device>& split, const dot_options<NameOf, unset, ClusterOf>& options = {}) {
  return detail::draw(split, options, [&](node_id id) {
    if (!split.records().live(id)) return std::string();
    return detail::label_of(split.device_of(id), split.device_index(id), unset{});
  });
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
