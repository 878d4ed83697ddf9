#pragma once

#include <span>
#include <vector>

#include <flowpass/core/variables.hpp>  // NOLINT(*-include-cycle)

namespace flowpass {

FLOWPASS_ENTRY void variables::find_state(const basic_plan& source) {
  origin_.assign(graph_->node_count(), no_id);
  std::vector<node_id> open;
  for (node_id node = 0; node < origin_.size(); ++node) {
    if (graph_->role_of(node) == role::variable && add(outlet_of(node, 0), id_limit())) open.push_back(node);
  }
  const bool has_flow =
      graph_->may_have(role::switch_) || graph_->may_have(role::merge) || graph_->may_have(role::enter);
  if (has_flow || graph_->storage.has_views()) spread(source, open);
  if (graph_->has_writes) spread(source, written_makers(source));
}

FLOWPASS_ENTRY void variables::spread(const basic_plan& source, std::vector<node_id> open) {
  flags is_open;
  for (std::size_t at = 0; at < open.size(); ++at) {
    is_open.set(open[at], false);
    for (const edge_id edge : source.outputs(open[at])) {
      if (!on(edge) || !hands_on(edge)) continue;
      const node_id next = graph_->edges[edge].target;
      const int input = graph_->role_of(next) == role::merge ? 0 : graph_->ports(edge).input;
      if (!add({next, input, 1}, storage_on(edge)) || is_open[next]) continue;
      is_open.set(open.emplace_back(next));
    }
  }
}

FLOWPASS_ENTRY std::vector<node_id> variables::written_makers(const basic_plan& source) {
  std::vector<edge_id> open;
  each_edge(*graph_, [&](edge_id edge, const edge_record& /*ends*/) {
    if (graph_->use_of(edge) == edge_use::writes) open.push_back(edge);
  });
  std::vector<node_id> makers;
  marks listed;
  for (marks passed; !open.empty();) {
    const value made{graph_->edges[open.back()].source, graph_->ports(open.back()).output};
    open.pop_back();
    const std::span<const edge_id> shared = shared_edges(source, made);
    if (shared.empty()) {
      if (add(outlet_of(made.maker, made.output), id_limit()) && listed.insert(made.maker))
        makers.push_back(made.maker);
    } else if (passed.insert(shared[0])) {
      open.insert(open.end(), shared.begin(), shared.end());
    }
  }
  return makers;
}

}  // namespace flowpass
