#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <unordered_map>
#include <utility>
#include <vector>

#include <flowpass/core/interconnect.hpp>
#include <flowpass/core/plan.hpp>

#include "model/graph.hpp"
#include "model/machine.hpp"
#include "model/storage_keys.hpp"
#include "model/times.hpp"
#include "system/failure.hpp"

/// The callables through which the library asks about a graph's nodes and edges.
namespace tool {

/// Answers with one field or member function of a node.
template <class Member>
auto field_of(const graph& source, Member node::* member) {
  return [&source, member](node_index index) -> decltype(auto) { return std::invoke(member, source.nodes[index]); };
}

inline auto field_of(const graph& source, bool edge::* field) {
  return [&source, field](const flowpass::edge_ref<node_index>& it) { return source.edges[it.index].*field; };
}

inline auto costs_in(const graph& source) {
  return [&source, has_costs = source.has_costs()](node_index index) {
    return as_double(cost_of(source.nodes[index], has_costs));
  };
}

/// An edge's `bytes`, or else its source's `result_bytes`. A fraction of a byte counts as a whole one. Throws a
/// `failure` on a size that a double may have rounded.
inline auto bytes_in(const graph& source) {
  for (const edge& it : source.edges) {
    if (it.bytes() < 0x1p53) continue;
    throw failure("edge {} -> {}: \"bytes\" must be below 2^53, not {}", shown(source.nodes[it.source].id),
                  shown(source.nodes[it.target].id), shown(it.attributes.get("bytes")));
  }
  return [&source](const flowpass::edge_ref<node_index>& it) {
    const edge& link = source.edges[it.index];
    if (link.is_data && link.attributes.get("bytes").is_null()) return source.result_bytes(link.source, link.output);
    return static_cast<std::uint64_t>(std::ceil(link.bytes()));
  };
}

inline auto result_bytes_in(const graph& source) {
  return [&source](node_index index) {
    return sizes_in(source.nodes[index].attributes.get("result_bytes")).value_or(std::vector<std::uint64_t>());
  };
}

inline auto scratch_in(const graph& source) {
  return
      [&source](node_index index) { return size_in(source.nodes[index].attributes.get("scratch").text()).value_or(0); };
}

/// The output that may take the place of an edge's value. A flag means output 0, or into a `repeat` what it carries.
inline auto overwrites_in(const graph& source) {
  return [&source](const flowpass::edge_ref<node_index>& link) -> std::optional<int> {
    const value& given = source.edges[link.index].attributes.get("may_overwrite");
    if (!flag_in(given).value_or(false)) return listed_output_in(given);
    return source.bodies_of(link.target) == flowpass::body_kind::repeat && link.input >= 0 ? link.input : 0;
  };
}

inline auto prefilled_in(const graph& source) {
  return [&source](node_index index) { return source.prefilled(index); };
}

inline auto may_recompute_in(const graph& source) {
  return [&source](node_index index) {
    return flag_in(source.nodes[index].attributes.get("may_recompute")).value_or(true);
  };
}

inline auto taken_in(const graph& source) {
  return [&source](node_index owner) { return source.has_bodies() ? source.nesting[owner].taken : std::nullopt; };
}

/// For a `repeat` or an enter. Any enter of a loop may give the count for all of them.
inline auto trips_in(const graph& source) {
  std::unordered_map<value, int> of_frame;
  for (const node& it : source.nodes) {
    const std::optional<int> trips = it.trips();
    if (!trips) continue;
    const int known = of_frame.try_emplace(it.attributes.get("frame"), *trips).first->second;
    if (known != *trips) {
      throw failure("node {}: \"trips\" is {}, but another enter of its frame says {}", shown(it.id), *trips, known);
    }
  }
  return [&source, of_frame = std::move(of_frame)](node_index index) {
    if (source.bodies_of(index) == flowpass::body_kind::repeat) return source.nesting[index].trips.value_or(1);
    const auto found = of_frame.find(source.nodes[index].attributes.get("frame"));
    return found == of_frame.end() ? 1 : found->second;
  };
}

inline flowpass::interconnect<double> links_of(const graph& source, const machine& given) {
  const double own = source.bandwidth.value_or(std::numeric_limits<double>::infinity());
  return {.latency = given.latency, .bandwidth = given.bandwidth.value_or(own)};
}

inline double control_latency_of(const machine& given) { return given.control_latency.value_or(given.latency); }

}  // namespace tool
