#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include <flowpass/core/launches.hpp>
#include <flowpass/passes/allocate/allocation.hpp>

#include "model/graph.hpp"
#include "model/passes.hpp"

/// An order, streams and offsets for a graph. Each function throws the library's error as a `failure`.
namespace tool {

struct arena_rules {
  std::uint64_t alignment = 1;
  std::optional<std::uint64_t> capacity;
};

struct ordered_graph {
  tool::graph graph;
  std::uint64_t listed_peak = 0;
  std::uint64_t peak = 0;
  std::uint64_t lower_bound = 0;
};

/// Lists the nodes anew, with the dependencies written down.
ordered_graph ordered(const graph& source, const arena_rules& rules, double effort);

struct recomputed_graph {
  tool::graph graph;
  std::size_t copies = 0;
  std::uint64_t peak = 0;
  double added_cost = 0;
  double lower_bound = 0;
};

/// Adds copies until the peak is within the capacity, and lists the nodes in running order.
recomputed_graph recomputed(const graph& source, const arena_rules& rules, double effort);

struct streamed_graph {
  tool::graph graph;
  std::size_t streams = 0;
  std::size_t waits = 0;
  double makespan = 0;
  double lower_bound = 0;
  std::optional<std::uint64_t> arena;  ///< The largest, if there are offsets.
};

/// With a capacity, it writes offsets too.
streamed_graph streamed(const graph& source, std::optional<std::size_t> count, const arena_rules& rules, double effort);

struct allocated_graph {
  tool::graph graph;
  flowpass::allocation<node_index> offsets;  ///< In the positions of `graph`.
};

/// For the graph's streams, or if it has none for program order, in which it lists the nodes.
allocated_graph allocated(const graph& source, const arena_rules& rules, double effort);

struct fitted_graph {
  std::optional<allocated_graph> planned;
  std::uint64_t least = 0;  ///< The size of that plan, or if there is none the least capacity that was found.
};

/// The fastest plan that is found for the capacity: copies, at most so many streams on each device, and offsets.
fitted_graph fitted(const graph& source, std::size_t streams, const arena_rules& rules, double effort);

/// The listed order, with the graph's streams and waits. If it has none, each device is one stream.
flowpass::launches<node_index> launches_in(const graph& source, const plan& checked);

/// Says so if the graph's streams and waits do not enforce each edge.
std::string note_on_waits(const graph& source);

/// Judges the listed order, and any streams and offsets. Returns the size of the largest arena, if there are offsets.
/// Throws a `rejection`.
std::optional<std::uint64_t> checked_plan(const graph& source, const arena_rules& rules);

}  // namespace tool
