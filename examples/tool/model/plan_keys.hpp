#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <flowpass/passes/allocate/allocation.hpp>

#include "model/graph.hpp"

/// Reads streams and offsets from a graph's keys, and writes them there.
namespace tool {

/// For each node, what its `stream` and `waits` say.
struct given_streams {
  std::vector<std::optional<std::uint32_t>> stream;  ///< Numbered from 0. No two devices share one.
  std::vector<std::vector<node_index>> waits;
};

/// Throws a `failure` if a node waits for one that the graph lacks.
given_streams streams_of(const graph& source);

/// Throws a `failure` if the node uses `stream` or `waits` for something else.
void write_stream(graph& it, node_index index, std::optional<std::uint64_t> stream,
                  const std::vector<node_index>& waits);

/// By node and output.
using given_offsets = std::map<std::pair<node_index, int>, std::uint64_t>;

/// Nothing if the graph has no such plan. Throws a `rejection` if an output has two offsets, or one that is no whole
/// number.
std::optional<given_offsets> offsets_of(const graph& source);

/// Throws a `rejection` if the graph's `arena_bytes` does not cover this many.
void check_arena_bytes(const graph& source, std::uint64_t needed);

/// An offset goes on each edge that carries the storage, or with no such edge in its node's `result_offset`. Owners get
/// their `copies`.
void write_offsets(graph& it, const flowpass::allocation<node_index>& made);

}  // namespace tool
