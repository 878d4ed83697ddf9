#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/core/rewriter.hpp>
#include <flowpass/passes/detail/partition/declarations.hpp>
#include <flowpass/passes/partition/partitioned.hpp>

namespace flowpass {

/// Gives the type that an edge's value has on the wire, as a std::optional of any `handle`: empty for no cast.
template <class F, class Node>
concept optional_wire_map = !given<F> || detail::optional_handle<answer_t<F, edge_ref<Node>>>;

/// Gives the incarnation of an `Argument`.
template <class F, class Argument>
concept optional_incarnation_map = !given<F> || std::integral<answer_t<F, Argument>>;

/// What `partition` may also be told about clusters, memories and the wire.
template <class ClusterOf = unset, class PartOf = unset, class HasHostMemory = unset, class FromHost = unset,
          class ToHost = unset, class WireType = unset, class Incarnation = unset, class OwnIncarnation = unset,
          class NotOn = unset>
struct partition_options {
  ClusterOf cluster_of = {};            ///< Give it if the graph is clustered, so that no cluster ends up on a cycle.
  PartOf part_of = {};                  ///< The part of a device, as any `handle`. By default each device is one.
  HasHostMemory has_host_memory = {};   ///< The device's memory is apart from its host's.
  FromHost from_host = {};              ///< On such a device, the edge's source leaves the value in host memory.
  ToHost to_host = {};                  ///< On such a device, the edge's target wants the value in host memory.
  WireType wire_type = {};              ///< A narrower type for the edge's value, if it crosses parts.
  Incarnation incarnation = {};         ///< A number other than 0 for this life of a sending device. By default 1.
  OwnIncarnation own_incarnation = {};  ///< The one that a send or recv of the user's has, or 0 if it lacks one.
  /// Your word that in each loop all next_iterations are live exactly when the loop_cond is true.
  bool trust_loop_conds = false;
  NotOn not_on = {};  ///< True of a node and a device that it cannot run on, and so must not be moved or copied to.
};

namespace detail {

template <class Device, class PartOf>
constexpr std::vector<id> parts_by_device(const id_table<Device>& devices, const PartOf& part_of) {
  if constexpr (given<PartOf>) {
    id_table<answer_t<PartOf, Device>> names;
    return ask<id>(by_device(devices), part_of, [&](const auto& name) { return names.intern(name); });
  } else {
    return first_ids(devices.size());
  }
}

/// Numbered from 1, with 0 for no cast. Empty if it is unset.
template <class Node, class WireType>
constexpr std::vector<id> wire_types_by_edge(const rewriter<Node>& source, const WireType& wire_type) {
  if constexpr (given<WireType>) {
    id_table<std::remove_cvref_t<decltype(*std::declval<answer_t<WireType, edge_ref<Node>>>())>> names;
    const auto number_of = [&](const auto& type) { return type.has_value() ? names.intern(*type) + 1 : 0; };
    return ask<id>(by_edge(source), wire_type, number_of);
  } else {
    return {};
  }
}

template <class Node, class Device, class Options>
constexpr std::uint64_t incarnation_of(const plan<Node>& source, const transfer<Device>& pair, const Options& options) {
  if constexpr (given<decltype(options.own_incarnation)>) {
    for (const id end : {pair.send, pair.recv}) {
      if (end >= source.records().user_nodes) continue;
      const auto own = static_cast<std::uint64_t>(std::invoke(options.own_incarnation, source.handle_of(end)));
      if (own != 0) return own;
    }
  }
  if constexpr (given<decltype(options.incarnation)>) {
    return static_cast<std::uint64_t>(std::invoke(options.incarnation, pair.from));
  } else {
    return 1;
  }
}

/// A node that was moved or copied to a device that it cannot run on.
template <class Node, class Device, class NotOn>
constexpr std::optional<problem> find_barred_move(const plan<Node>& split, const device_numbers<Device>& devices,
                                                  const NotOn& not_on) {
  if constexpr (given<NotOn>) {
    const topology& graph = split.records();
    for (id node = 0; node < graph.node_count(); ++node) {
      const node_record& record = graph.nodes[node];
      if (!graph.does_users_work(node) || record.beside == graph.outermost(record.origin)) continue;
      if (std::invoke(not_on, split.handle_of(node), devices.keys[devices.of_beside[record.beside]]))
        return problem{.what = fault::cannot_run, .nodes = {record.origin}};
    }
  }
  return {};
}

template <class Device>
constexpr std::vector<transfer<Device>> list_transfers(const topology& graph, const std::vector<cut_pair>& added,
                                                       const device_numbers<Device>& devices) {
  const auto device_of = [&](id node) { return devices.keys[devices.of_beside[graph.nodes[node].beside]]; };
  std::vector<transfer<Device>> transfers;
  transfers.reserve(graph.channels.size());
  const auto list = [&](const cut_pair& pair) {
    transfers.push_back({.channel = graph.channels.number_of(graph.nodes[pair.send].channel),
                         .from = device_of(pair.send),
                         .to = device_of(pair.recv),
                         .send = pair.send,
                         .recv = pair.recv,
                         .before_send = pair.before_send,
                         .after_recv = pair.after_recv,
                         .edge = pair.edge,
                         .is_control = graph.nodes[pair.send].added == reason::control_transfer,
                         .from_host = pair.from_host,
                         .to_host = pair.to_host});
  };
  const std::vector<channel_ends> channels = channels_of(graph);
  for (std::size_t channel = 0; channel + added.size() < channels.size(); ++channel) {
    if (channels[channel].joined()) list({.send = channels[channel].send, .recv = channels[channel].recv});
  }
  for (const cut_pair& pair : added) list(pair);
  return transfers;
}

}  // namespace detail

/// Replaces each edge between parts by a send and a recv, one pair for each output and target part. `rebuild_parts`
/// then gives a graph for each part. An owner's contents are in its part, and what they capture arrives before it
/// starts.
///
/// Deadness crosses with the value, and a loop that spans parts gets a control loop on each. What would hang or read a
/// stale value, or lose a write, is refused: `fault::no_loop_cond`, `uneven_loop`, `cannot_cut`,
/// `variable_cannot_cross`, `writer_apart`, `body_apart` and `cut_in_body`. So is a move that `not_on` forbids, with
/// `cannot_run`. Time is linear in the size of the result.
template <graph Graph, device_map<node_t<Graph>> DeviceOf, handle Node = node_t<Graph>,
          handle Device = answer_t<DeviceOf, Node>, optional_cluster_map<Node> ClusterOf = unset,
          optional_device_map<Device> PartOf = unset, optional_predicate<Device> HasHostMemory = unset,
          optional_predicate<edge_ref<Node>> FromHost = unset, optional_predicate<edge_ref<Node>> ToHost = unset,
          optional_wire_map<Node> WireType = unset, optional_incarnation_map<Device> Incarnation = unset,
          optional_incarnation_map<Node> OwnIncarnation = unset, optional_device_predicate<Node, Device> NotOn = unset>
constexpr result<partitioned<Node, Device>, Node> partition(
    Graph&& input, const DeviceOf& device_of,
    const partition_options<ClusterOf, PartOf, HasHostMemory, FromHost, ToHost, WireType, Incarnation, OwnIncarnation,
                            NotOn>& options = {}) {
  auto edit = rewrite(std::forward<Graph>(input), device_of, options.cluster_of);
  if (!edit) return edit.error();
  detail::device_numbers<Device> devices(*edit, device_of);
  std::vector<std::uint32_t> part_of_device = detail::parts_by_device(devices.keys, options.part_of);
  detail::partition_question question{.placed = sites(*edit, devices, options.cluster_of),
                                      .part_of_device = part_of_device,
                                      .has_host_memory = ask<bool>(by_device(devices.keys), options.has_host_memory),
                                      .from_host = ask_edges(*edit, options.from_host, &edge_origins::at_source),
                                      .to_host = ask_edges(*edit, options.to_host, &edge_origins::at_target),
                                      .wire_types = detail::wire_types_by_edge(*edit, options.wire_type),
                                      .trust_loop_conds = options.trust_loop_conds};
  auto cuts = detail::cut_between_parts(*edit, std::move(question));
  if (!cuts) return edit->named(cuts.error());
  auto split = std::move(*edit).finish();
  if (!split) return split.error();
  if (const auto found = detail::find_barred_move(*split, devices, options.not_on)) return split->named(*found);

  std::vector<transfer<Device>> pairs = detail::list_transfers(split->records(), cuts->crossings, devices);
  for (transfer<Device>& pair : pairs) {
    pair.incarnation = detail::incarnation_of(*split, pair, options);
    if (pair.incarnation == 0) return split->named({.what = fault::bad_incarnation, .nodes = {pair.send}});
  }
  return detail::access::make<partitioned<Node, Device>>(
      std::move(*split), std::move(devices), std::move(part_of_device), std::move(cuts->clusters), std::move(pairs));
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/passes/detail/partition/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
