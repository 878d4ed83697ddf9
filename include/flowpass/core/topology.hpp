#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <optional>
#include <string_view>
#include <vector>

#include <flowpass/core/body_facts.hpp>
#include <flowpass/core/detail/channel_table.hpp>
#include <flowpass/core/facts.hpp>
#include <flowpass/core/lists.hpp>
#include <flowpass/core/reason.hpp>
#include <flowpass/core/storage_facts.hpp>

namespace flowpass {

/// A dead input does not make these dead, so an edge into one passes on order but not deadness.
constexpr bool ignores_dead_inputs(role r) { return r == role::merge || r == role::trigger || r == role::recv; }

/// These yield the storage that they get, except that an identity of a variable takes a copy.
constexpr bool forwards_storage(role r) {
  return r == role::identity || (is_control_flow(r) && r != role::loop_cond && r != role::trigger);
}

/// A node's facts, and the reason for each edit that was made to it.
struct node_record {
  flowpass::role role = flowpass::role::ordinary;
  bool pure = false;
  bool keep = false;
  bool loop_invariant = false;
  bool copy = false;  ///< A new node that computes what `origin` does.
  reason added = reason::none;
  reason removed = reason::none;
  reason became_noop = reason::none;
  reason released = reason::none;  ///< From its cluster.
  reason moved = reason::none;     ///< To the device of `beside`.
  body_kind bodies = body_kind::none;
  std::uint32_t frame = no_id;  ///< On an enter: frames are numbered from 1, and 0 is outside every loop.
  std::uint32_t channel = no_id;
  node_id origin = no_id;  ///< The user's node that this is, or was made for.
  node_id beside = no_id;  ///< The user's node whose device this is on.
};

/// A control edge that is `keep` is `kept_control`, whether or not it has a delay.
enum class edge_kind : std::uint8_t { control, kept_control, data, delayed_control };

/// What a data edge's `writes` says.
enum class edge_use : std::uint8_t { unsaid, reads, writes };

/// An edge's ends, and why it was added or removed. `topology` has its ports and its delay.
struct edge_record {
  node_id source = no_id;
  node_id target = no_id;
  edge_kind kind = edge_kind::control;
  reason added = reason::none;
  reason removed = reason::none;
  edge_use use = edge_use::unsaid;  ///< Only on the user's edges.

  [[nodiscard]] constexpr bool live() const { return removed == reason::none; }
  [[nodiscard]] constexpr bool is_data() const { return kind == edge_kind::data; }
};

/// The output and input of a control edge.
inline constexpr int control_port = -1;

/// In `edge_ports`, the input of a value that an owner reads from its own body. It lies above every slot.
inline constexpr int body_port = 1 << 30;

/// The same for a value that is yielded as this output.
constexpr int yield_port(int output) { return body_port + 1 + output; }

/// The output that an edge reads, and the input slot that it fills.
struct edge_ports {
  int output = control_port;
  int input = control_port;

  [[nodiscard]] constexpr bool is_from_body() const { return input >= body_port; }
  /// The owner's output that the value is, or -1.
  [[nodiscard]] constexpr int yields() const { return is_from_body() ? input - yield_port(0) : -1; }
  /// The input slot, or -1 if it fills none.
  [[nodiscard]] constexpr int slot() const { return is_from_body() ? control_port : input; }
};

/// The user's edges that a new edge replaces at its two ends, where it does.
struct edge_origins {
  edge_id at_source = no_id;
  edge_id at_target = no_id;
};

/// A graph with its edits, as arrays by id. The user's nodes and edges come first, in the order in which they were
/// described. Nothing is erased or renumbered: an edit marks a record as removed, or appends one. Only a rewriter does.
struct topology {
  std::vector<node_record> nodes;
  std::vector<edge_record> edges;
  std::vector<edge_ports> port_table;      ///< As long as the last data edge needs.
  std::vector<edge_origins> origin_table;  ///< For the new edges.
  std::vector<double> delay_table;         ///< As long as the last of the user's edges with a delay needs.
  node_id user_nodes = 0;
  edge_id user_edges = 0;
  std::uint32_t frames = 1;
  detail::channel_table channels;
  storage_facts storage;
  body_facts bodies;
  lists_of<char> own_reasons;              ///< The words for `reason::own` and those after it.
  bool outputs_are_marked = false;         ///< Every value that is wanted is `keep`, so the others may go.
  bool has_writes = false;                 ///< Some edge says that it writes, or some node writes a name.
  bool has_explicit_dependencies = false;  ///< Reads and writes add no order.
  bool has_moves = false;                  ///< Some node of the user's is beside another.
  bool has_leads = false;                  ///< Some delay is negative.
  bool keeps_cycles = false;               ///< It is not valid: only `rebuild`, `apply` and pictures take it.
  std::uint32_t roles = 0;                 ///< One bit for each role that some node has had.

