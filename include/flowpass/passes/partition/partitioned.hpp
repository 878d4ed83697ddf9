#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/core/callables.hpp>
#include <flowpass/core/rebuild.hpp>

namespace flowpass {

/// A send and its recv, with all that a runtime needs to match them.
template <class Device>
struct transfer {
  std::uint32_t channel = no_id;
  Device from;
  Device to;
  std::uint64_t incarnation = 1;  ///< The sender's.
  node_id send = no_id;
  node_id recv = no_id;
  node_id before_send = no_id;  ///< The narrowing cast, or a control edge's constant, if there is one.
  node_id after_recv = no_id;   ///< The widening cast, or a control edge's identity, if there is one.
  /// The first edge that it replaced, whose `origin` leads to the user's edge. It is `no_id` for a pair that was in the
  /// graph already.
  edge_id edge = no_id;
  bool is_control = false;
  bool from_host = false;  ///< The send reads the host's memory, on a device that has its own.
  bool to_host = false;
};

/// The devices that share one graph after `partition`, and its nodes.
template <class Device>
struct part {
  std::vector<Device> devices;
  std::vector<node_id> nodes;  ///< In the order of `plan::nodes`.
};

/// A plan in which no edge joins two parts.
template <handle Node, handle Device>
class partitioned : public plan<Node> {
 public:
  /// In the order in which their first nodes were described.
  [[nodiscard]] constexpr const std::vector<part<Device>>& parts() const& { return parts_; }
  [[nodiscard]] constexpr std::vector<part<Device>> parts() const&& { return parts_; }

  /// The pairs that were in the graph already, then the new ones.
  [[nodiscard]] constexpr const std::vector<transfer<Device>>& transfers() const& { return transfers_; }
  [[nodiscard]] constexpr std::vector<transfer<Device>> transfers() const&& { return transfers_; }

  [[nodiscard]] constexpr Device device_of(node_id node) const { return devices_.keys[device_index(node)]; }
  [[nodiscard]] constexpr std::size_t part_of(node_id node) const { return part_of_device_[device_index(node)]; }

  /// Numbers the devices from 0, in the order in which their first nodes were described.
  [[nodiscard]] constexpr std::uint32_t device_index(node_id node) const {
    const std::uint32_t index = devices_.of_beside[this->records().nodes[this->known(node)].beside];
    detail::require(index != no_id, "a partitioned plan was asked for the device of a node that has been removed");
    return index;
  }

  /// Equal for the members of a cluster that `partition` was told of, and `no_id` for a node in none.
  [[nodiscard]] constexpr std::uint32_t cluster_index(node_id node) const {
    return node < clusters_.size() ? clusters_[node] : no_id;
  }

  /// The transfer that a node is one of the up to four nodes of, or null.
  [[nodiscard]] constexpr const transfer<Device>* transfer_of(node_id node) const& {
    return node < transfer_of_.size() && transfer_of_[node] != no_id ? &transfers_[transfer_of_[node]] : nullptr;
  }
  void transfer_of(node_id node) const&& = delete;

 private:
  friend detail::access;

  constexpr partitioned(plan<Node> edits, detail::device_numbers<Device> devices,
                        std::vector<std::uint32_t> part_of_device, std::vector<std::uint32_t> clusters,
                        std::vector<transfer<Device>> pairs)
      : plan<Node>(std::move(edits)),
        devices_(std::move(devices)),
        part_of_device_(std::move(part_of_device)),
        clusters_(std::move(clusters)),
        transfers_(std::move(pairs)),
        transfer_of_(this->id_limit(), no_id) {
    for (std::uint32_t device = 0; device < devices_.keys.size(); ++device) {
      if (part_of_device_[device] == parts_.size()) parts_.push_back({});
      parts_[part_of_device_[device]].devices.push_back(devices_.keys[device]);
    }
    list_new_nodes();
    for (std::uint32_t index = 0; const transfer<Device>& it : transfers_) {
      for (const node_id node : {it.before_send, it.send, it.recv, it.after_recv}) {
        if (node != no_id) transfer_of_[node] = index;
      }
      ++index;
    }
  }

  /// The same parts, for a plan that has only added nodes and edges within them.
  constexpr partitioned(partitioned&& before, plan<Node> edits) : partitioned(std::move(before)) {
    static_cast<plan<Node>&>(*this) = std::move(edits);
    list_new_nodes();
  }

  constexpr void list_new_nodes() {
    for (const node_record& it : std::span(this->records().nodes).subspan(listed_)) {
      if (it.removed == reason::none)
        parts_[part_of_device_[devices_.of_beside[it.beside]]].nodes.emplace_back(listed_);
      ++listed_;
    }
  }

  detail::device_numbers<Device> devices_;
  std::vector<std::uint32_t> part_of_device_;
  std::vector<std::uint32_t> clusters_;
  std::vector<part<Device>> parts_;
  std::vector<transfer<Device>> transfers_;
  std::vector<std::uint32_t> transfer_of_;
  node_id listed_ = 0;
};

/// One graph for each part, as `rebuild` would make it with the builder that `builder_for(part index)` returns.
template <handle Node, handle Device, std::invocable<std::size_t> BuilderFor>
  requires builder<std::invoke_result_t<BuilderFor&, std::size_t>, Node>
constexpr auto rebuild_parts(const partitioned<Node, Device>& split, BuilderFor builder_for) {
  std::vector<node_id> position(split.id_limit(), no_id);
  const auto build_part = [&](std::size_t index) {
    const std::vector<node_id>& nodes = split.parts()[index].nodes;
    for (node_id at = 0; const node_id node : nodes) position[node] = at++;
    auto&& out = std::invoke(builder_for, index);
    return detail::build<Node>(split, nodes, position, out);
  };
  std::vector<decltype(build_part(0))> graphs;
  graphs.reserve(split.parts().size());
  for (std::size_t index = 0; index < split.parts().size(); ++index) graphs.push_back(build_part(index));
  return graphs;
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
