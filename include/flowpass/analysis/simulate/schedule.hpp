#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

#include <flowpass/core/node_map.hpp>
#include <flowpass/core/sequence.hpp>

namespace flowpass {

/// Which ready node a device takes next. Ties go by declaration order.
enum class policy : std::uint8_t { first_ready, last_ready, longest_path, listed };

/// When and where one node ran. An owner is ready and starts when its bodies do.
template <class Time>
struct node_run {
  Time ready = {};
  Time start = {};
  Time finish = {};
  std::size_t device = 0;      ///< In `schedule::devices`.
  std::uint32_t slot = no_id;  ///< `no_id` if it needed none: it is dead, or only passes tokens on and costs nothing.
  bool dead = false;
  bool waited_for_limit = false;  ///< It started when something that it `uses` came free.
  Time own_start = {};            ///< Only for an owner: when it took its slot, after its bodies.

  bool operator==(const node_run&) const = default;
};

/// One output of one node, or its `scratch`. `plan::handle_of` names the node.
struct value_use {
  node_id node = 0;
  int output = 0;
  std::uint64_t bytes = 0;

  constexpr bool operator==(const value_use&) const = default;
};

/// When one value crossed a channel.
template <class Time>
struct transfer_run {
  value_use value;
  std::size_t channel = 0;  ///< In `schedule::channels`.
  Time ready = {};
  Time start = {};
  Time finish = {};
};

/// How busy one device was, and how full its memory got.
template <class Device, class Time>
struct device_use {
  Device device;
  std::uint32_t slots = 1;
  Time busy = {};                      ///< Summed over its slots.
  std::uint64_t persistent_bytes = 0;  ///< Of constants and variables, which the peak leaves out.
  std::uint64_t peak_bytes = 0;
  Time peak_time = {};
  std::vector<value_use> at_peak = {};  ///< Largest first.
};

/// What went from one device to another.
template <class Time>
struct channel_use {
  std::size_t from = 0;  ///< In `schedule::devices`.
  std::size_t to = 0;
  Time busy = {};
  std::uint64_t bytes = 0;  ///< Each transfer counts once, also in a loop.
  std::size_t transfers = 0;
};

/// What kept a step of the chain from starting sooner. It is always the end of the step before.
enum class waited_for : std::uint8_t { nothing, input, device, channel, limit };

/// A node or a transfer on the chain that set the makespan.
struct chain_step {
  bool is_transfer = false;
  std::size_t index = 0;  ///< In `schedule::transfers`, or a `node_id`.
  waited_for cause = waited_for::nothing;

  constexpr bool operator==(const chain_step&) const = default;
};

/// What happened in a simulation.
template <class Node, class Device, class Time>
struct schedule {
  plan<Node> graph;
  node_map<Node, node_run<Time>> nodes;
  Time makespan = {};
  std::vector<chain_step> chain = {};  ///< The nodes and transfers, each held up by the last, that set the makespan.
  Time critical_path_time = {};        ///< The makespan if nothing ever waited for another or was slowed.
  sequence<Node> critical_path = {};
  std::vector<device_use<Device, Time>> devices = {};  ///< In the order in which their first nodes were described.
  std::vector<channel_use<Time>> channels = {};
  std::vector<transfer_run<Time>> transfers = {};  ///< Control edges and dead marks are not among them.

  constexpr const node_run<Time>& operator[](const Node& node) const& { return nodes[node]; }
  constexpr node_run<Time> operator[](const Node& node) const&& { return nodes[node]; }
};

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
