#pragma once

#include <flowpass/analysis/simulate/schedule.hpp>

#include "model/graph.hpp"
#include "model/machine.hpp"

namespace tool {

using schedule = flowpass::schedule<node_index, value, double>;

/// True if `simulated` keeps to the graph's streams, or to the listed order that its offsets are for.
bool follows_plan(const graph& source, const machine& given);

/// Runs the graph on its devices. Throws a `failure` if a node can never run, or a loop has two trip counts.
schedule simulated(const graph& source, const machine& given);

/// The same, where it keeps to the listed order and any streams.
schedule simulated_as_listed(const graph& source, const machine& given);

}  // namespace tool
