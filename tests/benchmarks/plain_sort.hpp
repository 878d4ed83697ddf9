#pragma once

#include <vector>

#include "support/families.hpp"

namespace benchmarks {

/// Kahn's sort as anyone would write it: the yardstick for what a graph of this size costs to touch at all.
inline std::vector<int> plain_sort(const families::successor_lists& lists) {
  std::vector<int> waiting(lists.size(), 0);
  for (const std::vector<int>& list : lists) {
    for (const int next : list) ++waiting[next];
  }
  std::vector<int> order;
  order.reserve(lists.size());
  for (int node = 0; node < static_cast<int>(lists.size()); ++node) {
    if (waiting[node] == 0) order.push_back(node);
  }
  for (std::size_t at = 0; at < order.size(); ++at) {
    for (const int next : lists[order[at]]) {
      if (--waiting[next] == 0) order.push_back(next);
    }
  }
  return order;
}

}  // namespace benchmarks
