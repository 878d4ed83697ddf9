#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstdint>
#include <optional>
#include <vector>

#include <flowpass/core/plan.hpp>
#include <flowpass/passes/detail/memory/output_numbers.hpp>

namespace flowpass {

/// The room of one storage.
template <handle Node>
struct block {
  Node maker;  ///< For a node that a plan added, the one that it was made for.
  node_id id = 0;
  int output = 0;  ///< Or `scratch`.
  std::uint32_t arena = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;   ///< Rounded up to the alignment.
  std::uint32_t lower = 0;  ///< The steps of the launch order in which it counts, until just before `upper`.
  std::uint32_t upper = 0;
};

/// When a `body_copy` is made.
enum class copy_time : std::uint8_t {
  entry,  ///< Before the first trip of a `repeat`, even if there is none.
  end,    ///< Each time that the body ends, once the owner has read what it needs itself.
};

/// Bytes that an owner must move, since a value could not be made where its output or carrier is.
template <handle Node>
struct body_copy {
  Node owner;
  int body = 0;
  copy_time when = copy_time::end;
  int output = 0;  ///< Of the owner.
  Node source;     ///< The maker of the value.
  int source_output = 0;
  /// In the arena of the source's storage. Empty if that has no block, as for a constant or variable.
  std::optional<std::uint64_t> from = {};
  std::uint64_t to = 0;
  std::uint64_t size = 0;
  bool gathers = false;       ///< The output holds the values of all trips, so `to` is only where it starts.
  node_id source_id = no_id;  ///< It tells a node that a plan added from the one that it was made for.
};

/// The memory of one device.
template <handle Node>
struct arena {
  Node beside;  ///< A node on that device.
  std::uint64_t size = 0;
  std::uint64_t lower_bound = 0;  ///< For this launch order, no arena is smaller.
  std::uint64_t peak = 0;         ///< The most bytes alive at one step of the launch order...
  std::uint32_t peak_step = 0;    ///< ...and the first such step.
};

/// Where each value lives.
template <handle Node>
struct allocation {
  std::uint64_t size = 0;                     ///< Of the largest arena.
  std::uint64_t lower_bound = 0;              ///< Of that.
  std::vector<flowpass::arena<Node>> arenas;  ///< In the order in which the devices first come up.
  std::vector<block<Node>> blocks;
  std::uint32_t step_count = 0;
  std::vector<Node> without_room;  ///< The `keep` nodes that compute something, but whose output 0 was given no size.
  detail::handle_table<Node> handles;
  detail::output_numbers outputs;
  std::vector<std::uint32_t> block_of_output;
  std::vector<body_copy<Node>> copies = {};  ///< Those of one moment must be made in this order.

  /// The block of an output, or for a view that of its storage. Null for a constant or variable and its views, for what
  /// a merge yields, and for an output that was given no size.
  [[nodiscard]] constexpr const block<Node>* block_at(node_id node, int output = 0) const& {
    const std::uint32_t found = outputs.find(node, output);
    return found == no_id || block_of_output[found] == no_id ? nullptr : &blocks[block_of_output[found]];
  }
  void block_at(node_id node, int output = 0) const&& = delete;

  /// Where that block starts, for one of the user's nodes. `check_arena` takes the allocation itself as such a map.
  constexpr std::optional<std::uint64_t> operator()(const Node& node, int output = 0) const {
    detail::require(handles->find(node) != no_id, "a result was asked about a node that its graph does not have");
    const block<Node>* const found = block_at(handles->find(node), output);
    return found == nullptr ? std::nullopt : std::optional(found->offset);
  }
};

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
