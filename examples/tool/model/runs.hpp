#pragma once

#include "model/memory.hpp"
#include "model/simulate.hpp"

/// Whole plans for a graph, each with the run that follows it, so that its time and its memory belong together.
namespace tool {

struct planned_run {
  allocated_graph planned;
  schedule run;
};

/// Each device chooses among its ready nodes or clusters, whatever plan the graph has.
schedule free_run(const graph& source, machine given, bool fuses_clusters);

/// The graph with streams and waits that repeat its free run. Each slot is a stream. What needs no slot, as a transfer
/// does not, gets no stream, and waits that pin it between the nodes of its device, so that its bytes can be used
/// again.
graph with_streams_of(const graph& source, const schedule& run);

/// Gives offsets for the graph's listed order or streams, and runs that plan.
planned_run planned_and_run(const graph& listed, const machine& given, const arena_rules& rules, double effort);

}  // namespace tool
