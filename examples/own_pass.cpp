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
  const flowpass::variables state(*edit);
  std::map<std::pair<decltype(key_of(edit->handle_of(0))), std::vector<std::pair<unsigned, int>>>, unsigned> seen;
  for (const flowpass::node_id n : edit->order()) {
    const auto it = edit->node(n);
    bool may_go = it.pure && !it.keep && !it.is_new() && it.role == flowpass::role::ordinary && !state[n];
    std::vector<std::pair<unsigned, int>> inputs;
    for (const flowpass::edge_id e : edit->inputs(n)) {
      inputs.emplace_back(edit->edge(e).source, edit->edge(e).output);
      may_go = may_go && !state.on(e);  // Two reads of a variable may differ.
    }
    if (!may_go) continue;
    const flowpass::node_id first = seen.try_emplace({key_of(it.origin), inputs}, n).first->second;
    if (first != n) edit->replace(n, first, "it computes the same as an earlier node");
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
