#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "model/graph.hpp"

/// The keys in which a graph holds a plan for running it. A file may use the same names for something else.
namespace tool {

/// On the graph, these say that its `stage`s, its `stream`s and `waits`, or its `offset`s are the tool's own.
inline constexpr key stages_key = "planned_stages";
inline constexpr key streams_key = "stream_count";
inline constexpr key arena_key = "arena_bytes";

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

/// On a node with no `scratch`, that key is someone else's.
bool has_scratch_offset(const node& one);

bool has_offsets(const graph& it);
bool has_streams(const graph& it);

/// True if it has stages, streams or offsets, or the mark of one.
bool has_plans(const graph& it);

/// Whatever changes what a plan rests on calls this. It removes that plan and those that follow it, if they are the
/// tool's own. The default is for a change of edges, devices or the listed order, which stages outlast.
void forget_plans(graph& it, plan_kind first = plan_kind::streams);

/// A line for each plan of `before` that `after` has lost, or has kept though it may not hold. The listed order is one.
std::string note_on_plans(const graph& before, const graph& after);

/// A line for each of these plans that the graph has, for a command whose figures take no account of them.
std::string note_on_unfollowed(const graph& it, std::initializer_list<plan_kind> kinds);

/// The same graph with its nodes listed in this order.
graph relisted(graph source, const std::vector<node_index>& order);

}  // namespace tool
