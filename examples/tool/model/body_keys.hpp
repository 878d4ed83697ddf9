#pragma once

#include <optional>

#include "model/graph.hpp"

/// The keys that put nodes inside others. In a graph with no owner they are someone else's.
namespace tool {

/// A whole number from 0 and below 2^31.
std::optional<int> index_in(const value& given);

/// True if it has the shape of an `inside`: an id and the number of a body.
bool is_a_place(const value& given);

/// Fills in `graph::nesting`, and gives each inner node its owner's device. Throws a `failure` that names a node whose
/// keys are meant for this but do not fit.
void read_bodies(graph& whole);

}  // namespace tool
