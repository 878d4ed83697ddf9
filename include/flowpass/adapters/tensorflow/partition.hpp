#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <flowpass/adapters/detail/tensorflow/functions.hpp>
#include <flowpass/adapters/detail/tensorflow/incarnations.hpp>
#include <flowpass/adapters/detail/tensorflow/kernels.hpp>
#include <flowpass/adapters/detail/tensorflow/prune.hpp>
#include <flowpass/adapters/detail/tensorflow/resources.hpp>
#include <flowpass/adapters/tensorflow/editor.hpp>
#include <flowpass/passes/partition.hpp>
#include <flowpass/passes/partition/reachable_functions.hpp>

namespace flowpass::tf {

/// A graph for each device, by its full name.
using device_graphs = std::map<std::string, GraphDef>;

/// What `tf::partition` may also be told.
struct partition_options {
  /// A number other than 0 for this life of a device: `DeviceAttributes::incarnation`. Within one process any will do.
  std::function<std::uint64_t(std::string_view device)> incarnation = [](std::string_view) { return 1; };
  /// The type in which an output of `source` crosses devices. By default its own.
  std::function<tensorflow::DataType(const NodeDef& source, tensorflow::DataType type)> wire_type = {};
  /// Your word that in each loop all NextIterations are live exactly when the LoopCond is true.
  bool trust_loop_conds = false;
};

namespace detail {

using split_plan = partitioned<node_index, std::string_view>;

inline std::optional<tensorflow::DataType> wire_type(const graph& source, const tf::partition_options& options,
                                                     const edge_ref<node_index>& edge) {
  if (!options.wire_type) return std::nullopt;
  const tensorflow::DataType own = tensorflow::BaseType(source.type_of({edge.source, edge.output}));
  const tensorflow::DataType wire = options.wire_type(source.node(edge.source), own);
  return wire == own ? std::nullopt : std::optional(wire);
}

inline result<split_plan, node_index> plan_parts(const graph& source, const tf::partition_options& options) {
  absl::flat_hash_set<std::string_view> accelerators;
  for (node_index at = 0; at < source.size(); ++at) {
    if (source.device(at).type != "CPU") accelerators.insert(source.device(at).name);
  }
  kernel_cache<memory_kinds> memory(source);
  using edge = edge_ref<node_index>;
  return flowpass::partition(
      source.with_handles_as_values(), source.device_of(),
      flowpass::partition_options{
          .cluster_of = source.cluster_of(),
          .has_host_memory = [&](std::string_view device) { return accelerators.contains(device); },
          .from_host = [&](const edge& it) { return !accelerators.empty() && from_host(memory)(it); },
          .to_host = [&](const edge& it) { return !accelerators.empty() && to_host(memory)(it); },
          .wire_type = [&](const edge& it) { return wire_type(source, options, it); },
          .incarnation = std::cref(options.incarnation),
          .own_incarnation = [](node_index /*at*/) { return 1; },  // `set_own_incarnations` sees to these.
          .trust_loop_conds = options.trust_loop_conds});
}

inline void write_cast(NodeDef& cast, bool on_host, tensorflow::DataType from, tensorflow::DataType to) {
  if (on_host) cast.set_op("_HostCast");
  set_attr(cast, "SrcT").set_type(from);
  set_attr(cast, "DstT").set_type(to);
  set_attr(cast, "Truncate").set_b(false);
}

inline void write_transfer(const transfer<std::string_view>& pair, tensorflow::DataType own,
                           std::optional<tensorflow::DataType> wire, const editor& out) {
  NodeDef& send = out.node_for(pair.send);
  NodeDef& recv = out.node_for(pair.recv);
  if (pair.from_host) send.set_op("_HostSend");
  if (pair.to_host) recv.set_op("_HostRecv");
  set_attr(send, "T").set_type(wire.value_or(own));
  set_attr(recv, "tensor_type").set_type(wire.value_or(own));
  for (NodeDef* end : {&send, &recv}) {
    set_attr(*end, "tensor_name").set_s(send.name());
    set_attr(*end, "send_device").set_s(pair.from);
    set_attr(*end, "recv_device").set_s(pair.to);
    set_attr(*end, incarnation_attr).set_i(static_cast<std::int64_t>(pair.incarnation));
    set_attr(*end, "client_terminated").set_b(false);
  }
  if (!wire) return;
  write_cast(out.node_for(pair.before_send), pair.from_host, own, *wire);
  write_cast(out.node_for(pair.after_recv), pair.to_host, *wire, own);
}

inline std::vector<tensorflow::FunctionDefLibrary> libraries_of(const graph& source, const split_plan& split) {
  std::vector<tensorflow::FunctionDefLibrary> libraries;
  const call_table calls(source.def().library());
  const bool has_functions = source.def().library().function_size() > 0;
  const auto by_node = [&](node_index at) {
    return has_functions ? call_table::called_by(source.node(at)) : call_table::names{};
  };
  const auto by_function = [&](std::string_view function) { return calls.called_by(function); };
  for (const auto& reached : reachable_functions(split, by_node, by_function)) libraries.push_back(calls.only(reached));
  return libraries;
}

/// Leaves `def` with none.
inline std::vector<std::unique_ptr<NodeDef>> take_nodes(GraphDef& def) {
  std::vector<std::unique_ptr<NodeDef>> nodes(static_cast<std::size_t>(def.node_size()));
  for (std::size_t at = nodes.size(); at-- > 0;) nodes[at].reset(def.mutable_node()->ReleaseLast());
  return nodes;
}

/// Moves each node into its device's graph. Colocation has done its job, and could name a node in another part.
inline device_graphs deal_out(const graph& source, const split_plan& split, const editor& out, GraphDef& def) {
  std::vector<tensorflow::FunctionDefLibrary> libraries = libraries_of(source, split);
  std::vector<std::unique_ptr<NodeDef>> nodes = take_nodes(def);
  device_graphs graphs;
  for (std::size_t index = 0; const part<std::string_view>& each : split.parts()) {
    const std::string_view device = each.devices.front();
    GraphDef& made = graphs[std::string(device)];
    *made.mutable_versions() = source.def().versions();
    *made.mutable_library() = std::move(libraries[index++]);
    made.mutable_node()->Reserve(static_cast<int>(each.nodes.size()));
    for (const node_id id : each.nodes) {
      NodeDef& node = *nodes[out.index_of(id)];
      made.mutable_node()->AddAllocated(nodes[out.index_of(id)].release());
      const bool is_new = id >= source.size();
      if (is_new || source.device(id).spelling != device) node.set_device(device);
      if (is_new || source.is_colocated(id)) node.mutable_attr()->erase(colocation_attr);
    }
  }
  return graphs;
}

/// The functions that a part which receives handles hands any to.
inline void note_calls_from_afar(const GraphDef& part, absl::flat_hash_set<std::string>& functions) {
  const auto receives_a_handle = [](const NodeDef& node) {
    return is_send_or_recv(node) && attr(node, "tensor_type").type() == tensorflow::DT_RESOURCE;
  };
  if (std::ranges::none_of(part.node(), receives_a_handle)) return;
  for (const NodeDef& node : part.node()) {
    const bool takes_a_handle = std::ranges::count(attr(node, "Tin").list().type(), tensorflow::DT_RESOURCE) > 0;
    if (takes_a_handle && node.op().ends_with("PartitionedCall")) functions.insert(attr(node, "f").func().name());
  }
}

/// A partitioned call runs each op beside its resource, but its inlined body would look for that beside the `_Recv`.
inline void forbid_inlining_from_afar(device_graphs& parts) {
  absl::flat_hash_set<std::string> functions;
  for (const auto& [device, part] : parts) {
    if (part.library().function_size() > 0) note_calls_from_afar(part, functions);
  }
  for (auto& [device, part] : parts) {
    for (tensorflow::FunctionDef& function : *part.mutable_library()->mutable_function()) {
      if (functions.contains(function.signature().name())) (*function.mutable_attr())["_noinline"].set_b(true);
    }
  }
}

inline absl::Status check_placed(const graph& source) {
  for (node_index at = 0; at < source.size(); ++at) {
    if (source.device(at).exact) continue;
    return bad_node(source.node(at), "is not placed on one device: '", source.device(at).name, "'");
  }
  return absl::OkStatus();
}

/// In a GraphDef, the only writers are the ops that take a reference.
inline absl::Status refusal(const graph& source, const error<node_index>& why) {
  if (why.what != fault::writer_apart) return source.status_of(why);
  return bad_node(source.node(why.nodes[1]), "takes a reference to '", source.node(why.nodes[0]).name(),
                  "' on another device or in another memory; put both on one device");
}

inline void write_transfers(const graph& source, const split_plan& split, const tf::partition_options& options,
                            const value_types& types, const editor& out) {
  for (const transfer<std::string_view>& pair : split.transfers()) {
    if (pair.edge == no_id) continue;
    std::optional<tensorflow::DataType> wire;
    if (!pair.is_control && pair.before_send != no_id) {
      wire = wire_type(source, options, split.user_edge(split.edge(pair.edge).origin));
    }
    write_transfer(pair, types.of(pair.send), wire, out);
  }
}

/// `source` was read from `def`, which gives up its nodes.
inline absl::StatusOr<device_graphs> split_up(const graph& source, GraphDef& def,
                                              const tf::partition_options& options) {
  if (absl::Status placed = check_placed(source); !placed.ok()) return placed;
  const auto split = plan_parts(source, options);
  if (!split) return refusal(source, split.error());
  const value_types types(source, *split);
  absl::Status status = types.check();
  status.Update(check_resources(source.table(), [&](node_index at) { return split->device_of(at); }));
  if (!status.ok()) return status;

  editor out(source, types, def);
  flowpass::apply<node_index>(*split, out);
  write_transfers(source, *split, options, types, out);
  device_graphs graphs = deal_out(source, *split, out, def);
  forbid_inlining_from_afar(graphs);
  status = set_own_incarnations(graphs, options.incarnation);
  if (!status.ok()) return status;
  return graphs;
}

}  // namespace detail

/// Runs `flowpass::partition` on what the fetches need of a placed graph. Each part has its `_Send`s, `_Recv`s and
/// control loops, the graph's versions, and the functions that it reaches. Move the graph in to save copying it.
///
/// Besides the errors of `graph::read` and of the pass, it refuses a node that names no one device, an op that is apart
/// from a resource that it uses, and a crossing value of an unknown op.
inline absl::StatusOr<device_graphs> partition(GraphDef def, const endpoints& ends = {},
                                               const partition_options& options = {}) {
  absl::StatusOr<graph> source = graph::read(def, ends);
  if (source.ok() && detail::prune(*source, ends, def)) source = graph::read(def, ends);
  if (!source.ok()) return source.status();
  return detail::split_up(*source, def, options);
}

}  // namespace flowpass::tf

#include <flowpass/detail/macros_on.hpp>
