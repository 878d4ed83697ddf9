#pragma once

#include <vector>

#include "model/graph.hpp"
#include "model/passes.hpp"

namespace tool {

/// The graph that a plan made of `source` stands for. What stays keeps its attributes and its order, and what is new
/// follows it.
graph rewritten(const graph& source, const plan& edits);

/// One graph for each device, in the order of their first nodes. No edge of `whole` may cross devices.
std::vector<graph> split_by_device(const graph& whole);

}  // namespace tool
