#pragma once

#include <vector>

#include <flowpass/passes/partition/blocking_order.hpp>

namespace test {

/// Runs each part's order on one thread, with sends that block. True if all finish, and no node runs before its inputs.
template <class Node, class Device>
bool finishes_with_blocking_sends(const flowpass::partitioned<Node, Device>& split) {
  const auto orders = flowpass::blocking_order(split).value();
  std::vector<std::size_t> next(orders.size(), 0);
  std::vector<std::size_t> step_of(split.id_limit(), 0);
  const auto head = [&](std::size_t part) {
    return next[part] < orders[part].ids.size() ? orders[part].ids[next[part]] : flowpass::no_id;
  };
  std::size_t steps = 0;
  const auto run = [&](flowpass::node_id node) {
    step_of[node] = ++steps;
    ++next[split.part_of(node)];
  };
  const auto advance = [&](flowpass::node_id node) {
    const auto* const pair = split.transfer_of(node);
    if (pair == nullptr || (node != pair->send && node != pair->recv) ||
        split.part_of(pair->send) == split.part_of(pair->recv)) {
      run(node);
    } else if (node == pair->send && head(split.part_of(pair->recv)) == pair->recv) {
      run(pair->send);
      run(pair->recv);
    }
  };
  for (std::size_t before = 1; before != steps;) {
    before = steps;
    for (std::size_t part = 0; part < orders.size(); ++part) {
      if (head(part) != flowpass::no_id) advance(head(part));
    }
  }
  const auto in_order = [&](const flowpass::plan_edge& edge) { return step_of[edge.source] < step_of[edge.target]; };
  return steps == split.size().nodes && std::ranges::all_of(split.edges(), in_order);
}

}  // namespace test
