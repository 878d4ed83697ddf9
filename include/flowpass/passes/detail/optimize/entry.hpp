#pragma once

#include <cstddef>
#include <vector>

#include <flowpass/core/detail/reach/reducer.hpp>
#include <flowpass/passes/detail/optimize/declarations.hpp>
#include <flowpass/passes/detail/optimize/rounds.hpp>

namespace flowpass::detail {

FLOWPASS_ENTRY void settle_noops(basic_rewriter& edit, const sites& where) {
  workbench bench{edit, where};
  const variables state(edit);
  bench.settle([&] { sweep_noops(bench, state); });
}

FLOWPASS_ENTRY void settle_barriers(basic_rewriter& edit, const sites& where) {
  workbench bench{edit, where};
  bench.settle([&] { sweep_barriers(bench); });
}

/// This ends, because every edit lowers the first of these that it changes: nodes that compute a value (anchors aside),
/// transfers, edges, nodes.
FLOWPASS_ENTRY void settle_all(basic_rewriter& edit, const sites& where) {
  workbench bench{edit, where};
  const variables state(edit);
  for (std::size_t edits = none; edits != edit.edit_count();) {
    reducer(edit).run();
    edits = edit.edit_count();
    const std::vector<id> order = edit.order();
    recent_edits recent(edit, order);
    sweep_noops(bench, state, order, sweep_of::all_nodes);
    sweep_barriers(bench);
    follow_up(bench, state, recent);
  }
}

}  // namespace flowpass::detail
