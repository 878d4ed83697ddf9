#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <flowpass/core/facts.hpp>
#include <flowpass/core/reason.hpp>
#include <flowpass/detail/id.hpp>

namespace flowpass {

/// One of the user's edges. This is what a callable about edges is given.
template <class Node>
struct edge_ref {
  Node source;
  Node target;
  int output = -1;    ///< -1 on a control edge.
  int input = -1;     ///< -1 on a control edge, and on one from a body to its owner.
  edge_id index = 0;  ///< How many edges were described before it.

  [[nodiscard]] constexpr bool is_data() const { return output >= 0; }
  bool operator==(const edge_ref&) const = default;
};

/// A node of a plan: one of the user's, or a new one.
template <class Node>
struct plan_node {
  node_id id = 0;
  /// The user's node itself. For a new node, the one that it copies or was made for: the source of a transfer, or for
  /// an enter one that names the same frame.
  Node origin;
  Node beside;  ///< The user's node whose device it is on.
  flowpass::role role = flowpass::role::ordinary;
  bool pure = false;
  bool keep = false;
  bool loop_invariant = false;
  reason added = reason::none;  ///< Why it is new, if it is.
  bool is_copy = false;         ///< New, and computes what `origin` does. No new node is in a cluster.
  bool became_noop = false;
  bool released = false;          ///< It has left its cluster.
  bool moved = false;             ///< To the device of `beside`.
  std::uint32_t frame = no_id;    ///< On an enter: equal for all enters of one frame.
  std::uint32_t channel = no_id;  ///< Equal on a send and its recv: the user's integer, or one that the user has not.
  body_kind bodies = body_kind::none;
  std::optional<Node> owner = {};  ///< Of the body that it is directly in...
  int body = 0;                    ///< ...and the number of that.
  std::optional<int> carries = {};

  [[nodiscard]] constexpr bool is_new() const { return added != reason::none; }
  [[nodiscard]] constexpr bool is_changed() const { return !is_new() && (became_noop || released || moved); }
};

/// An edge of a plan: one of the user's, or a new one.
struct plan_edge {
  edge_id id = 0;
  node_id source = 0;
  node_id target = 0;
  int output = -1;  ///< -1 on a control edge.
  int input = -1;   ///< -1 on a control edge, and on one from a body to its owner.
  bool keep = false;
  reason added = reason::none;      ///< Why it is new, if it is.
  edge_id origin = no_id;           ///< The user's edge that it is, or replaces at its target. Attributes follow this.
  edge_id source_origin = no_id;    ///< The user's edge that it is, or replaces at its source.
  std::optional<bool> writes = {};  ///< As `origin` was described, and so is the next.
  double delay = 0;
  std::optional<int> yields = {};  ///< The output of its target that the value is.

  [[nodiscard]] constexpr bool is_data() const { return output >= 0; }
  [[nodiscard]] constexpr bool is_new() const { return added != reason::none; }
};

/// What an `edit` does. `release` takes a node out of its cluster, and `move` puts it on another device.
enum class action : std::uint8_t { add_node, remove_node, make_noop, release, move, add_edge, remove_edge };

/// The actions on a node.
inline constexpr std::array node_actions{action::remove_node, action::add_node, action::make_noop, action::release,
                                         action::move};
/// The actions on an edge.
inline constexpr std::array edge_actions{action::remove_edge, action::add_edge};

/// One way in which a plan differs from the user's graph. `explain` in io/messages.hpp puts it into words.
struct edit {
  action what = action::add_node;
  std::uint32_t id = 0;  ///< An `edge_id` for the two actions on edges, else a `node_id`.
  reason why = reason::none;

  constexpr bool operator==(const edit&) const = default;
};

/// How many nodes and edges a graph has.
struct graph_size {
  std::size_t nodes = 0;
  std::size_t data_edges = 0;
  std::size_t control_edges = 0;

  constexpr bool operator==(const graph_size&) const = default;
};

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
