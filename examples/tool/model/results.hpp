#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/graph.hpp"

/// The keys in which a graph holds a plan for running it. A file may use the same names for something else.
namespace tool {

/// On the graph, these say that its `offset`s, or its `stream`s and `waits`, are the tool's own.
inline constexpr key arena_key = "arena_bytes";
inline constexpr key streams_key = "stream_count";

/// A whole number from 0, or nothing if the key is missing or someone else's.
std::optional<std::uint64_t> count_in(const value& given);

/// True of one whole number from 0, and of a list of them and nulls.
bool holds_counts(const value& given);

/// What a `stream` says: a name, or a whole number from 0 in plain digits.
std::optional<std::string> stream_in(const value& given);

/// Throws the `failure` for a result whose key holds something of the user's.
[[noreturn]] void refuse_to_replace(key name, const value& old);

/// Sets a key to a whole number. Throws a `failure` if it holds anything else, which would be lost.
void set_count(attribute_list& attributes, key name, std::uint64_t count);

bool has_offsets(const graph& it);
bool has_streams(const graph& it);

/// Removes the tool's own offsets, or those and its streams, once they may no longer hold.
void forget_offsets(graph& it);
void forget_plans(graph& it);

/// The same graph with its nodes listed in this order.
graph relisted(graph source, const std::vector<node_index>& order);

}  // namespace tool
