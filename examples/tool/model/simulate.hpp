#pragma once

#include <flowpass/analysis/simulate/schedule.hpp>

#include "model/graph.hpp"
#include "model/machine.hpp"

namespace tool {

using schedule = flowpass::schedule<node_index, value, double>;

/// Runs the graph on its devices. Throws a `failure` if a node can never run, or a loop has two trip counts.
schedule simulated(const graph& source, const machine& given);

}  // namespace tool
