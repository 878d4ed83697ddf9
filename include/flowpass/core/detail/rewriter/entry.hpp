#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <flowpass/core/basic_rewriter.hpp>  // NOLINT(*-include-cycle)
#include <flowpass/core/detail/checks.hpp>
#include <flowpass/core/detail/storage_checks.hpp>

namespace flowpass {

FLOWPASS_ENTRY std::optional<detail::problem> basic_rewriter::check() {
  if (edit_count_ == 0) return {};
  if (graph_.node_count() > max_graph_size || graph_.edges.size() > max_graph_size) return detail::problem{};
  if (graph_.own_reasons.size() > most_own_reasons) return detail::problem{.what = fault::too_many_reasons};
  if (const node_id gone = find_dangling(); gone != no_id) return detail::problem{fault::unknown_node, {gone}};
  if (auto found = check_reshaped()) return found;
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

FLOWPASS_ENTRY detail::shared_ptr<detail::plan_state> basic_rewriter::unshared(
    detail::shared_ptr<detail::plan_state> state) {
  if (!state.is_unique()) state = detail::shared_ptr(state->copy());
  return state;
}

FLOWPASS_ENTRY basic_rewriter::basic_rewriter(detail::shared_ptr<detail::plan_state> state)
    : basic_plan(unshared(std::move(state))) {}

}  // namespace flowpass
