#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/graph.hpp"

namespace tool {

/// When a sink is required: at a time, when it finishes anyway, or with neither at the makespan.
struct deadline {
  std::optional<number> time;
  bool is_own = false;
};

struct node_times {
  number start;
  number finish;
  number required;
  number slack;
  number saving;  ///< How much the makespan would fall if the node were free.
};

struct timing {
  number makespan;
  std::vector<node_index> critical_path;
  std::vector<node_times> nodes;
};

/// Times with unlimited devices: exact integers if every cost and delay is one and the makespan fits, else doubles.
timing times_of(const graph& source, const deadline& sinks = {});

/// What a node counts for on its device, in a graph that `has_costs` or not. Throws a `failure` if its costs leave that
/// out.
number cost_of(const node& it, bool has_costs);

}  // namespace tool
