#pragma once

#include "model/graph.hpp"
#include "model/passes.hpp"

namespace tool {

/// Writes down the sizes that `edits` would lose with the edges that gave them: as `bytes` on an edge that still
/// carries the value, or where none does, as its maker's `result_bytes`. `result` lists what the plan does, in that
/// order.
void keep_sizes(const graph& source, const plan& edits, graph& result);

/// An owner's output that is no longer yielded takes no room.
void drop_sizes_of_gone_outputs(graph& result);

}  // namespace tool
