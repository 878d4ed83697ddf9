#include "model/verify.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include <flowpass/analysis/verify.hpp>
#include <flowpass/io/verdict.hpp>

#include "model/traits.hpp"

namespace tool {
namespace {

/// A rewritten graph in the handles of its original. A node that the original lacks gets a handle past them.
class rewritten_graph {
 public:
  rewritten_graph(const graph& before, const graph& after) : after_(&after) {
    for (const node& it : before.nodes) note(it);
    for (const node& it : after.nodes) handle_at_.push_back(note(it));
  }

  void describe(flowpass::describer<node_index>& out) const {
    flowpass::graph_traits<graph>::describe(*after_, out, [this](node_index at) { return handle_at_[at]; });
  }

  /// The rewritten graph's node, if it has one with this handle, and else the original's.
  [[nodiscard]] const node& operator[](node_index handle) const { return *nodes_[handle]; }

  [[nodiscard]] std::optional<node_index> handle_of(const value& id) const {
    const auto found = handles_.find(id);
    return found == handles_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  node_index note(const node& it) {
    const auto [found, is_new] = handles_.try_emplace(it.id, static_cast<node_index>(nodes_.size()));
    if (is_new) nodes_.push_back(nullptr);
    nodes_[found->second] = &it;
    return found->second;
  }

  const graph* after_;
  std::unordered_map<value, node_index> handles_;
  std::vector<const node*> nodes_;
  std::vector<node_index> handle_at_;
};

/// It has gained sends, or has them in place of all edges between devices.
bool is_partitioned(const graph& it, const graph& before) {
  const auto sends = [](const graph& one) { return std::ranges::count(one.nodes, flowpass::role::send, &node::role); };
  const std::vector<std::uint32_t> devices = device_numbers(it);
  const auto crosses = [&](const edge& one) { return devices[one.source] != devices[one.target]; };
  return sends(it) > sends(before) || (sends(it) > 0 && std::ranges::none_of(it.edges, crosses));
}

}  // namespace
}  // namespace tool

template <>
struct flowpass::graph_traits<tool::rewritten_graph> {
  using node = tool::node_index;
  static void describe(const tool::rewritten_graph& graph, describer<node>& out) { graph.describe(out); }
};

tool::verdict tool::verified(const graph& before, const graph& after, std::optional<std::size_t> most_runs) {
  const rewritten_graph both(before, after);
  const bool by_device = is_partitioned(after, before);
  flowpass::verify_options options{
      .copy_of = [&](node_index at) { return both.handle_of(both[at].attributes.get("clone_of")); },
      .part_of = [&](node_index at) { return by_device ? both[at].device() : value{}; },
      .cluster_of = [&](node_index at) { return both[at].cluster(); }};
  options.most_runs = most_runs.value_or(options.most_runs);
  const auto found = value_of(flowpass::verify(before, both, options), before);
  const std::string text = flowpass::message(found, [&](node_index at) { return title_of(both[at]); });
  return {.accepted = static_cast<bool>(found), .text = by_device && found ? text + ", with each device apart" : text};
}
