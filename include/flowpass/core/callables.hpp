#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <functional>
#include <optional>
#include <type_traits>
#include <vector>

#include <flowpass/core/ask.hpp>

namespace flowpass {

namespace detail {

template <class Answer>
concept optional_handle = requires(const Answer& answer) {
  { answer.has_value() } -> std::convertible_to<bool>;
  requires handle<std::remove_cvref_t<decltype(*answer)>>;
};

}  // namespace detail

/// Gives the device of a node, as any `handle`.
template <class F, class Node>
concept device_map = handle<answer_t<F, Node>>;

/// Gives the cluster of a node as a std::optional of any `handle`, empty for a node in no cluster.
template <class F, class Node>
concept cluster_map = detail::optional_handle<answer_t<F, Node>>;

/// A `device_map`, or `unset` for one device.
template <class F, class Node>
concept optional_device_map = !given<F> || device_map<F, Node>;

/// A `cluster_map`, or `unset` for no clusters.
template <class F, class Node>
concept optional_cluster_map = !given<F> || cluster_map<F, Node>;

/// Says yes or no about an `Argument`, or is `unset` for no.
template <class F, class Argument>
concept optional_predicate = !given<F> || std::predicate<const F&, const Argument&>;

/// Says whether a node cannot run on a device, or is `unset` if all can run anywhere.
template <class F, class Node, class Device>
concept optional_device_predicate = !given<F> || std::predicate<const F&, const Node&, const Device&>;

/// Gives a count for an `Argument`, or is `unset` for 1.
template <class F, class Argument>
concept optional_count_map = !given<F> || std::integral<answer_t<F, Argument>>;

/// Says yes or no about an `Argument`, or with an empty std::optional<bool> leaves it to the default, as `unset` does.
template <class F, class Argument>
concept optional_partial_predicate = !given<F> || std::convertible_to<answer_t<F, Argument>, std::optional<bool>>;

/// Gives the value of a switch's predicate, as a std::optional<bool> that is empty where it is not known.
template <class F, class Node>
concept optional_branch_map = optional_partial_predicate<F, Node>;

/// Gives the body that a `one_of` takes, as a std::optional<int> that is empty where it is not known.
template <class F, class Node>
concept optional_taken_map = !given<F> || std::convertible_to<answer_t<F, Node>, std::optional<int>>;

namespace detail {

/// The devices that the user names, and for each of the user's nodes that some node is beside, the number of its own.
template <class Device>
struct device_numbers {
  id_table<Device> keys;
  std::vector<id> of_beside;

  template <class Source, class DeviceOf>
  constexpr device_numbers(const Source& source, const DeviceOf& device_of)
      : of_beside(source.records().user_nodes, none) {
    for (const node_record& it : source.records().nodes) {
      if (it.removed != reason::none || of_beside[it.beside] != none) continue;
      of_beside[it.beside] = keys.intern_again(std::invoke(device_of, source.handle_of(it.beside)));
    }
  }

  [[nodiscard]] constexpr std::vector<id> of_each_node(const topology& graph) const {
    std::vector<id> numbers = zeros(graph.nodes.size());
    for (id node = 0; node < numbers.size(); ++node)
      numbers[node] = graph.live(node) ? of_beside[graph.nodes[node].beside] : 0;
    return numbers;
  }
};

}  // namespace detail

/// The device and cluster of each node, as numbers that are equal where the user's answers are. It refers to its plan
/// or rewriter, and follows the edits: a new node is on the device of its `beside`, and in no cluster.
class sites {
 public:
  template <numbered_graph Source, optional_device_map<node_t<Source>> DeviceOf = unset,
            optional_cluster_map<node_t<Source>> ClusterOf = unset>
  constexpr explicit sites(const Source& source, const DeviceOf& device_of = {}, const ClusterOf& cluster_of = {})
      : graph_(&source.records()) {
    if constexpr (given<DeviceOf>) {
      detail::device_numbers<answer_t<DeviceOf, node_t<Source>>> numbers(source, device_of);
      if (numbers.keys.size() > 1) devices_ = std::move(numbers.of_beside);
    }
    if constexpr (given<ClusterOf>) {
      detail::id_table<std::remove_cvref_t<decltype(*std::declval<answer_t<ClusterOf, node_t<Source>>>())>> names;
      clusters_.assign(graph_->user_nodes, no_id);
      for (node_id node = 0; node < graph_->user_nodes; ++node) {
        if (!graph_->live(node) || !graph_->may_be_clustered(node)) continue;
        const auto& name = std::invoke(cluster_of, source.handle_of(node));
        if (name.has_value()) clusters_[node] = names.intern_again(*name);
      }
      if (names.size() == 0) clusters_.clear();
    }
  }

  /// With devices that have been numbered already.
  template <numbered_graph Source, handle Device, optional_cluster_map<node_t<Source>> ClusterOf>
  constexpr sites(const Source& source, const detail::device_numbers<Device>& devices, const ClusterOf& cluster_of)
      : sites(source, unset{}, cluster_of) {
    if (devices.keys.size() > 1) devices_ = devices.of_beside;
  }

  [[nodiscard]] constexpr bool has_several_devices() const { return !devices_.empty(); }
  [[nodiscard]] constexpr bool has_clusters() const { return !clusters_.empty(); }

  /// From 0, in the order in which the devices first come up.
  [[nodiscard, gnu::always_inline]] constexpr std::uint32_t device(node_id node) const {
    if (devices_.empty()) return 0;
    if (node < devices_.size() && !graph_->has_moves) return devices_[node];
    detail::require(node < graph_->node_count(), "sites was asked about a node id that its graph does not have");
    return devices_[graph_->nodes[node].beside];
  }

  /// `no_id` for a node in none. One in a body that was given none is in that of its outermost owner.
  [[nodiscard]] constexpr std::uint32_t cluster(node_id node) const {
    const std::uint32_t own = own_cluster(node);
    return own != no_id || node >= graph_->bodies.of_node.size() ? own : own_cluster(graph_->outermost(node));
  }

 private:
  [[nodiscard]] constexpr std::uint32_t own_cluster(node_id node) const {
    return node < clusters_.size() && graph_->may_be_clustered(node) ? clusters_[node] : no_id;
  }

  const topology* graph_;
  std::vector<std::uint32_t> devices_;
  std::vector<std::uint32_t> clusters_;
};

/// Asks the user about each node that does the work of one of theirs, and gives those of which it `holds`.
template <numbered_graph Source, optional_predicate<node_t<Source>> Predicate>
constexpr flags ask_nodes(const Source& source, const Predicate& holds) {
  return ask<bool>(by_node(source), holds);
}

/// The answers of `ask_edges`. A new edge answers through the user's edge that it replaces at one end.
struct edge_fact {
  const topology* graph;
  edge_id edge_origins::* end;
  flags holds = {};

  constexpr bool operator[](edge_id edge) const {
    detail::require(edge < graph->edge_count(), "an edge_fact was asked about an edge id that its graph does not have");
    return holds[graph->origins(edge).*end] && graph->edges[edge].is_data();
  }
};

/// Asks the user about each of their data edges. The question is about its `end`: `at_source` or `at_target`.
template <numbered_graph Source, optional_predicate<edge_ref<node_t<Source>>> Predicate>
constexpr edge_fact ask_edges(const Source& source, const Predicate& holds, edge_id edge_origins::* end) {
  return {&source.records(), end, ask<bool>(by_edge(source), holds)};
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
