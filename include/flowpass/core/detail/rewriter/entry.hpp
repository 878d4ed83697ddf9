#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <flowpass/core/basic_rewriter.hpp>  // NOLINT(*-include-cycle)
#include <flowpass/core/detail/body_checks.hpp>
#include <flowpass/core/detail/checks.hpp>
#include <flowpass/core/detail/storage_checks.hpp>

namespace flowpass {

FLOWPASS_ENTRY std::optional<detail::problem> basic_rewriter::check() {
  if (edit_count_ == 0) return {};
  if (graph_.node_count() > max_graph_size || graph_.edges.size() > max_graph_size) return detail::problem{};
  if (graph_.own_reasons.size() > most_own_reasons) return detail::problem{.what = fault::too_many_reasons};
  if (const node_id gone = find_dangling(); gone != no_id) return detail::problem{fault::unknown_node, {gone}};
  if (auto found = check_reshaped()) return found;
  if (auto found = graph_.has_bodies() ? detail::body_audit(graph_).run() : std::nullopt) return found;
  if (auto found = detail::check_flow(*this)) return found;
  if (graph_.edge_count() == first_new_edge_) return {};
  return detail::find_written_constant(*this);
}

FLOWPASS_ENTRY std::optional<detail::problem> basic_rewriter::check_reshaped() {
  if (!is_reshaped_) return {};
  const detail::input_counts inputs = detail::count_inputs(graph_, reshaped_, false);
  if (inputs.fault) return inputs.fault;
  for (std::uint32_t at = 0; at < graph_.storage.viewed_count(); ++at) {
    const auto [node, slot] = graph_.storage.viewed(at);
    if (reshaped_[node] && graph_.does_users_work(node) && static_cast<node_id>(slot) >= inputs.counts[node])
      return detail::problem{.what = fault::bad_view, .nodes = {node}, .number = slot};
  }
  return detail::check_ports(graph_, reshaped_, inputs.counts);
}

FLOWPASS_ENTRY node_id basic_rewriter::find_dangling() {
  if (own_.removed_nodes == 0) return no_id;
  if (lists_.is_built()) {
    for (node_id node = 0; node < graph_.node_count(); ++node) {
      if (!graph_.live(node) && degree_of(node).in() + degree_of(node).out() > 0) return node;
    }
  } else {  // Only an earlier pass has removed any.
    for (const edge_record& edge : std::span(graph_.edges).subspan(first_new_edge_)) {
      if (edge.live() && !(graph_.live(edge.source) && graph_.live(edge.target)))
        return graph_.live(edge.source) ? edge.target : edge.source;
    }
  }
  return no_id;
}

FLOWPASS_ENTRY std::vector<node_id> basic_rewriter::contents(node_id owner) {
  last_member_.resize(graph_.bodies.list.size(), no_id);
  for (auto node = detail::count_of(previous_member_); node < graph_.bodies.of_node.size(); ++node) {
    const body_id body = graph_.body_of(node);
    previous_member_.push_back(body == no_id ? no_id : std::exchange(last_member_[body], node));
  }
  std::vector<node_id> found(1, known(owner));
  for (std::size_t at = 0; at < found.size(); ++at) {
    if (!graph_.is_owner(found[at])) continue;
    for (const body_id body : graph_.bodies.of_owner(found[at])) {
      for (node_id node = last_member_[body]; node != no_id; node = previous_member_[node]) {
        if (graph_.live(node)) found.push_back(node);
      }
    }
  }
  found.erase(found.begin());
  return found;
}

FLOWPASS_ENTRY void basic_rewriter::remove_contents(node_id owner, const cause& why) {
  for (const edge_id id : inputs(owner)) {
    if (graph_.owner_of(graph_.edges[id].source) == owner) remove_edge(id, why);
  }
  for (const node_id inner : contents(owner)) remove_alone(inner, why);
}

FLOWPASS_ENTRY reason basic_rewriter::code_of_own(std::string_view words) {
  lists_of<char>& all = graph_.own_reasons;
  std::uint32_t number = 0;
  while (number < all.size() && std::string_view(all[number].data(), all[number].size()) != words) ++number;
  if (number == all.size() && number <= most_own_reasons) {
    all.items.insert(all.items.end(), words.begin(), words.end());
    all.first.resize(std::size_t{number} + 2, 0);
    all.first.back() = detail::count_of(all.items);
  }
  return static_cast<reason>(static_cast<std::uint32_t>(reason::own) + (number % most_own_reasons));
}

FLOWPASS_ENTRY void basic_rewriter::settle() {
  lists_ = {};
  own_.make_room();
}

namespace detail {

/// Edits would leave them behind the graph.
constexpr void remove_brackets(plan_state& state) {
  topology& graph = state.graph;
  for (node_record& node : graph.nodes) {
    if (node.added != reason::bracket || node.removed != reason::none) continue;
    node.removed = reason::bracket;
    ++state.removed_nodes;
  }
  for (edge_record& edge : graph.edges) {
    if (edge.added == reason::bracket) edge.removed = reason::bracket;
  }
  for (body_record& body : graph.bodies.list) body.start = body.end = none;
  graph.bodies.has_brackets = false;
  state.touch(false);
}

}  // namespace detail

FLOWPASS_ENTRY detail::shared_ptr<detail::plan_state> basic_rewriter::unshared(
    detail::shared_ptr<detail::plan_state> state) {
  if (!state.is_unique()) state = detail::shared_ptr(state->copy());
  if (state->graph.bodies.has_brackets) detail::remove_brackets(*state);
  return state;
}

FLOWPASS_ENTRY basic_rewriter::basic_rewriter(detail::shared_ptr<detail::plan_state> state)
    : basic_plan(unshared(std::move(state))) {}

}  // namespace flowpass
