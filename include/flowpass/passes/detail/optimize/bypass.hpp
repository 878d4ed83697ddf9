#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/analysis/values.hpp>
#include <flowpass/passes/detail/optimize/prune.hpp>

namespace flowpass::detail {

/// Joins the inputs of noops and identities to their consumers, where that adds neither edges nor transfers.
class bypasser {
 public:
  constexpr bypasser(workbench& bench, const variables& state) : bench_(bench), variables_(state) {}

  /// Nodes with few edges go first. In a fixed order, a chain of noops would hand an ever longer list of edges along.
  /// A bypass can make room for one next to it, so the neighbours wait again.
  constexpr void run(const std::vector<id>& order) {
    for (const id node : order) enqueue(node);
    for (std::size_t limit = 8; !waiting_.empty(); limit *= 2) {
      std::vector<id> deferred;
      for (std::size_t at = 0; at < waiting_.size(); ++at) {  // NOLINT(modernize-loop-convert): it grows.
        const id node = waiting_[at];
        const degree edges = edit_.degree_of(node);
        if (edges.in() + edges.out() > limit) {
          deferred.push_back(node);
        } else {
          is_waiting_.set(node, false);
          try_bypass(node);
        }
      }
      waiting_ = std::move(deferred);
    }
  }

 private:
  [[nodiscard]] constexpr bool is_candidate(id node) const {
    const node_record& it = graph_.nodes[node];
    const bool forwards = it.role == role::noop || (it.role == role::identity && graph_.outputs_are_marked);
    return forwards && graph_.live(node) && !it.keep && edit_.degree_of(node).kept == 0;
  }

  /// A hub that is woken waits for the next round, since each try costs all its edges and any of them could wake it.
  constexpr void enqueue(id node, id most_edges = none) {
    if (is_waiting_[node] || !is_candidate(node)) return;
    if (const degree edges = edit_.degree_of(node); edges.in() + edges.out() > most_edges) return;
    is_waiting_.set(node);
    waiting_.push_back(node);
  }

  constexpr void try_bypass(id node) {
    inputs_.clear();
    outputs_.clear();
    for (const id edge : edit_.inputs(node)) inputs_.push_back(edge);
    for (const id edge : edit_.outputs(node)) outputs_.push_back(edge);
    const id value = graph_.role_of(node) == role::identity ? inputs_[0] : none;
    if (value != none && identity_must_stay(node, graph_.edges[value].source)) return;
    if (is_inner(graph_, node) && owner_would_notice(value)) return;
    if (!propose(value)) return;
    for (const id edge : outputs_) inputs_.push_back(edge);
    if (bench_.where.has_several_devices() && bench_.transfers.would_grow(inputs_, proposal_)) return;
    for (const id edge : inputs_) edit_.remove_edge(edge, reason::bypassed);
    for (const auto& [source, target, ports, origins] : proposal_) {
      if (ports.output == control_port) {
        edit_.add_control(source, target, reason::bypassed, {}, origins);
      } else {
        edit_.add_data(source, target, reason::bypassed, ports, origins);
      }
    }
    edit_.remove_node(node, reason::bypassed);
    constexpr id hub = 64;
    for (const id edge : inputs_)
      enqueue(graph_.edges[edge].source == node ? graph_.edges[edge].target : graph_.edges[edge].source, hub);
  }

  [[nodiscard]] constexpr bool identity_must_stay(id node, id source) const {
    const role from = graph_.role_of(source);
    const degree edges = edit_.degree_of(node);
    const bool is_needed_anchor = needs_anchor(from) && edges.control_out > 0;
    const bool reads_variable = variables_[source] || variables_[node];
    // A merge does not die with a control input, and takes an input from an enter or next_iteration as a loop's.
    const bool merge_would_notice = edges.control_in > 0 || from == role::enter || from == role::next_iteration;
    return is_needed_anchor || reads_variable || (merge_would_notice && feeds_merge());
  }

  /// A body can yield only its own nodes. And with no consumer to take them over, the node's captures would be lost.
  [[nodiscard]] constexpr bool owner_would_notice(id value) const {
    const auto leaves_body = [&](id edge) { return graph_.edges[edge].is_data() && graph_.ports(edge).is_from_body(); };
    const bool forwards_capture = value != none && !is_level(graph_, graph_.edges[value]);
    return outputs_.empty() || (forwards_capture && std::ranges::any_of(outputs_, leaves_body));
  }

  [[nodiscard]] constexpr bool feeds_merge() const {
    return std::any_of(outputs_.begin(), outputs_.end(), [&](id edge) {
      return graph_.edges[edge].is_data() && graph_.role_of(graph_.edges[edge].target) == role::merge;
    });
  }

  /// Lists the edges that would replace the node's own, or returns false if there would be more of them.
  constexpr bool propose(id value) {
    const std::size_t budget = inputs_.size() + outputs_.size();
    proposal_.clear();
    if (value != none) {
      for (const id edge : outputs_) proposal_.push_back(forwarded(value, edge));
    }
    distinct(inputs_, value, &edge_record::source, controllers_);
    distinct(outputs_, none, &edge_record::target, consumers_);
    if (proposal_.size() + (controllers_.size() * consumers_.size()) > budget) return false;
    for (const id consumer : consumers_) {
      for (const id controller : controllers_) proposal_.push_back({controller, consumer});
    }
    return true;
  }

  /// The edge that does what `value` into an identity and `use` out of it did together.
  [[nodiscard]] constexpr new_edge forwarded(id value, id use) const {
    new_edge edge{.source = graph_.edges[value].source, .target = graph_.edges[use].target};
    edge.origins.at_target = graph_.origins(use).at_target;
    if (graph_.edges[use].is_data()) {
      edge.ports = {.output = graph_.ports(value).output, .input = graph_.ports(use).input};
      edge.origins.at_source = graph_.origins(value).at_source;
    }
    return edge;
  }

  constexpr void distinct(const std::vector<id>& edges, id skipped, id edge_record::* end, std::vector<id>& nodes) {
    seen_.clear();
    nodes.clear();
    for (const id edge : edges) {
      if (edge != skipped && seen_.insert(graph_.edges[edge].*end)) nodes.push_back(graph_.edges[edge].*end);
    }
  }

  workbench& bench_;
  basic_rewriter& edit_ = bench_.edit;
  const topology& graph_ = bench_.graph;
  const variables& variables_;
  std::vector<id> waiting_;
  flags is_waiting_;
  std::vector<id> inputs_;
  std::vector<id> outputs_;
  std::vector<id> controllers_;
  std::vector<id> consumers_;
  std::vector<new_edge> proposal_;
  marks seen_;
};

}  // namespace flowpass::detail
