#pragma once

#include <flowpass/core/detail/walk/judge.hpp>
#include <flowpass/core/detail/walk/reduce.hpp>  // NOLINT(*-include-cycle)

namespace flowpass::detail {

FLOWPASS_ENTRY void judge_ranked_dag(ranked_dag& dag, edge_verdict* verdicts) { judge_edges(dag, {}, verdicts); }

}  // namespace flowpass::detail
