// A pass of your own: it merges the nodes that compute the same. Its plan chains, explains itself and is applied.

#include <iostream>
#include <map>

#include <flowpass/flowpass.hpp>
#include <flowpass/io/messages.hpp>

#include "formula.hpp"

namespace {

// [pass]
template <flowpass::graph Graph>
flowpass::plan_result<Graph> merge_equal_nodes(Graph&& graph, auto key_of) {
  auto edit = flowpass::rewrite(std::forward<Graph>(graph));
  if (!edit) return edit.error();
  using key = decltype(key_of(edit->handle_of(0)));
  using operands = std::vector<std::pair<flowpass::node_id, int>>;  // Each is a node, and one of its outputs.
  std::map<std::pair<key, operands>, flowpass::node_id> first_of;
  const flowpass::variables state(*edit);
  for (const flowpass::node_id id : edit->order()) {
    const auto node = edit->node(id);
    bool may_go = node.pure && !node.keep && !node.is_new() && node.role == flowpass::role::ordinary && !state[id];
    operands inputs;
    for (const flowpass::edge_id edge : edit->inputs(id)) {
      inputs.emplace_back(edit->edge(edge).source, edit->edge(edge).output);
      may_go = may_go && !state.on(edge);  // Two reads of a variable may differ.
    }
    if (!may_go) continue;
    const flowpass::node_id first = first_of.try_emplace({key_of(node.origin), inputs}, id).first->second;
    if (first != id) edit->replace(id, first, "it computes the same as an earlier node");
  }
  return std::move(*edit).finish();
}
// [pass]

}  // namespace

int main() {
  // [use]
  formula sum{{{"x"}, {"sin", {0}}, {"sin", {0}}, {"copy", {2}}, {"add", {1, 3}}, {"print", {4}}}};
  const auto op_of = [&](int n) { return sum.terms[n].op; };
  const auto lean = flowpass::optimize(merge_equal_nodes(sum, op_of)).value();
  for (const flowpass::edit& edit : lean.edits()) std::cout << flowpass::explain(lean, edit, op_of) << '\n';
  flowpass::apply(lean, sum);  // Now print(add(sin(x), sin(x))), with one `sin`.
  // [use]
  return sum.terms[4].args == std::vector{1, 1} && sum.terms[2].op.empty() ? 0 : 1;
}
