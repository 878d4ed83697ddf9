#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstdint>
#include <span>
#include <vector>

#include <flowpass/core/basic_plan.hpp>
#include <flowpass/core/variables.hpp>
#include <flowpass/detail/outlet_table.hpp>

namespace flowpass {

/// The number that `values` gives to one output of one node.
using value_id = std::uint32_t;

/// Each output that some edge carries, numbered in the order of its first edge, with the edges that use it. It is a
/// snapshot, and does not refer to the graph. Linear time.
class values {
 public:
  constexpr explicit values(const basic_plan& source) : values(source, variables(source)) {}

  constexpr values(const basic_plan& source, const variables& state) : on_edge_(source.records().edge_count(), no_id) {
    const topology& graph = source.records();
    const bool has_views = graph.roles > 1 || graph.storage.has_views();
    each_edge(graph, [&](edge_id edge, const edge_record& it) {
      if (it.is_data()) on_edge_[edge] = values_.intern(it.source, graph.ports(edge).output);
    });
    uses_.assign(3 * size(), [&](auto emit) {
      for (edge_id edge = 0; edge < on_edge_.size(); ++edge) {
        if (on_edge_[edge] == no_id) continue;
        const bool is_view = has_views && state.hands_on(edge);
        const bool writes = !state.empty() && state.may_write(edge);
        if (!writes || is_view) emit((3 * on_edge_[edge]) + (is_view ? 1 : 0), edge);
        if (writes) emit((3 * on_edge_[edge]) + 2, edge);
      }
    });
  }

  [[nodiscard]] constexpr value_id size() const { return values_.size(); }
  constexpr value operator[](value_id id) const { return {values_.source_of(known(id)), values_.output_of(id)}; }

  /// What an edge carries, or `no_id` for a control edge.
  [[nodiscard]] constexpr value_id on(edge_id edge) const {
    detail::require(edge < on_edge_.size(), "values was asked about an edge id that its graph did not have");
    return on_edge_[edge];
  }

  /// Each edge that carries a value is in one of these, or if its target works in place, in the last two. The target of
  /// a view yields the same storage.
  [[nodiscard]] constexpr std::span<const edge_id> readers(value_id id) const& { return uses_[3 * known(id)]; }
  [[nodiscard]] constexpr std::span<const edge_id> views(value_id id) const& { return uses_[(3 * known(id)) + 1]; }
  [[nodiscard]] constexpr std::span<const edge_id> writers(value_id id) const& { return uses_[(3 * known(id)) + 2]; }
  void readers(value_id id) const&& = delete;
  void views(value_id id) const&& = delete;
  void writers(value_id id) const&& = delete;

 private:
  [[nodiscard]] constexpr value_id known(value_id id) const {
    detail::require(id < size(), "values was asked about a value id that it does not have, such as no_id");
    return id;
  }

  detail::outlet_table values_;
  std::vector<value_id> on_edge_;
  adjacency uses_;
};

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
