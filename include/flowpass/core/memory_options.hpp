#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstdint>
#include <iterator>
#include <optional>

#include <flowpass/core/interconnect.hpp>
#include <flowpass/core/search.hpp>

namespace flowpass {

/// Gives the size of the value on an `Argument`, as any number. A fraction of a byte is a whole one.
template <class F, class Argument>
concept bytes_map = detail::number<answer_t<F, Argument>>;

/// Gives the size of a node's output 0 as any number, or those of all its outputs as a sized range of numbers.
template <class F, class Node>
concept optional_result_map = optional_bytes_map<F, Node> || requires(const answer_t<F, Node>& sizes) {
  std::ranges::ssize(sizes);
  requires detail::number<std::remove_cvref_t<decltype(*std::ranges::begin(sizes))>>;
};

/// Says whether the target of an `Edge` may put an output where that storage starts: as a bool for output 0, or with a
/// std::optional<int> for any.
template <class F, class Edge>
concept optional_overwrite_map = optional_predicate<F, Edge> || std::same_as<answer_t<F, Edge>, std::optional<int>>;

/// One set of options serves `order`, `recompute`, `allocate` and `check_arena`.
template <class ResultBytes = unset, class DeviceOf = unset, class MayOverwrite = unset, class Prefilled = unset,
          class ClusterOf = unset, class ScratchBytes = unset, class MayRecompute = unset>
struct memory_options {
  /// The sizes of a node's outputs that no edge carries. Unset, they get no room.
  ResultBytes result_bytes = {};
  /// Each device has its own arena.
  DeviceOf device_of = {};
  /// True of a data edge whose target may put its output 0 where that storage starts, or the number of the output that
  /// it may put there. On an input of a `repeat` it is about the carrier.
  MayOverwrite may_overwrite = {};
  /// True of a node whose values are put in the arena before the run: by default, a `keep` node with no data inputs.
  Prefilled prefilled = {};
  std::uint64_t alignment = 1;                 ///< Every offset is a multiple, and every size is rounded up to one.
  std::optional<std::uint64_t> capacity = {};  ///< Of each arena, or for `recompute` each peak. `order` ignores it.
  double effort = 1;
  progress_function progress = nullptr;
  /// A cluster runs as one unit, so its members stay together, and its inputs and outputs are alive together.
  ClusterOf cluster_of = {};
  /// The bytes that a node needs only while it runs. Their offset is that of its output `scratch`.
  ScratchBytes scratch_bytes = {};
  /// False of a pure node that `recompute` must not copy.
  MayRecompute may_recompute = {};
};

namespace detail {

template <class Options, class Node>
inline constexpr bool are_memory_options = false;

template <class Node, optional_result_map<Node> ResultBytes, optional_device_map<Node> DeviceOf,
          optional_overwrite_map<edge_ref<Node>> MayOverwrite, optional_partial_predicate<Node> Prefilled,
          optional_cluster_map<Node> ClusterOf, optional_bytes_map<Node> ScratchBytes,
          optional_predicate<Node> MayRecompute>
inline constexpr bool are_memory_options<
    memory_options<ResultBytes, DeviceOf, MayOverwrite, Prefilled, ClusterOf, ScratchBytes, MayRecompute>, Node> = true;

}  // namespace detail

/// `memory_options` whose callables each fit their concept for this `Node`.
template <class Options, class Node>
concept memory_options_for = detail::are_memory_options<Options, Node>;

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
