#pragma once

#include <cstdint>
#include <vector>

#include "model/graph.hpp"

namespace tool {

/// When a sink is required.
enum class deadline : std::uint8_t { makespan, own };

struct node_times {
  number start;
  number finish;
  number required;
  number slack;
};

struct timing {
  number makespan;
  std::vector<node_index> critical_path;
  std::vector<node_times> nodes;
};

/// Times with unlimited devices: exact integers if every cost is one and the makespan fits, else doubles.
timing times_of(const graph& source, deadline sinks = deadline::makespan);

/// What a node counts for, in a graph where some node has a cost or in one where none has.
number cost_of(const node& it, bool has_costs);

}  // namespace tool
