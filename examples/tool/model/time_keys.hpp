#pragma once

#include <string>

#include "model/graph.hpp"

/// Guards against timing a graph without the times that its file gives.
namespace tool {

/// Throws a `failure` if no node has a cost, though the file seems to have them or `--key` names them.
void check_costs(const graph& it, const key_names& names);

/// Throws a `failure` if only some delays are numbers, or if the graph is to be timed and one is a near miss. Returns a
/// note if none is a number, and some were expected.
std::string check_delays(const graph& it, const key_names& names, bool is_timed);

}  // namespace tool
