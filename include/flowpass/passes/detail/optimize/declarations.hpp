#pragma once

#include <flowpass/core/basic_rewriter.hpp>
#include <flowpass/core/callables.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass::detail {

// The work of `rewrite_noops`, `insert_barriers` and `optimize`. Each edits until a round changes nothing.
FLOWPASS_ENTRY void settle_noops(basic_rewriter& edit, const sites& where);
FLOWPASS_ENTRY void settle_barriers(basic_rewriter& edit, const sites& where);
FLOWPASS_ENTRY void settle_all(basic_rewriter& edit, const sites& where);

}  // namespace flowpass::detail
