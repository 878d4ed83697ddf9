#pragma once

#include <cstdint>

#include "support/net.hpp"

namespace test {

/// A valid graph that terminates, with branches, merges that have control inputs, triggers, variables, nested loops,
/// many-to-many control edges, clusters that form no cycle, and a random placement. Low seeds give small graphs.
net random_net(std::uint32_t seed);

/// True if the graph of clusters and remaining nodes has no cycle, back edges aside.
bool clusters_are_acyclic(const net& graph);

}  // namespace test
