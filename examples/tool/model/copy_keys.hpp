#pragma once

#include <vector>

#include <flowpass/passes/allocate/allocation.hpp>

#include "model/graph.hpp"

/// The `copies` of owners. On any other node that key is someone else's.
namespace tool {

using body_copy = flowpass::body_copy<node_index>;

/// Throws a `rejection` that names an owner whose list cannot be read.
std::vector<body_copy> copies_of(const graph& source);

/// Replaces those that the graph has. Throws a `failure` if an owner uses the key for something else.
void write_copies(graph& target, const std::vector<body_copy>& copies);

void erase_copies(graph& target);

}  // namespace tool