  [[nodiscard]] constexpr node_id node_count() const { return detail::count_of(nodes); }
  [[nodiscard]] constexpr edge_id edge_count() const { return detail::count_of(edges); }
  [[nodiscard]] constexpr bool live(node_id node) const { return nodes[node].removed == reason::none; }
  /// A removed node plays no role.
  [[nodiscard]] constexpr role role_of(node_id node) const { return live(node) ? nodes[node].role : role::ordinary; }

  /// True if a node still does the work of one of the user's, so that its cost and properties are that node's.
  [[nodiscard]] constexpr bool does_users_work(node_id node) const {
    return live(node) && nodes[node].became_noop == reason::none && (node < user_nodes || nodes[node].copy);
  }

  /// True if a node is one of the user's, and has not left its cluster.
  [[nodiscard]] constexpr bool may_be_clustered(node_id node) const {
    return node < user_nodes && nodes[node].released == reason::none;
  }

  /// What would describe the node again.
  [[nodiscard]] constexpr node_facts facts_of(node_id node) const {
    const node_record& it = nodes[node];
    node_facts facts{.role = it.role, .pure = it.pure, .keep = it.keep, .loop_invariant = it.loop_invariant};
    if (it.frame != no_id) facts.frame = it.frame;
    if (it.channel != no_id) facts.channel = channels.number_of(it.channel);
    if (does_users_work(node) && storage.viewed_input(it.origin, storage_facts::all_outputs) != no_view)
      facts.view_of = storage.viewed_input(it.origin, storage_facts::all_outputs);
    if (is_owner(node)) facts.bodies = it.bodies;
    if (carried_by(node) >= 0) facts.carries = carried_by(node);
    return facts;
  }

  [[nodiscard]] constexpr bool has_bodies() const { return !bodies.list.empty(); }
  [[nodiscard]] constexpr bool is_owner(node_id node) const {
    return nodes[node].bodies != body_kind::none && live(node);
  }

  /// The body that a node is directly in, its owner, and how many lie round the node. Outside all, `no_id` and 0.
  [[nodiscard]] constexpr body_id body_of(node_id node) const {
    return node < bodies.of_node.size() ? bodies.of_node[node] : no_id;
  }
  [[nodiscard]] constexpr node_id owner_of(node_id node) const {
    return body_of(node) == no_id ? no_id : bodies.list[body_of(node)].owner;
  }
  [[nodiscard]] constexpr std::uint32_t depth_of(node_id node) const {
    return body_of(node) == no_id ? 0 : bodies.list[body_of(node)].depth;
  }

  /// The node directly in `body` that is this one or holds it, or `no_id`.
  [[nodiscard]] constexpr node_id lifted(node_id node, body_id body) const {
    while (node != no_id && body_of(node) != body) node = owner_of(node);
    return node;
  }

  /// True for the bracket before an owner's bodies, whose `origin` is that owner.
  [[nodiscard]] constexpr bool is_start(node_id node) const {
    return nodes[node].added == reason::bracket && body_of(node) == body_of(nodes[node].origin);
  }

  /// The node outside all bodies that is this one, or that it is a part of.
  [[nodiscard]] constexpr node_id outermost(node_id node) const {
    return lifted(nodes[node].added == reason::bracket ? nodes[node].origin : node, no_id);
  }

  /// The number of the value that a node of a `repeat` carries, or -1.
  [[nodiscard]] constexpr int carried_by(node_id node) const {
    return node < bodies.carried.size() && does_users_work(node) ? bodies.carried[node] : -1;
  }

  /// True for an edge from outside a body into it.
  [[nodiscard]] constexpr bool is_capture(edge_id edge) const {
    return depth_of(edges[edge].target) > depth_of(edges[edge].source);
  }

  /// The input slot whose storage an output shares, by role or by declaration, or `no_view`. A merge's 0 stands for
  /// any.
  [[nodiscard]] constexpr int shared_input(node_id node, int output) const {
    if (forwards_storage(role_of(node))) return role_of(node) == role::merge && output != 0 ? no_view : 0;
    return storage.has_views() && does_users_work(node) ? storage.viewed_input(nodes[node].origin, output) : no_view;
  }

  /// True if all the node's outputs are views, so that it does not read what they share.
  [[nodiscard]] constexpr bool only_views(node_id node) const {
    return shared_input(node, forwards_storage(role_of(node)) ? 0 : storage_facts::all_outputs) != no_view;
  }

  /// True if some output of the node shares the storage in this slot.
  [[nodiscard]] constexpr bool shares_input(node_id node, int input) const {
    if (forwards_storage(role_of(node))) return input == 0 || role_of(node) == role::merge;
    return storage.has_views() && does_users_work(node) && storage.is_viewed(nodes[node].origin, input);
  }

  [[nodiscard]] constexpr bool may_have(role r) const { return ((roles >> static_cast<unsigned>(r)) & 1U) != 0; }

  [[nodiscard]] constexpr edge_ports ports(edge_id edge) const {
    return edge < port_table.size() ? port_table[edge] : edge_ports{};
  }
  [[nodiscard]] constexpr edge_origins origins(edge_id edge) const {
    return edge < user_edges ? edge_origins{.at_source = edge, .at_target = edge} : origin_table[edge - user_edges];
  }

  /// What the user's edge said that this one is, or replaces at its target.
  [[nodiscard]] constexpr edge_use use_of(edge_id edge) const {
    const edge_id origin = origins(edge).at_target;
    return origin == no_id || !edges[edge].is_data() ? edge_use::unsaid : edges[origin].use;
  }

  [[nodiscard]] constexpr std::optional<bool> writes(edge_id edge) const {
    return use_of(edge) == edge_use::unsaid ? std::nullopt : std::optional(use_of(edge) == edge_use::writes);
  }

  [[nodiscard]] constexpr bool has_delays() const { return !delay_table.empty(); }

  /// That of the user's edge that this one is, or replaces at its target.
  [[nodiscard]] constexpr double delay(edge_id edge) const {
    if (!has_delays()) return 0;
    const edge_id origin = origins(edge).at_target;
    return origin < delay_table.size() ? delay_table[origin] : 0;
  }

  /// The one kind of edge that may close a cycle.
  [[nodiscard]] constexpr bool is_back_edge(const edge_record& edge) const {
    return may_have(role::next_iteration) && edge.is_data() && role_of(edge.source) == role::next_iteration &&
           role_of(edge.target) == role::merge;
  }

  /// A value into an opaque node does not hold it back, and one out of it does not show that it has ended.
  /// Nor does an edge with a negative delay.
  [[nodiscard]] constexpr bool is_loose(edge_id id) const {
    const edge_record& edge = edges[id];
    if (has_leads && delay(id) < 0) return true;
    return edge.is_data() && (role_of(edge.source) == role::opaque || role_of(edge.target) == role::opaque);
  }
  /// True if the edge's target starts only when its source has ended. A merge needs just one of its values.
  [[nodiscard]] constexpr bool holds_back(edge_id id) const {
    const bool is_one_of_several = edges[id].is_data() && role_of(edges[id].target) == role::merge;
    return !is_loose(id) && !is_one_of_several;
  }

  [[nodiscard]] constexpr bool may_have_loose_edges() const { return has_leads || may_have(role::opaque); }
};

/// Calls `visit(id, record)` for each edge that is not removed.
template <std::invocable<edge_id, const edge_record&> Visit>
constexpr void each_edge(const topology& graph, const Visit& visit) {
  const edge_record* const edges = graph.edges.data();
  for (edge_id edge = 0, end = graph.edge_count(); edge < end; ++edge) {
    if (edges[edge].removed == reason::none) visit(edge, edges[edge]);
  }
}

namespace detail {

/// The two ends of a channel. One is `no_id` where it lies outside the graph.
struct channel_ends {
  node_id send = no_id;
  node_id recv = no_id;

  [[nodiscard]] constexpr bool joined() const { return send != no_id && recv != no_id; }
};

constexpr std::vector<channel_ends> channels_of(const topology& graph) {
  std::vector<channel_ends> ends(graph.channels.size(), channel_ends{});
  if (ends.empty()) return ends;
  for (node_id node = 0; node < graph.node_count(); ++node) {
    const node_record& it = graph.nodes[node];
    if (it.channel != no_id && graph.live(node))
      (it.role == role::send ? ends[it.channel].send : ends[it.channel].recv) = node;
  }
  return ends;
}

/// The send that `node` gets its message from, or `no_id`. `channels` is the graph's `channels_of`.
constexpr node_id send_of(const topology& graph, const std::vector<channel_ends>& channels, node_id node) {
  if (channels.empty()) return no_id;
  const node_record& it = graph.nodes[node];
  return it.role == role::recv && it.channel != no_id ? channels[it.channel].send : no_id;
}

constexpr bool needs_dependencies(const topology& graph) {
  return graph.has_writes && !graph.has_explicit_dependencies;
}

/// The roles whose whole meaning is to pass tokens on, whatever the node says about itself.
constexpr bool never_has_effects(role r) {
  return r == role::noop || r == role::identity || r == role::constant || r == role::cast || is_control_flow(r);
}

constexpr void set_role(topology& graph, id node, role r) {
  graph.nodes[node].role = r;
  graph.nodes[node].pure = graph.nodes[node].pure || never_has_effects(r);
  graph.roles |= 1U << static_cast<unsigned>(r);
}

/// Fills in the ports of the edge that was appended last.
constexpr void set_last_ports(topology& graph, edge_ports at) {
  if (graph.port_table.size() + 1 < graph.edges.size()) {
    graph.port_table.reserve(graph.edges.capacity());
    // With g++, `resize` takes several times as long.
    while (graph.port_table.size() + 1 < graph.edges.size()) graph.port_table.emplace_back();
  }
  graph.port_table.push_back(at);
}

}  // namespace detail
}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
